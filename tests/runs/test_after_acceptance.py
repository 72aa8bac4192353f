"""The first plain run after `accept` measures afresh, whatever was left undone before it."""

import pytest

from orchestrator.sandbox import Fault, Reply
from tests.project import BOTH, CALLS, PROGRAMMATIC, WRONG, script

GO, NO_GO = 0, 3


@pytest.fixture(autouse=True)
def right_at_first(aws):
    aws.script = script()


def accept(project, outcome, *flags):
    accepted = project.cli("accept", outcome.json["run"], "--by", "Service manager", *flags)
    assert accepted.code == 0, accepted.err


def after_a_drift(project, aws):
    aws.script = script(Reply(text=WRONG))
    return project.run()


def test_an_undelivered_verdict_lends_no_answers(project, aws):
    project.sign()
    first = project.run()
    (project.folder(first) / ".undelivered").touch()
    accept(project, first)

    assert after_a_drift(project, aws).code == NO_GO


def test_a_run_whose_rival_was_refused_lends_no_answers(project, aws):
    aws.script = script(faults=[Fault(operation="Converse*", model="nova-lite", status=403)])
    project.sign(candidates=BOTH)
    first = project.run()
    assert first.json["candidates"]["cheaper"]["verdict"] == "NOT-EVALUATED"
    accept(project, first)

    assert after_a_drift(project, aws).code == NO_GO


def test_an_unfinished_run_that_had_reused_the_accepted_answers_does_not_pass_them_on(project, aws):
    project.sign()
    first = project.run()
    project.configure(
        candidates=BOTH, candidates__cheaper__usd_per_million={"input": 1e6, "output": 1e6}, max_spend_usd=1
    )
    assert project.run("--if-changed").code == 1
    project.configure(max_spend_usd=None)
    accept(project, first)

    assert after_a_drift(project, aws).code == NO_GO


def test_an_unfinished_run_with_answers_of_its_own_is_not_paid_for_twice(project, aws):
    project.sign(jobs=PROGRAMMATIC)
    first = project.run()
    project.run("--detach")
    accept(project, first)

    assert project.run().code == GO
    assert sum(request.operation in CALLS for request in aws.requests) == 2 * 20
    assert sum(request.operation == "CreateEvaluationJob" for request in aws.requests) == 2
