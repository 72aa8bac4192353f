"""Rows that are bought after the verdict is known: for `--all-rows`, and for the regression gate's reference."""

import json
from dataclasses import replace

import pytest

from orchestrator.sandbox import Fault, Reply
from tests.project import BOTH, CALLS, JUDGED, LARGER, PROGRAMMATIC, WRONG, criterion, history, script
from tests.runs.test_waves import MATCH, PRICED, decided

GATED = MATCH | {"no_regression": "each_category"}
VALUE = {"calls_per_week": 100, "cost_per_miss": 50, "baseline": 0.5}
DENIED = {"code": "AccessDeniedException", "status": 403}
DOLLAR_A_TOKEN = {"model": LARGER, "usd_per_million": {"input": 0, "output": 1_000_000}}
CAP = 700
NO_JOBS = Fault(operation="CreateEvaluationJob", code="ValidationException", status=400)


@pytest.fixture(autouse=True)
def in_waves(project, aws):
    """A perfect candidate passes on 16 of the 64 rows of each category."""
    project.rows(history(written=160, phone=160))
    project.configure(
        sample={"size": 128, "seed": 1, "allocation": "waves"}, criterion=criterion(MATCH, rule="confidence")
    )
    aws.script = script()


def calls(aws):
    return sum(request.operation in CALLS for request in aws.requests)


def accept(project, *flags):
    return project.cli("accept", "latest", "--by", "Service manager", *flags)


def unasked(project, outcome, candidate="larger"):
    """The rows that the verdict did not read, where it read 16 of each category."""
    folder = project.folder(outcome)
    journal = (folder / "harness" / candidate / "calls.jsonl").read_text().splitlines()
    asked = {json.loads(line)["row"] for line in journal[:32]}
    return [row for row in json.loads((folder / "sample.json").read_text())["rows"] if row["id"] not in asked]


def drifted(rows):
    """Ten phone calls of 64 go wrong, which leaves the floor met."""
    return script(*[Reply(prompt=row["text"], text=WRONG) for row in rows if row["category"] == "phone"][:10])


def test_a_job_that_only_all_rows_launches_cannot_undo_a_no_go(project, aws):
    aws.script = script(Reply(text=WRONG), faults=[NO_JOBS])
    project.sign(jobs=PROGRAMMATIC)

    outcome = project.run("--all-rows")

    assert outcome.code == 3
    assert calls(aws) == 128
    assert "could not be measured in full" in " ".join(project.cli("report").out.split())


def test_a_later_job_that_fails_leaves_the_go_and_is_tried_again_by_the_next_run(project, aws):
    project.sign(jobs=JUDGED, criterion__checks=[MATCH, {"metric": "judge.Correctness", "at_least": 0.7}])
    first = project.run()
    aws.script = script(faults=[NO_JOBS])

    short = project.run("--if-changed", "--all-rows")
    aws.script = script()
    whole = project.run("--if-changed", "--all-rows")

    assert first.code == 0
    assert decided(short) == decided(first)
    assert decided(whole) == decided(first)
    assert project.cli("report", "--format", "csv").out.count('"judge"') == 128


def test_calls_that_are_refused_beyond_the_waves_change_no_verdict(project, aws):
    project.sign(candidates=PRICED, jobs=JUDGED)
    first = project.run()
    aws.script = script(faults=[Fault(operation="Converse*", **DENIED)])

    again = project.run("--if-changed", "--all-rows")

    assert again.code == 0
    assert decided(again) == decided(first)


@pytest.mark.parametrize("holdout", [0, 128])
def test_the_first_re_evaluation_is_compared_on_every_row(project, aws, holdout):
    project.sign(sample__holdout=holdout, criterion__checks=[GATED])
    working = project.run()
    if holdout:
        assert calls(aws) == 32
        assert project.run("--holdout").code == 0
    assert accept(project).code == 0
    assert calls(aws) == 128 + holdout / 4
    aws.script = drifted(unasked(project, working))

    outcome = project.run()

    assert outcome.code == 3
    assert {check["rows"] for check in outcome.json["candidates"]["larger"]["checks"]} == {64, 128}


def test_only_a_candidate_that_goes_to_the_hold_out_is_completed_and_its_rivals_keep_their_place(project, aws):
    project.sign(
        sample__holdout=128, candidates=BOTH, criterion__checks=[GATED], criterion__choose="value", value=VALUE
    )
    rival = project.run().json["candidates"]["cheaper"]["stop"]["rows"]["harness"]

    passed = project.run("--holdout", "--candidate", "larger")

    assert calls(aws) == 128 + rival + passed.json["candidates"]["larger"]["stop"]["rows"]["harness"]
    manifests = [json.loads(path.read_text()) for path in project.root.glob("runs/*/run.json")]
    assert {each["number"]: len(each["variants"]) for each in manifests} == {1: 2, 2: 2, 3: 1}


def test_a_successor_that_passes_early_answers_to_the_accepted_run_on_every_row(project, aws):
    project.sign(criterion__checks=[GATED])
    working = project.run()
    accept(project)
    aws.script = drifted(unasked(project, working))
    project.configure(candidates__next=PRICED["cheaper"])

    assert project.run("--candidate", "next").code == 3


def test_a_reference_that_stopped_early_needs_a_reason_or_the_rest_of_its_rows(project, aws):
    project.sign(candidates=BOTH, criterion__checks=[GATED], criterion__choose="value", value=VALUE)
    early = project.run()
    (rival,) = BOTH.keys() - {early.json["recommended"]}

    refused = accept(project, "--candidate", rival)
    project.run("--if-changed", "--all-rows", "--candidate", rival)
    accepted = project.cli("accept", early.json["run"], "--by", "Service manager", "--candidate", rival)

    assert f"run --if-changed --all-rows --candidate {rival}" in " ".join(refused.err.split())
    assert accepted.code == 0
    assert project.run().json["candidates"][rival]["checks"][-1]["rows"] == 64


def test_a_go_that_waits_for_the_hold_out_can_be_accepted_with_a_reason(project, aws):
    project.sign(sample__holdout=128, criterion__checks=[GATED])
    project.run()

    assert accept(project).code == 2
    assert accept(project, "--reason", "No time for the hold-out").code == 0
    assert calls(aws) == 32


def test_without_a_gate_nothing_more_is_bought(project, aws):
    project.sign(sample__holdout=128)
    project.run()
    project.run("--holdout")

    assert accept(project).code == 0
    assert calls(aws) == 64


def test_a_hold_out_run_that_broke_off_leaves_the_first_re_evaluation_no_old_answers(project, aws):
    project.sign(sample__holdout=128, criterion__checks=[GATED], candidates__larger=DOLLAR_A_TOKEN)
    project.run()
    project.configure(max_spend_usd=CAP)
    assert project.run("--holdout").code == 1
    project.configure(max_spend_usd=None)
    project.run("--holdout")
    assert accept(project).code == 0
    aws.script = script(Reply(text=WRONG))

    assert project.run().code == 3


def test_the_cap_still_counts_the_completed_reference_when_the_hold_out_run_is_repeated(project, aws):
    project.sign(sample__holdout=128, criterion__checks=[GATED], candidates__larger=DOLLAR_A_TOKEN)
    project.run()
    project.configure(max_spend_usd=CAP)
    project.run("--holdout")
    paid = calls(aws)

    again = project.run("--holdout")
    project.cli("stop")
    taken_over = project.run("--holdout")

    assert 128 < paid < 128 + 32
    assert "max_spend_usd" in again.err
    assert "max_spend_usd" in taken_over.err
    assert calls(aws) == paid


def test_a_hold_out_run_that_has_begun_goes_on_without_another_try_at_the_reference(project, aws):
    judged = {"metric": "judge.Correctness", "at_least": 0.7, "no_regression": "overall"}
    project.sign(sample__holdout=128, jobs=JUDGED, criterion__checks=[MATCH, judged])
    project.run()
    aws.script = script(faults=[replace(NO_JOBS, times=1)])

    waiting = project.run("--holdout", "--detach")
    ended = project.run("--holdout")

    assert ended.json["run"] == waiting.json["run"]
    assert len(list(project.root.glob("runs/*/run.json"))) == 3


def test_a_gate_that_passed_on_a_first_wave_alone_does_not_make_the_hold_out_final(project, aws):
    cheap = {"model": LARGER, "usd_per_million": {"input": 1, "output": 1}}
    checks = [GATED, {"metric": "cost_per_call", "at_most": 0.01}]
    project.sign(sample__holdout=128, criterion__checks=checks, candidates__larger=cheap)
    working = project.run()
    project.run("--holdout")
    accept(project)
    aws.script = drifted(unasked(project, working))
    project.write("user.j2", "Changed: {{ text }}")
    project.configure(candidates__next=DOLLAR_A_TOKEN)
    assert project.run("--candidate", "next").json["candidates"]["next"]["stop"]["rows"]["harness"] < 128
    project.configure(candidates__next=cheap)

    assert project.run("--holdout", "--candidate", "next").code == 6
    assert project.run("--if-changed", "--candidate", "next").code == 3


def test_a_gate_that_passed_on_looser_terms_does_not_make_the_hold_out_final(project, aws):
    project.sign(sample__holdout=128, criterion__checks=[MATCH, {"metric": "valid", "no_regression": "overall"}])
    working = project.run()
    project.run("--holdout")
    accept(project)
    aws.script = drifted(unasked(project, working))
    project.write("user.j2", "Changed: {{ text }}")
    assert project.run().code == 6
    project.sign(criterion__checks=[GATED])

    assert project.run("--holdout").code == 6
    assert project.run("--if-changed").code == 3
