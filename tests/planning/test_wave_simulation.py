"""What `plan` expects waves to buy."""

import pytest

from tests.project import JUDGED, criterion, history

JUDGE_BAR = {"metric": "judge.Correctness", "at_least": 0.6}


@pytest.mark.parametrize(("beside", "every_row"), [((), True), (({"metric": "match", "at_least": 0.6},), False)])
def test_a_judge_that_people_must_correct_is_planned_on_every_row(project, beside, every_row):
    project.rows(history(only=400))
    sample = {"size": 400, "seed": 1, "allocation": "waves"}
    project.configure(sample=sample, jobs=JUDGED, criterion=criterion(JUDGE_BAR, *beside, rule="confidence"))

    outlook = project.cli("plan", "--offline", "--json", "--expect", "judge.Correctness=0.95").json["outlook"]

    assert (outlook["scenarios"][0]["rows"] == {"calls": 400, "jobs": 400}) is every_row
    assert (outlook["clearly_short"]["rows"] == {"calls": 400, "jobs": 400}) is every_row
