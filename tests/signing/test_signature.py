import json
import re
import shutil

import pytest

from orchestrator.sandbox import Fault, Reply
from tests.project import BOTH, CALLS, JUDGE, JUDGED, WRONG, criterion, history, script


@pytest.fixture
def signed(project, aws):
    aws.script = script()
    project.rows(history(written=70, phone=30))
    project.sign(sample__holdout=20)
    return project


def asked(aws):
    prompts = {call.prompt for call in aws.calls(*CALLS)}
    aws.requests.clear()
    return prompts


def test_an_unsigned_criterion_is_refused_but_may_be_explored(project, aws):
    refused = project.run()
    assert refused.code == 2
    assert aws.calls(*CALLS) == []
    assert "sign --by" in refused.err

    explored = project.run("--explore")
    assert explored.code == 5
    assert explored.json["verdict"] is None
    assert explored.json["candidates"]["larger"]["checks"] == []


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"criterion": criterion({"metric": "match", "at_least": 0.85})}, "criterion.checks[0].at_least: 0.88 -> 0.85"),
        ({"criterion__rule": "confidence"}, "criterion.rule"),
        ({"sample__seed": 2}, "sample.seed: 1 -> 2"),
        ({"sample__exempt": ["phone"]}, "sample.exempt"),
        ({"sample__shares": {"written": 0.9, "phone": 0.1}}, "sample.shares.phone"),
        ({"history__list_separator": ","}, "history.list_separator"),
        ({"jobs": JUDGED}, "judge.model"),
        ({"harness": None, "jobs": {"programmatic": {}}}, "scoring.answers_from"),
        ({"value": {"calls_per_week": 1, "cost_per_miss": 1, "baseline": 0.5}}, "value.baseline"),
    ],
)
def test_a_change_to_what_defines_success_is_refused_by_name(signed, aws, change, named):
    signed.configure(**change)
    refused = signed.run()

    assert refused.code == 2
    assert aws.calls(*CALLS) == []
    assert named in refused.err


def test_writing_out_a_default_changes_nothing_that_was_signed(signed):
    signed.configure(criterion__alpha=0.05, sample__allocation="proportional", history__encoding="utf-8")

    assert signed.run().code == 6


def test_the_judges_metrics_are_signed_and_its_prices_are_not(signed):
    signed.sign(jobs=JUDGED)
    judge = {"model": JUDGE, "metrics": ["Builtin.Correctness"]}

    signed.write("judge.yaml", judge | {"usd_per_million": {"input": 1, "output": 2}})
    assert signed.run().code == 6
    signed.write("judge.yaml", judge | {"metrics": ["Builtin.Completeness"]})
    assert "judge.metrics" in signed.run().err


@pytest.mark.parametrize(
    ("path", "old", "new", "named"),
    [
        ("samples/trial/sample.json", "SEAL-1", "PUMP-9", "rows.working.hash"),
        ("signatures/trial/signature.json", "Service manager", "Someone else", "edited after it was signed"),
    ],
)
def test_an_edit_to_the_signed_files_is_noticed(signed, path, old, new, named):
    signed.write(path, (signed.root / path).read_text().replace(old, new, 1))
    refused = signed.run()

    assert refused.code == 2
    assert named in refused.err


def test_prompts_candidates_and_a_refreshed_export_need_no_signature_and_change_no_row(signed, aws):
    signed.run()
    before = asked(aws)
    signed.rows(history(written=300, phone=300))
    signed.write("user.j2", "Edited. Callout: {{ text }}")
    signed.configure(candidates=BOTH)

    assert "These are the signed rows" in signed.cli("sample").out
    ran = signed.run()
    assert ran.code == 6
    assert ran.json["signed_after_results"] is False
    assert asked(aws) == {f"Edited. {prompt}" for prompt in before}
    assert json.loads((signed.folder(ran) / "run.json").read_text())["traffic_now"] == {"written": 0.5, "phone": 0.5}


def test_a_redraw_needs_a_new_signature_which_every_later_run_shows(signed):
    signed.run()
    signed.configure(sample__size=30)
    assert signed.cli("sign", "--by", "Service manager").code == 2
    assert signed.cli("sample", "--redraw").code == 0
    assert "sample.size: 20 -> 30" in signed.run().err

    signed.sign()
    assert [signed.run().json["signed_after_results"] for _ in range(2)] == [True, True]


def test_the_signature_folder_holds_no_rows_text(signed):
    signed.run()

    stored = "".join(path.read_text() for path in (signed.root / "signatures").rglob("*.json"))
    assert "Service manager" in stored
    assert "<written" not in stored
    assert "SEAL-1" not in stored


def test_a_fresh_clone_finds_the_signed_rows_again_or_says_that_it_cannot(signed):
    shutil.rmtree(signed.root / "samples")
    assert signed.run().code == 6

    shutil.rmtree(signed.root / "samples")
    signed.rows(history(written=300, phone=300))
    refused = signed.run()
    assert refused.code == 2
    assert "no longer gives them" in refused.err


def test_a_category_under_two_rows_must_be_dealt_with_by_name_before_signing(project):
    project.rows(history(a=33, b=33, c=33, tiny=1))
    project.configure(sample__size=10)

    sampled = project.cli("sample", "--json").json
    assert sum(category["rows"] for category in sampled["categories"].values()) == 10
    refused = project.cli("sign", "--by", "Service manager")
    assert refused.code == 2
    assert "tiny" in refused.err
    project.sign(sample__exempt=["tiny"])


def test_a_history_with_only_a_header_gives_no_verdict(project):
    project.write("history.csv", "id,text,category,truth\n")

    assert [project.cli(*command).code for command in (["sample"], ["run", "--explore"], ["sign", "--by", "X"])] == [
        2
    ] * 3


@pytest.mark.parametrize("change", ["prompt", "max_tokens"])
def test_rows_of_an_interrupted_run_never_mix_with_those_of_a_changed_one(signed, aws, change):
    aws.script = script(Reply(text=WRONG), faults=[Fault(operation="Converse*", after=10, code="ExpiredToken")])
    signed.run()
    aws.script = script()
    if change == "prompt":
        signed.write("user.j2", "Call: {{ text }}")
    else:
        signed.configure(prompt__max_tokens=99)

    assert signed.run().check("match")["hits"] == 20


def test_hold_out_rows_are_shown_nowhere_until_the_deciding_run(signed, aws):
    printed = [signed.cli(*command).out for command in (["sample"], ["run"], ["report"], ["review", "export"])]
    working = asked(aws)
    exported = [path for path in signed.root.rglob("*") if path.is_file() and path.name != "history.csv"]
    exported.remove(signed.root / "samples/trial/sample.json")
    everything = "".join([*printed, *(path.read_text() for path in exported)])

    signed.run("--holdout")
    held = {prompt.removeprefix("Callout: ") for prompt in asked(aws)}
    assert len(held) == 20
    assert {f"Callout: {text}" for text in held} & working == set()
    assert not [text for text in held if text in everything]
    assert all(prompt.removeprefix("Callout: ") in everything for prompt in working)


def test_a_working_verdict_is_provisional_and_each_look_at_the_hold_out_is_counted(signed):
    def facts(*flags):
        verdict = signed.run(*flags).json
        return verdict["slice"], verdict["provisional"], verdict["first_look"], verdict["variants_tried"]

    assert facts() == ("working", True, None, 1)
    signed.write("user.j2", "Second: {{ text }}")
    assert facts() == ("working", True, None, 2)
    assert facts("--holdout") == ("holdout", False, True, 1)
    signed.write("user.j2", "Third: {{ text }}")
    assert facts("--holdout") == ("holdout", False, False, 2)


def test_a_verdict_on_rows_that_other_prompts_were_tried_on_is_never_confirmed(project, aws):
    aws.script = script()
    project.sign(criterion=criterion({"metric": "match", "at_least": 0.5}))
    assert project.run().json["confirmed"]

    project.write("user.j2", "Second: {{ text }}")
    again = project.run().json
    assert again["verdict"] == "GO"
    assert again["confirmed"] is False
    assert "1 other variant" in again["candidates"]["larger"]["doubts"][0]


def test_variants_tried_on_the_hold_out_raise_the_bar_for_the_next(project, aws):
    # With 20 of 20 right, the lower bound is 0.05 ** (1/20) = 0.861 for one try and 0.832 for two.
    aws.script = script()
    project.rows(history(only=40))
    project.sign(sample__holdout=20, criterion=criterion({"metric": "match", "at_least": 0.85}, rule="confidence"))
    assert project.run("--holdout").code == 0

    project.write("user.j2", "Second: {{ text }}")
    assert project.run("--holdout").code == 4


@pytest.mark.parametrize("command", ["sample", "plan --offline", "sign --by Manager"])
def test_a_catalogue_that_lacks_true_labels_is_named_before_anything_is_spent(project, command):
    rows = history(written=14, phone=6)
    project.rows(rows[:17] + [row | {"truth": "SEAL-1|BELT-2"} for row in rows[17:]])
    project.write("parts.csv", "code\nseal-1\nBELT-2\n")
    project.configure(prompt__catalogue="parts.csv")
    assert (
        'lacks a true label of 3 of the 20 sampled rows, such as "SEAL-1|BELT-2"' in project.cli(*command.split()).out
    )
    project.configure(history__list_separator="|")
    assert "lacks a true label" not in project.cli(*command.split()).out


def test_editing_the_catalogue_is_trying_another_variant(project, aws):
    project.write("user.j2", "{{ text }} {% for part in catalogue if part.word in text %}{{ part.code }}{% endfor %}")
    project.write("parts.csv", "word,code\nphone,SEAL-1\n")
    project.sign(prompt__catalogue="parts.csv")
    project.run()
    project.write("parts.csv", "word,code\nwritten,SEAL-1\n")

    assert project.run().json["variants_tried"] == 2


def test_a_catalogue_made_of_the_history_is_refused_before_it_can_show_a_truth(signed):
    signed.write("user.j2", "{{ catalogue }} {{ text }}")
    signed.configure(prompt__catalogue="history.csv")

    assert [signed.cli(command).code for command in ("sample", "run", "plan")] == [2] * 3
    assert "could show their answers" in signed.run().err


def test_a_new_name_does_not_make_a_used_hold_out_fresh(signed):
    signed.run("--holdout")
    signed.write("user.j2", "Second: {{ text }}")
    signed.sign(name="trial-v2")

    verdict = signed.run("--holdout").json
    assert verdict["first_look"] is False
    assert verdict["variants_tried"] == 2
    assert verdict["signed_after_results"] is True


def test_a_hold_out_run_that_aws_refused_shows_no_row_and_is_no_look(signed, aws):
    aws.script = script(faults=[Fault(operation="Converse*")])
    refused = signed.run("--holdout")
    assert not re.search(r"(written|phone)[ -]\d", (signed.folder(refused) / "scorecard.html").read_text())
    aws.script = script()

    assert signed.run().json["provisional"] is True
    assert signed.run("--holdout").json["first_look"] is True


def test_a_signed_quota_cannot_be_loosened_under_a_candidate(project):
    quota = {"peak_calls_per_minute": 10, "tokens_per_minute": 1000}
    project.sign(quota=quota, criterion=criterion({"metric": "quota_share", "at_most": 0.8}))
    project.configure(candidates__larger__quota={"tokens_per_minute": 1e6})

    assert "candidates.larger.quota.tokens_per_minute" in project.run().err


def repeated(texts, times):
    rows = history(only=texts)
    return [{**row, "id": f"{row['id']}-{n}"} for row in rows for n in range(times)]


def test_repeated_texts_widen_the_bounds_of_a_side_that_has_only_half_of_them(project, aws):
    aws.script = script()
    project.rows(repeated(texts=60, times=5))
    project.sign(sample__size=100, sample__holdout=100)

    # The 100 rows have at least 20 texts, and each side leaves the other 20 of the 60. A text is worth one row.
    assert 0.05 ** (1 / 20) <= project.run().check("match")["lower"] <= 0.05 ** (1 / 40)


def test_a_text_too_common_to_be_on_one_side_allows_no_confirmed_verdict(project, aws):
    aws.script = script()
    project.rows(history(only=400)[1:] + repeated(texts=1, times=40))
    lenient = {"metric": "match", "at_least": 0.5}
    assert "One text makes up 9%" in project.sign(sample__holdout=20, criterion=criterion(lenient)).out

    assert [project.run().json[key] for key in ("verdict", "confirmed")] == ["GO", False]
    project.configure(criterion=criterion(lenient, rule="confidence"))
    assert project.cli("sign", "--by", "Service manager").code == 2


def test_a_run_on_a_hold_out_that_was_never_drawn_is_refused(project, aws):
    project.sign()

    assert "sample.holdout is 0" in project.run("--holdout").err
