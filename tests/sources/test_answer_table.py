"""Answers that exist in a column of the history or of a file."""

import csv
import json
import os
import random
from collections import Counter

import pytest

from tests.project import BOTH, CALLS, JUDGED, RIGHT, criterion, history, script

OFFLINE = {"aws": None, "harness": None, "prompt": None}
COLUMN = {"current": {"answers": {"column": "predicted"}}}
FILE = {"current": {"answers": {"file": "answers.csv", "column": "reply"}}}


def predicted(rows, wrong=()):
    return [row | {"predicted": "PUMP-9" if row["id"] in wrong else "SEAL-1"} for row in rows]


def answer_file(project, answers):
    with (project.root / "answers.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "reply"), *answers])


def match(outcome, category=None, candidate="current"):
    return outcome.check("match", category, candidate)


@pytest.fixture
def rows():
    return history(written=14, phone=6)


@pytest.fixture
def no_aws(monkeypatch):
    """Without credentials, and with a failure for anything that so much as makes a session."""
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delitem(os.environ, name)
    monkeypatch.setattr("boto3.Session", lambda *_, **__: pytest.fail("AWS was touched"))


def test_a_column_gets_a_verdict_without_aws(project, rows, no_aws):
    project.rows(predicted(rows, wrong={"phone-0", "phone-1"}))
    project.sign(candidates=COLUMN, **OFFLINE)

    outcome = project.run()

    assert outcome.json["verdict"] == "NO-GO"
    assert not outcome.json["sandbox"]
    assert match(outcome)["hits"] == 18
    assert match(outcome, "phone")["hits"] == 4
    for command in ("plan", "doctor", "status", "report", "stop"):
        assert not project.cli(command).err, command
    assert "Leave out --sandbox" in project.run("--sandbox").err


def test_the_five_published_systems_get_their_published_counts(project, shared, no_aws):
    published = {
        "bert": (167, 161, 147),
        "dialogflow": (170, 182, 151),
        "haptik": (173, 191, 156),
        "luis": (141, 143, 132),
        "rasa": (170, 137, 147),
    }
    table, predictions = shared / "data/hint3_support_flat.csv", str(shared / "data/hint3_predictions.csv")
    with table.open(newline="") as file:
        sizes = Counter(row["stratum"] for row in csv.DictReader(file))
    project.sign(
        history={"path": str(table), "columns": {"id": "id", "text": "text", "truth": "label", "category": "stratum"}},
        sample={"size": sizes.total(), "seed": 1},
        candidates={name: {"answers": {"file": predictions, "column": name}} for name in published},
        **OFFLINE,
    )

    outcome = project.run()

    assert {name: tuple(match(outcome, bot, name)["hits"] for bot in sorted(sizes)) for name in published} == published
    board = project.cli("report").out
    assert board.index("haptik") < board.index("dialogflow") < board.index("luis")


def test_a_bare_cell_is_read_as_a_truth_is_and_json_as_a_reply(project, rows):
    project.rows([row | {"truth": "SEAL-1;1234"} for row in rows])
    cells = ["1234.0; seal-1", "['SEAL-1', '1234']", 'Sure: {"parts": ["1234", "SEAL-1"]}', "SEAL-1", "{broken"]
    answer_file(project, [(row["id"], cell) for row, cell in zip(rows, cells, strict=False)])
    project.sign(candidates=FILE, aws=None, harness=None)

    found = match(project.run())

    assert found["hits"] == 3
    assert found["unscored"] == 15


def test_a_row_without_an_answer_stays_in_the_denominator(project, rows):
    answer_file(project, [(row["id"], "SEAL-1" if row["category"] == "written" else "") for row in rows[:-1]])
    project.sign(candidates=FILE, **OFFLINE)

    outcome = project.run()

    assert outcome.json["verdict"] == "INCONCLUSIVE"
    assert match(outcome)["rows"] == 20
    assert match(outcome)["unscored"] == 6


def test_ids_that_a_spreadsheet_changed_are_still_joined(project, rows):
    project.rows([row | {"id": f"{n:04}"} for n, row in enumerate(rows)])
    answer_file(project, [(f"{n}.0", "SEAL-1" if n < 15 else "PUMP-9") for n in range(20)])
    project.sign(candidates=FILE, **OFFLINE)

    assert match(project.run(), "phone")["hits"] == 1


def test_a_history_without_ids_gives_each_row_its_own_answer(project, rows):
    rows = [row | {"text": "the same"} if row["category"] == "phone" else row for row in rows]
    project.rows(predicted(rows, wrong={"written-3", "phone-0", "phone-4"}))
    project.sign(candidates=COLUMN, history__columns__id=None, **OFFLINE)

    outcome = project.run()

    assert match(outcome, "written")["hits"] == 13
    assert match(outcome, "phone")["hits"] == 4


def test_an_id_that_a_later_export_gave_to_another_case_is_not_joined(project, rows):
    project.rows(predicted(rows))
    project.sign(candidates=COLUMN, **OFFLINE)
    project.rows(predicted([rows[0] | {"text": "another case"}, *rows[1:]]))

    assert match(project.run())["unscored"] == 1


def test_a_blank_answer_is_never_guessed_to_be_an_empty_list(project, rows):
    project.rows([row | {"truth": "", "predicted": ""} for row in rows[:3]] + predicted(rows[3:]))
    project.sign(candidates=COLUMN, history__blank_truth="empty_list", **OFFLINE)
    assert "Set `blank`" in project.run().err

    for blank, hits in {"unscored": 17, "empty_list": 20}.items():
        project.configure(candidates__current__answers__blank=blank)
        assert match(project.run("--if-changed"))["hits"] == hits


@pytest.mark.parametrize(
    ("candidate", "message"),
    [
        ({"answers": {"column": " Truth"}}, "holds the truth"),
        ({"answers": {"file": "./history.csv", "column": "truth"}}, "holds the truth"),
        ({"answers": {"file": "answers.csv", "column": "replay"}}, 'Did you mean "reply"'),
        ({"answers": {"file": "answers.csv", "column": "reply"}}, "answered twice"),
        ({"answers": {"file": "answers.csv", "column": "id", "id": "reply"}}, "an answer for none of the 20 rows"),
        ({"answers": {}}, "needs `column` or `job`"),
        ({"answers": {"column": "text"}, "function": "app.py:answer"}, "exactly one of"),
        ({"answers": {"column": "text"}, "prompt": {"temperature": 0}}, "only for a Bedrock `model`"),
        ({"answers": {"column": "text"}, "concurrency": 2}, "does not go with `answers`"),
    ],
)
def test_a_mistake_is_refused_before_a_run_opens(project, candidate, message):
    answer_file(project, [("phone-1", "SEAL-1"), ("phone-1", "PUMP-9")])
    project.configure(candidates={"current": candidate}, **OFFLINE)

    refused = project.run("--explore")

    assert refused.code == 2
    assert message in refused.err
    assert not list(project.root.glob("runs/*/run.json"))


def test_changed_answers_are_a_new_variant_and_reordered_ones_are_not(project, rows):
    def run(answers):
        answer_file(project, answers)
        outcome = project.run("--if-changed")
        return outcome, json.loads((project.folder(outcome) / "run.json").read_text())

    answers = [(row["id"], "SEAL-1") for row in rows]
    project.sign(candidates=FILE, **OFFLINE)
    _, first = run(answers)
    _, shuffled = run(random.Random(1).sample(answers, len(answers)))
    outcome, changed = run([(rows[0]["id"], "PUMP-9"), *answers[1:]])

    assert shuffled["variants"] == first["variants"]
    assert shuffled["pieces"][0]["run"] == first["run"]
    assert changed["variants"] != first["variants"]
    assert changed["pieces"][0]["changed"] == ["answers"]
    assert match(outcome)["hits"] == 19


def test_a_candidate_of_any_kind_is_added_without_a_new_signature(project, rows, aws):
    aws.script = script()
    project.rows(predicted(rows))
    project.write("app.py", "def answer(case): return 'SEAL-1'")
    project.sign(candidates=COLUMN, harness=None)
    project.configure(candidates=COLUMN | BOTH | {"app": {"function": "app.py:answer"}}, harness={})

    outcome = project.run()

    assert {name: found["verdict"] for name, found in outcome.json["candidates"].items()} == dict.fromkeys(
        ["current", "larger", "cheaper", "app"], "GO"
    )
    for form in ("text", "html", "markdown", "junit", "csv"):
        assert "current" in project.cli("report", "--format", form).out


def test_answers_that_exist_cannot_pass_a_check_on_time(project, rows, aws):
    aws.script = script()
    project.rows(predicted(rows))
    checks = criterion({"metric": "match", "at_least": 0.8}, {"metric": "latency_p95", "at_most": 60})
    project.sign(candidates__current=COLUMN["current"], criterion=checks)

    outcome = project.run()

    assert outcome.json["candidates"]["larger"]["verdict"] == "GO"
    assert outcome.json["candidates"]["current"]["verdict"] == "INCONCLUSIVE"
    assert "no calls to measure" in outcome.check("latency_p95", candidate="current")["note"]


def test_the_judge_scores_a_column_and_a_function_and_no_model_is_called(project, rows, aws):
    aws.script = script()
    project.rows(predicted(rows, wrong={"phone-0"}))
    project.write("app.py", f"def answer(case): return {RIGHT!r} if 'written' in case.text else 1 / 0")
    project.sign(
        candidates=COLUMN | {"app": {"function": "app.py:answer"}},
        harness=None,
        jobs=JUDGED,
        criterion=criterion({"metric": "judge.Correctness", "at_least": 0.9}),
    )

    outcome = project.run()

    assert outcome.check("judge.Correctness", candidate="current")["estimate"] == pytest.approx(0.95)
    assert outcome.check("judge.Correctness", candidate="app")["estimate"] == pytest.approx(0.7)
    assert not aws.calls(*CALLS, "CreateInferenceProfile")


def test_under_waves_a_column_is_read_whole_and_a_function_stops_with_the_model(project, aws):
    aws.script = script()
    project.rows(predicted(history(written=400)))
    project.write("app.py", "def answer(case): return 'PUMP-9'")
    project.sign(
        candidates={"larger": BOTH["larger"], "app": {"function": "app.py:answer"}} | COLUMN,
        sample={"size": 400, "seed": 1, "allocation": "waves"},
        criterion=criterion({"metric": "match", "at_least": 0.7}, rule="confidence"),
    )

    outcome = project.run()

    found, folder = outcome.json["candidates"], project.folder(outcome)
    assert found["app"]["verdict"] == "NO-GO"
    assert len((folder / "function/app/calls.jsonl").read_text().splitlines()) < 100
    assert len((folder / "answers/current/part-1.output.jsonl").read_text().splitlines()) == 400
    assert found["current"]["verdict"] == "GO"
    assert match(outcome)["rows"] == match(outcome, candidate="larger")["rows"] < 400


def test_changed_answers_do_not_inherit_a_final_go(project):
    project.rows(rows := predicted(history(written=120)))
    project.sign(candidates=COLUMN, sample={"size": 40, "holdout": 40, "seed": 1}, **OFFLINE)
    project.run()
    assert project.run("--holdout").code == 0
    assert project.cli("accept", "latest", "--by", "Owner").code == 0
    assert project.run("--if-changed").code == 0

    project.rows([row | {"predicted": "seal-1"} for row in rows])

    assert project.run("--if-changed").code == 6


def test_the_sandbox_leaves_out_candidates_whose_answers_would_be_real(project, rows):
    project.rows(predicted(rows))
    project.sign(candidates__current=COLUMN["current"])

    outcome = project.run("--sandbox")

    assert list(outcome.json["candidates"]) == ["larger"]
    assert "no stand-in for current" in outcome.err


def test_a_copy_of_the_truth_in_another_file_is_refused(project, rows):
    def run(first):
        project.write(
            "answers.csv", "id,truth\n" + "\n".join(f"{row['id']},SEAL-1" for row in rows).replace("SEAL-1", first, 1)
        )
        return project.run()

    project.sign(candidates={"current": {"answers": {"file": "answers.csv", "column": "truth"}}}, **OFFLINE)

    assert "holds the truth" in run("SEAL-1").err
    assert match(run("PUMP-9"))["hits"] == 19


def test_a_further_blank_that_is_an_answer_is_a_change(project, rows):
    project.rows([rows[0] | {"truth": ""}, *rows[1:]])
    answer_file(project, answers := [(row["id"], "SEAL-1") for row in rows[1:]])
    project.configure(candidates=FILE, history__blank_truth="empty_list", **OFFLINE)
    project.sign(candidates__current__answers__blank="empty_list")
    assert match(project.run())["unscored"] == 1

    answer_file(project, [*answers, (rows[0]["id"], "")])

    assert match(project.run("--if-changed"))["hits"] == 20


def test_running_the_same_answers_again_is_no_further_try(project):
    project.rows(predicted(history(written=100), wrong={"written-0"}))
    bar = criterion({"metric": "match", "at_least": 0.9}, rule="confidence")
    project.sign(candidates=COLUMN, criterion=bar, sample__size=100, **OFFLINE)

    first, second, third = (match(project.run())["deciding_lower"] for _ in range(3))

    assert first == second == third


def test_each_candidates_figures_come_from_its_own_source(project, rows, aws):
    aws.script = script()
    project.rows(predicted(rows, wrong={"phone-0"}))
    project.configure(candidates__current=COLUMN["current"])

    page = (project.folder(project.run("--explore")) / "scorecard.html").read_text()

    assert "harness or table" in page


@pytest.mark.parametrize("written", ["1,230", "1.230", "1\u00a0230", "1230.00"])
def test_a_formatted_number_stops_the_run_until_it_is_said_to_be_one(project, rows, no_aws, written):
    project.rows([row | {"truth": "1230"} for row in rows])
    answer_file(project, [(row["id"], written) for row in rows])
    project.sign(candidates=FILE, **OFFLINE)

    refused = project.run()

    assert refused.code == 2
    assert "may be the number 1230" in " ".join(refused.err.split())
    project.configure(history__number_labels="plain")
    assert project.cli("sample", "--redraw").code == 0
    project.sign()
    assert match(project.run())["hits"] == 20
