"""The spending cap holds for the evidence however it is resumed, and a finished run is not paid for twice."""

import shutil
from pathlib import Path

import pytest

from orchestrator.sandbox import ModelFault, Reply
from tests.project import CALLS, CHEAPER, LARGER, criterion, history, script
from tests.waiting import wait_until

RATES = {"input": 3, "output": 15}
PRICED = {"larger": {"model": LARGER, "usd_per_million": RATES}}
FULL = Reply(usage={"inputTokens": 20, "outputTokens": 100})
A_CALL = (20 * 3 + 100 * 15) / 1e6
CAP = 0.0101


def billed(aws):
    return A_CALL * sum(call.status == 200 for call in aws.calls(*CALLS))


@pytest.mark.parametrize("allocation", ["proportional", "waves"])
@pytest.mark.parametrize(("flags", "state"), [((), "local"), (("--if-changed",), "s3")])
def test_the_cap_holds_through_resumes_and_stops(project, aws, allocation, flags, state):
    project.configure(aws__state=state)
    aws.script = script(FULL)
    project.rows(history(only=60))
    bar = criterion({"metric": "match", "at_least": 0.8}, rule="confidence")
    project.sign(candidates=PRICED, max_spend_usd=CAP, sample__size=60, sample__allocation=allocation, criterion=bar)
    for stop in (False, True, True, False):
        assert "max_spend_usd" in project.run(*flags).err
        if stop:
            project.cli("stop")

    assert CAP - 2 * A_CALL < billed(aws) <= CAP


def test_a_prompt_of_more_tokens_than_was_guessed_does_not_pass_the_cap(project, aws):
    aws.script = script(FULL)
    project.sign(candidates=PRICED, max_spend_usd=7 * A_CALL - 1e-6)
    for _ in range(2):
        project.run()

    assert len(aws.calls(*CALLS)) == 6


def test_calls_in_flight_at_a_kill_count_against_the_cap(project, aws):
    aws.script = script(FULL, delay=600)
    project.sign(candidates=PRICED, max_spend_usd=CAP)
    with project.spawn("run") as process:
        wait_until(lambda: len(aws.calls(*CALLS)) == 4, process)
        process.kill()
    aws.script = script(FULL)

    assert project.run().code == 1
    assert 4 * A_CALL < billed(aws) <= CAP


def test_filling_gaps_counts_with_the_run_that_left_them(project, aws):
    aws.script = script(FULL, model_faults=[ModelFault(prompt="<phone", kinds=["throttle"])])
    project.sign(candidates=PRICED, max_spend_usd=17 * A_CALL, harness__attempts=1)
    assert project.run().code == 4
    aws.script = script(FULL)

    assert project.run().code == 1
    assert billed(aws) <= 17 * A_CALL


def test_evidence_of_a_settled_run_is_not_counted_again(project, aws):
    aws.script = script(FULL)
    project.sign(candidates=PRICED, max_spend_usd=25 * A_CALL)
    project.run()
    project.sign(candidates=PRICED | {"cheaper": {"model": CHEAPER, "usd_per_million": RATES}})

    assert project.run("--if-changed").code == 0


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_verdict_that_could_not_be_printed_is_not_paid_for_again(project, aws):
    aws.script = script()
    project.sign()
    with Path("/dev/full").open("w") as full, project.spawn("run", "--json", stdout=full) as process:
        assert "repeat the command" in process.stderr.read()

    assert project.run().code == 0
    assert len(aws.calls(*CALLS)) == 20
    assert project.run().code == 0
    assert len(aws.calls(*CALLS)) == 40


def test_the_cap_holds_when_another_machine_takes_over_from_a_killed_one(project, aws):
    aws.script = script(FULL, Reply(after=4, delay=600))
    project.sign(candidates=PRICED, max_spend_usd=16.5 * A_CALL, aws__state="s3")
    with project.spawn("run") as process:
        wait_until(lambda: len(aws.calls(*CALLS)) == 8, process)
        process.kill()
    (folder,) = project.root.glob("runs/2*")
    shutil.rmtree(folder)
    aws.script = script(FULL)

    assert "max_spend_usd" in project.run().err
    assert 8 * A_CALL < billed(aws) <= 16.5 * A_CALL
