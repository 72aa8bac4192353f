"""What `plan` expects waves to buy."""

import pytest
from scipy.stats import binom

from tests.project import CALLS, JUDGE, JUDGED, criterion, history, script

MATCH = {"metric": "match", "at_least": 0.6}
GATED = MATCH | {"no_regression": "overall"}
JUDGE_BAR = {"metric": "judge.Correctness", "at_least": 0.6}


@pytest.mark.parametrize(("beside", "every_row"), [((), True), (({"metric": "match", "at_least": 0.6},), False)])
def test_a_judge_that_people_must_correct_is_planned_on_every_row(project, beside, every_row):
    project.rows(history(only=400))
    sample = {"size": 400, "seed": 1, "allocation": "waves"}
    project.configure(sample=sample, jobs=JUDGED, criterion=criterion(JUDGE_BAR, *beside, rule="confidence"))

    outlook = project.cli("plan", "--offline", "--json", "--expect", "judge.Correctness=0.95").json["outlook"]

    assert (outlook["scenarios"][0]["rows"] == {"calls": 400, "jobs": 400}) is every_row
    assert (outlook["clearly_short"]["rows"] == {"calls": 400, "jobs": 400}) is every_row


def planned(project, *checks, flags=(), **sample):
    project.rows(history(only=1000))
    sample = {"size": 400, "seed": 1, "allocation": "waves", **sample}
    project.configure(sample=sample, criterion=criterion(*checks, rule="confidence"))
    return project.cli("plan", "--offline", "--json", *flags).json


@pytest.mark.parametrize("allocation", ["waves", "proportional"])
def test_the_chance_of_a_corrected_judges_go_is_that_of_its_marks(project, allocation):
    """Of 100 marks, 92 must be right for the exact bound to reach 85%."""
    project.configure(jobs=JUDGED)
    outlook = planned(project, JUDGE_BAR | {"at_least": 0.85}, allocation=allocation)["outlook"]

    assert outlook["scenarios"][0]["chances"]["confidence"]["go"] == pytest.approx(binom.sf(91, 100, 0.925), abs=0.03)
    assert outlook["scenarios"][1]["chances"]["estimate"]["go"] <= 0.05
    assert "Raise `review_rows`" in outlook["recommendation"]


@pytest.mark.parametrize(
    ("checks", "holdout", "judge"),
    [
        ([MATCH], 0, None),
        ([GATED], 0, None),
        ([GATED], 400, None),
        ([GATED | {"margin": 0.05}], 400, None),
        ([MATCH, {"metric": "human.correct", "at_least": 0.6}], 0, None),
        ([MATCH, JUDGE_BAR], 0, "harness"),
        ([MATCH, JUDGE_BAR | {"no_regression": "overall"}], 0, "harness"),
    ],
)
def test_a_perfect_candidate_is_asked_as_many_rows_as_were_planned(project, aws, checks, holdout, judge):
    aws.script = script()
    if judge:
        project.write("judge.yaml", {"model": JUDGE, "metrics": ["Builtin.Correctness"], "answers": judge})
        project.configure(jobs=JUDGED)
    perfect = ["--expect", "match=1", *(["--expect", "judge.Correctness=1"] if judge else [])]
    expected = planned(project, *checks, flags=perfect, size=80, holdout=holdout // 5)["purchases"][0]["expected"]
    project.sign()

    project.run()

    assert sum(request.operation in CALLS for request in aws.requests) == expected["calls"]


def test_an_accepted_candidate_is_planned_on_every_row(project, aws):
    aws.script = script()
    planned(project, MATCH, size=80)
    project.sign()
    project.run()
    project.cli("accept", "latest", "--by", "Service manager")

    assert project.cli("plan", "--json").json["purchases"][0]["expected"]["calls"] == 80
