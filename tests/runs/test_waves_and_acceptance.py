"""Where waves meet acceptance, the regression gate and people's marks, through the command."""

import csv
import json

import pytest

from orchestrator.sandbox import Reply, Score
from tests.project import CALLS, JUDGED, LARGER, WRONG, criterion, history, script
from tests.runs.test_waves import CHEAPER_IS_WRONG, MATCH, PRICED, wrong_in_phone

GATED = MATCH | {"no_regression": "overall"}
JUDGE_ALONE = {"metric": "judge.Correctness", "at_least": 0.7, "review_rows": 30}
LENIENT = [Score(result=1)]


@pytest.fixture(autouse=True)
def in_waves(project, aws):
    project.rows(history(written=64, phone=64))
    project.configure(
        sample={"size": 128, "seed": 1, "allocation": "waves"}, criterion=criterion(MATCH, rule="confidence")
    )
    aws.script = script()


def accept(project, *flags):
    return project.cli("accept", "latest", "--by", "Service manager", *flags)


def accepted(project, **blocks):
    project.sign(**blocks)
    assert project.run().code == 0
    assert accept(project).code == 0


def with_holdout(project, **blocks):
    project.rows(history(written=160, phone=160))
    project.sign(sample__holdout=128, **blocks)


def mark(project):
    """As people would who know the truth."""
    (project.root / "review.csv").unlink(missing_ok=True)
    assert project.cli("review", "export", "--rows", 1).code == 0
    with (project.root / "review.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *lines = csv.reader(file)
    for line in lines:
        line[4] = "yes" if "SEAL-1" in line[3] else "no"
    with (project.root / "review.csv").open("w", newline="") as file:
        csv.writer(file).writerows([header, *lines])
    return project.cli("review", "import", "review.csv")


def test_once_shown_to_be_worse_an_accepted_candidate_must_earn_its_go_again(project, aws):
    accepted(project)
    aws.script = script(Reply(prompt="<phone", text=WRONG))
    assert project.run().code == 3

    aws.script = script(*wrong_in_phone("0357"))  # 38 of 64, under the floor of 60%
    assert project.run().code == 4
    aws.script = script()
    assert project.run().code == 0
    aws.script = script(*wrong_in_phone("0357"))
    assert project.run().code == 0


def test_a_go_that_was_only_kept_does_not_become_the_reference_without_a_reason(project, aws):
    accepted(project)
    aws.script = script(*wrong_in_phone("0357"))
    assert project.run().code == 0

    assert accept(project).code == 2
    aws.script = script()
    assert project.run().code == 0
    assert accept(project).code == 0


def test_a_run_in_which_a_candidate_was_not_needed_is_not_its_reference(project, aws):
    with_holdout(project, candidates=PRICED, criterion__checks=[GATED])
    assert project.run().json["candidates"]["larger"]["verdict"] == "NOT-NEEDED"
    aws.script = script(CHEAPER_IS_WRONG)
    passed = project.run("--holdout")
    assert passed.json["recommended"] == "larger"

    assert "run --candidate larger" in " ".join(accept(project).err.split())
    assert project.run("--candidate", "larger").code == 0
    assert project.cli("accept", passed.json["run"], "--by", "Service manager").code == 0
    assert project.run().code == 0


def test_a_margin_can_be_met_by_the_same_answers_again(project):
    accepted(project, criterion__checks=[GATED | {"margin": 0.06}])

    assert project.run().code == 0


def test_a_score_that_waves_never_reached_is_nothing_to_regress_from(project, aws):
    aws.script = script(Reply(text=WRONG))
    judged = {"metric": "judge.Correctness", "at_least": 0.7, "no_regression": "overall"}
    project.sign(jobs=JUDGED, criterion__checks=[MATCH, judged])
    assert project.run().code == 3
    aws.script = script(scores=LENIENT)
    project.write("user.j2", "Mended: {{ text }}")

    assert project.run().code == 0


def test_the_hold_out_does_not_clear_a_drop_from_the_accepted_run(project, aws):
    with_holdout(project, criterion__checks=[GATED])
    working = project.run("--all-rows")
    assert project.run("--holdout").code == 0
    assert accept(project).code == 0
    rows = json.loads((project.folder(working) / "sample.json").read_text())["rows"]
    aws.script = script(*(Reply(prompt=row["text"], text=WRONG) for row in rows[:10]))
    project.write("user.j2", "Changed: {{ text }}")
    assert project.run().code == 3

    assert project.run("--holdout").code == 6
    assert accept(project).code == 2


def test_a_successor_that_goes_straight_to_the_hold_out_has_still_to_pass_the_gate(project, aws):
    with_holdout(project, criterion__checks=[GATED])
    project.run()
    project.run("--holdout")
    accept(project)
    project.write("user.j2", "Changed: {{ text }}")

    assert project.run("--holdout").json["candidates"]["larger"]["not_final"] == "gate_not_passed"
    project.run()
    aws.requests.clear()
    assert project.run("--holdout", "--if-changed").code == 0
    assert not [request for request in aws.requests if request.operation in CALLS]


@pytest.mark.parametrize("accepted_before", [False, True])
def test_accepting_an_older_hold_out_run_does_not_clear_a_drift_since(project, aws, accepted_before):
    with_holdout(project, criterion__checks=[GATED])
    project.run()
    passed = ("accept", project.run("--holdout").json["run"], "--by", "Service manager")
    if accepted_before:
        project.cli(*passed)
    aws.script = script(*(Reply(prompt=f"{digit}>", text=WRONG) for digit in "01"))
    assert project.run("--all-rows").code == 3

    assert "have been NO-GO since" in " ".join(project.cli(*passed).err.split())
    assert project.cli(*passed, "--reason", "It will recover").code == 0
    assert project.run().code == 3


def test_marks_that_fail_the_cheapest_leave_only_the_dearer_to_buy(project, aws):
    aws.script = script(CHEAPER_IS_WRONG, scores=LENIENT)
    project.sign(candidates=PRICED, jobs=JUDGED, criterion__checks=[JUDGE_ALONE])
    assert project.run().code == 6
    assert mark(project).code == 4
    aws.requests.clear()

    assert project.run().json["recommended"] == "larger"
    assert {request.model for request in aws.requests if request.operation in CALLS} == {LARGER.removeprefix("au.")}
    assert mark(project).code == 0


def test_a_judge_that_is_signed_after_acceptance_must_be_checked_too(project, aws):
    accepted(project)
    aws.script = script(Reply(text=WRONG), scores=LENIENT)
    project.sign(jobs=JUDGED, criterion__checks=[JUDGE_ALONE])

    assert project.run().code == 6
