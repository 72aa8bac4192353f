"""`try`: a few working rows, with no signature, bucket or job."""

import pytest

from orchestrator import Evaluation
from orchestrator.sandbox import Fault, Reply
from orchestrator.state.lock import locked
from tests.project import BOTH, CALLS, CHEAPER, JUDGED, LARGER, REGION, RIGHT, WRONG, history, script

HALVED = {"size": 10, "holdout": 10, "seed": 1, "allocation": "proportional"}


@pytest.fixture(autouse=True)
def scripted(aws):
    aws.script = script(Reply(model=CHEAPER, prompt="<phone", text=WRONG))


def ids(project, *flags):
    return [row["id"] for row in project.cli("try", "--json", *flags).json["rows"]]


def test_it_shows_each_candidates_answer_with_no_signature_bucket_or_job(aws, project):
    project.configure(candidates=BOTH, aws={"region": REGION}, harness=None, jobs=JUDGED)
    tried = project.cli("try", "--json")
    rows = tried.json["rows"]

    assert [row["category"] for row in rows] == ["written", "phone", "written", "phone", "written"]
    cheaper = rows[1]["answers"]["cheaper"]
    assert cheaper["prompt"] == f"Callout: {rows[1]['text']}"
    assert cheaper["reply"] == WRONG
    assert cheaper["answer"] == ["PUMP-9"]
    assert cheaper["scores"]["match"] == 0
    assert min(cheaper["input_tokens"], cheaper["output_tokens"], cheaper["seconds"]) > 0
    assert rows[1]["answers"]["larger"]["reply"] == RIGHT
    assert len(aws.calls(*CALLS)) == 10
    assert not aws.calls("CreateEvaluationJob", "PutObject", "HeadBucket")
    assert Evaluation().runs() == []

    shown = project.cli("try").out
    assert f"| Callout: {rows[1]['text']}" in shown
    assert "Right, of 5 rows: larger 5, cheaper 3." in shown


def test_the_first_row_is_shown_before_the_others_are_asked(aws, project):
    calls = []
    Evaluation().try_rows(on_row=lambda _: calls.append(len(aws.calls(*CALLS))))

    assert calls == [1, 5, 5, 5, 5]


def test_rows_are_chosen_by_category_id_or_the_last_runs_mistakes(project):
    project.configure(candidates=BOTH)
    assert "no finished run" in project.cli("try", "--wrong").err
    project.run("--explore")

    assert [row[:5] for row in ids(project, "--category", "phone", "--rows", 2)] == ["phone", "phone"]
    assert ids(project, "--id", "phone-3", "--id", "written-1") == ["phone-3", "written-1"]
    assert sorted(ids(project, "--wrong", "--rows", 20)) == [f"phone-{n}" for n in range(6)]
    assert "has no row that was wrong" in project.cli("try", "--wrong", "--candidate", "larger").err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--rows", 0), "1 to 50 rows"),
        (("--rows", 51), "1 to 50 rows"),
        (("--candidate", "large"), 'Did you mean "larger"?'),
        (("--category", "phon"), 'Did you mean "phone"?'),
        (("--id", "phone-77"), "The working sample has no id"),
        (("--id", "phone-1", "--wrong"), "Leave out"),
    ],
)
def test_a_bad_choice_is_refused_before_any_call_or_look(aws, project, flags, message):
    refused = project.cli("try", *flags)

    assert refused.code == 2
    assert message in refused.err
    assert not aws.calls(*CALLS)
    assert Evaluation().workspace().looks() == ()


def test_it_never_touches_the_hold_out(project):
    project.configure(sample=HALVED)
    tried, draw = ids(project, "--rows", 50), Evaluation().workspace().draw()

    assert sorted(tried) == sorted(row.id for row in draw.working.rows)
    for flags in ((), ("--show-request",)):
        assert "never shows" in project.cli("try", "--id", draw.holdout.rows[0].id, *flags).err


def test_it_counts_as_tuning(project):
    project.sign()
    project.cli("try")
    project.write("user.j2", "Parts for: {{ text }}")

    assert project.run().json["variants_tried"] == 2
    assert [look.purpose for look in Evaluation().workspace().looks()] == ["try", "verdict"]


def test_show_request_calls_nothing_and_prints_what_a_try_sends(aws, project):
    project.write("user.j2", "Callout:\n{{ text }}")
    before = len(aws.requests)
    [shown] = project.cli("try", "--show-request", "--json", "--id", "phone-2").json
    assert "Callout:\n          <phone 2>\n" in project.cli("try", "--show-request", "--id", "phone-2").out
    assert len(aws.requests) == before
    assert Evaluation().workspace().looks() == ()

    project.cli("try", "--id", "phone-2")
    [sent] = aws.calls(*CALLS)
    assert shown["request"]["modelId"] == LARGER
    assert sent.params | {"modelId": LARGER} == shown["request"]


def test_a_candidate_that_aws_refuses_does_not_hide_the_others(aws, project):
    aws.script = script(faults=[Fault(operation="Converse*", model=CHEAPER)])
    project.configure(candidates=BOTH)
    tried = project.cli("try", "--rows", 2)

    assert tried.code == 1
    assert "AccessDeniedException" in tried.out
    assert "larger 2." in tried.out


def test_a_function_a_file_and_a_scorer_are_tried_without_aws(aws, project):
    project.write("app.py", "def answer(case):\n    return 'SEAL-1'\ndef short(row, answer):\n    return 0.25\n")
    project.write("answers.csv", "id,reply\n" + "".join(f"phone-{n},PUMP-9\n" for n in range(6)))
    file = {"file": "answers.csv", "id": "id", "column": "reply"}
    candidates = {"app": {"function": "app.py:answer"}, "old": {"answers": file}}
    project.configure(aws=None, harness=None, candidates=candidates, scorers={"short": "app.py:short"})
    before = len(aws.requests)
    [row] = Evaluation().try_rows(ids=["phone-2"]).rows

    assert row.answers["app"].answer == ("SEAL-1",)
    assert row.answers["app"].scores["scorer.short"] == 0.25
    assert row.answers["old"].answer == ("PUMP-9",)
    assert len(aws.requests) == before


def test_a_free_text_truth_is_shown_whole_and_an_absent_one_not_at_all(project):
    reference = "Replace the seal, then check the sleeve for scoring before the pump goes back into service."
    project.rows([row | {"truth": reference} for row in history(written=20)])
    project.configure(
        history__truth_kind="text", history__list_separator=None, prompt__answer_field=None, criterion=None
    )
    assert f"Truth: {reference}" in project.cli("try").out

    project.configure(history__truth_kind=None, history__columns__truth=None)
    shown = project.cli("try").out
    assert "Truth" not in shown
    assert "Tried 5 rows." in shown
    project.run("--explore")
    assert "no labels to count" in project.cli("mistakes").err


def test_it_works_beside_a_run_and_without_the_bucket_once_rows_are_drawn(aws, project):
    project.cli("sample")
    project.configure(aws__state="s3", aws__bucket="never-made")

    with locked(Evaluation().workspace()):
        assert len(ids(project)) == 5
