"""`mistakes`: every wrong row is in it, and its figures are scikit-learn's."""

import csv
import math
from dataclasses import replace

import pytest
from sklearn.metrics import precision_recall_fscore_support

from orchestrator import Evaluation
from orchestrator.sandbox import Reply
from orchestrator.scoring.mistake_counts import mistakes_in
from tests.project import BOTH, CHEAPER, WRONG, script
from tests.report.runs import make_run

SMALL = {"categories": {"written": (3, 12), "phone": (1, 8)}, "right": {"larger": (11, 7), "cheaper": (10, 4)}}


def test_every_wrong_row_of_a_real_history_is_counted_and_the_rates_are_scikit_learns(shared, project):
    path = shared / "data/hint3_support_flat.csv"
    columns = {"id": "id", "text": "text", "truth": "label", "category": "stratum", "baseline": "baseline_guess"}
    project.configure(aws=None, history={"path": str(path), "columns": columns}, prompt__answer_field="label")
    project.configure(sample={"size": 150, "seed": 1, "allocation": "proportional"})
    run = Evaluation(sandbox=True).run(explore=True).findings.run
    found = project.cli("mistakes", "--json").json["candidates"]["larger"]

    with path.open() as file:
        history = {row["id"]: row for row in csv.DictReader(file)}
    traffic = [row["stratum"] for row in history.values()]
    answers = run.find("larger", "match").answers
    ids = [row.id for row in run.sample.rows]
    drawn = [history[row]["stratum"] for row in ids]
    weights = [traffic.count(stratum) / len(traffic) / drawn.count(stratum) for stratum in drawn]
    true = [history[row]["label"].casefold() for row in ids]
    given = ["".join(answers[row].items).casefold() for row in ids]
    wrong = {row: weight for row, weight, a, b in zip(ids, weights, true, given, strict=True) if a != b}
    labels = [score["label"].casefold() for score in found["labels"]]
    precision, recall, *_ = precision_recall_fscore_support(
        true, given, labels=labels, average=None, sample_weight=weights, zero_division=math.nan
    )

    assert len(set(weights)) == 3
    assert 10 < len(wrong) < 140
    assert sorted(row for mistake in found["mistakes"] for row in mistake["rows"]) == sorted(wrong)
    assert {row["id"] for row in found["wrong"]} == set(wrong)
    assert sum(mistake["points"] for mistake in found["mistakes"]) == pytest.approx(100 * sum(wrong.values()))
    assert set(labels) == {*true, *given} - {""}
    for name, expected in (("precision", precision), ("recall", recall)):
        rates = [math.nan if score[name] is None else score[name] for score in found["labels"]]
        assert rates == pytest.approx(list(expected), nan_ok=True)


def test_mistakes_run_from_the_costliest_and_share_a_rows_points(aws, project):
    aws.script = script(
        Reply(prompt="<written 1>", text='{"parts": ["SEAL-1", "HOSE-2", "BELT-3"]}'),
        Reply(prompt="<phone 1>", text=WRONG),
        Reply(prompt="<phone 2>", text='{"parts": ["pump-9"]}'),
        Reply(prompt="<phone 3>", text="I cannot say."),
        Reply(prompt="<phone 4>", text='{"parts": ["seal-1"]}'),
    )
    project.run("--explore")
    found = Evaluation().mistakes().candidates["larger"]

    assert [(m.kind, m.truth, m.answer and m.answer.upper(), m.reason, m.points) for m in found.mistakes] == [
        ("confused", "SEAL-1", "PUMP-9", None, pytest.approx(10)),
        ("failed", None, None, "unparsable", pytest.approx(5)),
        ("added", None, "BELT-3", None, pytest.approx(2.5)),
        ("added", None, "HOSE-2", None, pytest.approx(2.5)),
    ]
    assert found.labels[0].recall == pytest.approx(17 / 20)
    assert Evaluation().mistakes(category="phone").candidates["larger"].points == pytest.approx(50)
    shown = project.cli("mistakes").out
    assert "4 of 20 rows are not right, which costs 20.00 pts" in shown
    assert "phone-3: <phone 3>" in shown
    assert "Reply: I cannot say." in shown
    assert "Truths to check" not in shown
    assert 'Did you mean "phone"?' in project.cli("mistakes", "--category", "phon").err
    assert 'Did you mean "larger"?' in project.cli("mistakes", "--candidate", "large").err


def test_a_truth_is_doubted_only_where_all_agree_against_it(aws, project):
    aws.script = script(Reply(prompt="<phone 1>", text=WRONG), Reply(prompt="<phone 2>", model=CHEAPER, text=WRONG))
    project.configure(candidates=BOTH)
    project.run("--explore")

    assert [row.id for row in Evaluation().mistakes(candidate="cheaper").truths_to_check] == ["phone-1"]


def test_a_baseline_that_has_the_truth_clears_it():
    assert len(mistakes_in(make_run(**SMALL), []).truths_to_check) == 1
    assert mistakes_in(make_run(**SMALL, baseline=True), []).truths_to_check == ()


@pytest.mark.parametrize(("asked", "points"), [((0, 1, 2, 11, 12, 19), 75 / 4 + 25 / 2), ((0, 11), 75 / 2 + 25)])
def test_under_waves_a_row_weighs_by_the_rows_asked(asked, points):
    run = make_run(**SMALL)
    run = run.narrowed({"larger": {"harness": frozenset(run.sample.rows[place].id for place in asked)}})
    found = mistakes_in(run, ["larger", "cheaper"]).candidates

    assert list(found) == ["larger"]
    assert found["larger"].asked == len(asked)
    assert found["larger"].points == pytest.approx(points)


def test_an_unscored_row_is_listed_with_its_reason():
    first = mistakes_in(make_run(**SMALL, lost=3), ["larger"]).candidates["larger"].mistakes[0]

    assert first.reason == "throttled"
    assert first.rows == ("R00000", "R00001", "R00002")


def test_an_alias_counts_under_its_label():
    run = make_run(**SMALL)
    run = replace(run, config=replace(run.config, aliases={"HOSE-1": "Pipe 7"}))

    labels = [score.label for score in mistakes_in(run, ["larger"]).candidates["larger"].labels]
    assert "Pipe 7" in labels
    assert "HOSE-1" not in labels


def test_the_hold_outs_rows_are_shown_only_when_its_run_is_named(aws, project):
    aws.script = script()
    project.sign(
        sample={"size": 10, "holdout": 10, "seed": 1}, criterion__checks=[{"metric": "match", "at_least": 0.5}]
    )
    holdout = project.run("--holdout").json["run"]
    assert f"name its run: {holdout}" in project.cli("mistakes").err

    working = project.run().json["run"]
    project.run("--holdout")
    assert project.cli("mistakes", "--json").json["run"] == working
    assert "can no longer be tested" in project.cli("mistakes", holdout).out
