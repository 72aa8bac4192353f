import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from orchestrator.sandbox import Fault, Job, ModelFault, Reply
from tests.project import BOTH, CALLS, JUDGE, JUDGED, PROGRAMMATIC, REGION, WRONG, criterion, history, script

GATED = criterion({"metric": "match", "at_least": 0.5, "no_regression": "each_category"})
HARMED = Reply(model="claude", prompt="Edited: <phone", text=WRONG)


@pytest.fixture(autouse=True)
def two_candidates(project, aws):
    aws.script = script(HARMED)
    project.write("edited.j2", "Edited: {{ text }}")
    project.configure(candidates=BOTH)


def paid(aws):
    """Calls by candidate, and jobs, since the last time of asking."""
    calls = [call.params["requestMetadata"]["candidate"] for call in aws.calls(*CALLS)]
    jobs = len(aws.calls("CreateEvaluationJob"))
    aws.requests.clear()
    return {name: calls.count(name) for name in set(calls)}, jobs


def backdate(project, **age):
    """Make the first piece of every run, which is larger's, that old."""
    for path in project.root.glob("runs/*/run.json"):
        manifest = json.loads(path.read_text())
        manifest["pieces"][0]["at"] = (datetime.now(UTC) - timedelta(**age)).isoformat()
        path.write_text(json.dumps(manifest))


def edit_prompt(project):
    project.configure(candidates__larger__prompt={"user": "edited.j2"})


def test_nothing_changed_costs_nothing_and_nor_does_a_changed_criterion(project, aws):
    project.sign(jobs=PROGRAMMATIC | JUDGED)
    first = project.run("--if-changed")
    assert paid(aws) == ({"larger": 20, "cheaper": 20}, 4)

    second = project.run("--if-changed")
    assert paid(aws) == ({}, 0)
    assert second.json["candidates"] == first.json["candidates"]
    assert "reusing the evidence of" in second.err
    project.sign(criterion=criterion({"metric": "latency_p95", "at_most": 1e-6}))
    assert project.run("--if-changed").code == 3
    assert paid(aws) == ({}, 0)


def test_one_candidates_prompt_reruns_that_candidate_alone(project, aws):
    project.write("judge.yaml", {"model": JUDGE, "metrics": ["Builtin.Correctness"], "answers": "harness"})
    project.sign(jobs=PROGRAMMATIC | JUDGED)
    project.run()
    paid(aws)
    edit_prompt(project)
    ran = project.run("--if-changed")

    assert paid(aws) == ({"larger": 20}, 2)
    assert "larger, harness: measuring again. Changed: prompts." in ran.err


def test_a_new_judge_costs_only_judge_jobs(project, aws):
    project.sign(jobs=PROGRAMMATIC | JUDGED)
    project.run()
    paid(aws)
    project.write("judge.yaml", {"model": "amazon.nova-micro-v1:0", "metrics": ["Builtin.Correctness"]})
    project.sign()
    project.run("--if-changed")

    assert paid(aws) == ({}, 2)


def test_evidence_past_its_age_is_measured_again_however_often_it_was_reused(project, aws):
    project.sign()
    project.run()
    project.run("--if-changed")
    backdate(project, days=31)
    paid(aws)
    ran = project.run("--if-changed")

    assert paid(aws) == ({"larger": 20}, 0)
    assert "age (over 30 days)" in ran.err


def test_a_real_run_takes_nothing_from_the_sandbox(project, aws):
    project.sign()
    project.run()
    project.cli("accept", "latest", "--by", "Service manager")
    paid(aws)
    aws.script = script(account="111111111111")
    project.configure(aws={"region": REGION})
    real = project.run("--if-changed").json

    assert real["sandbox"] is False
    assert real["accepted"] is None
    assert paid(aws) == ({"larger": 20, "cheaper": 20}, 0)


def test_a_prompt_that_harms_one_category_fails_the_gate_although_a_rival_passes(project, aws):
    project.rows(history(written=60, phone=12))
    project.sign(sample__size=72, criterion=GATED)
    first = project.run()
    assert project.cli("accept", first.json["run"], "--by", "Service manager", "--candidate", "larger").code == 0
    edit_prompt(project)

    for _ in range(2):
        ran = project.run("--if-changed")
        larger, cheaper = ran.json["candidates"].values()
        assert ran.code == 3
        assert ran.json["verdict"] == "NO-GO"
        assert cheaper["verdict"] == "GO"
        assert "change in match in phone" in larger["reason"]
    compared = project.cli("compare").out
    assert "+Edited: {{ text }}" in compared
    assert "phone-3" in compared
    (change, _) = project.cli("compare", "--json").json["candidates"]
    worse = {difference["category"]: sorted(difference["worse"]) for difference in change["differences"]}
    assert worse["written"] == []
    assert worse["phone"] == sorted(f"phone-{n}" for n in range(12))
    assert "phone-3" in (project.folder(ran) / "scorecard.html").read_text()

    project.cli("accept", "latest", "--by", "Service manager", "--candidate", "larger", "--reason", "Phones are rare")
    assert project.run("--if-changed").code == 0


def test_without_accept_a_rerun_does_not_make_a_regression_the_new_normal(project, aws):
    project.rows(history(written=60, phone=12))
    project.sign(sample__size=72, criterion=GATED, candidates={"larger": BOTH["larger"]})
    assert project.run().code == 0
    edit_prompt(project)

    assert [project.run("--if-changed").code for _ in range(2)] == [3, 3]


DENIED = Fault(operation="Converse*", model="nova")


def test_a_rival_that_cannot_run_does_not_keep_an_accepted_candidates_old_answers_alive(project, aws):
    aws.script = script(faults=[DENIED])
    project.sign()
    project.run()
    project.cli("accept", "latest", "--by", "Service manager")
    project.run("--afresh")
    aws.script = script(Reply(text=WRONG), faults=[DENIED])

    assert project.run().json["candidates"]["larger"]["verdict"] == "NO-GO"


def test_a_go_beside_a_rival_that_could_not_run_is_reused_only_by_a_prompt_retry(project, aws):
    aws.script = script(faults=[DENIED])
    project.sign()
    project.run()
    paid(aws)
    project.run()
    assert "larger" not in paid(aws)[0]

    backdate(project, hours=13)
    project.run()
    assert paid(aws)[0]["larger"] == 20


@pytest.mark.parametrize("renamed", [False, True])
def test_the_gate_outlasts_a_rival_that_cannot_run_and_a_change_of_name(project, aws, renamed):
    project.rows(history(written=60, phone=12))
    aws.script = script(HARMED, faults=[DENIED])
    project.sign(sample__size=72, criterion=GATED)
    assert "No regression check applies" in project.run().json["candidates"]["larger"]["reason"]
    name = "second-try" if renamed else "larger"
    project.configure(
        candidates={name: {**BOTH["larger"], "prompt": {"user": "edited.j2"}}, "cheaper": BOTH["cheaper"]}
    )

    assert project.run().json["candidates"][name]["verdict"] == "NO-GO"


def test_accepting_a_candidate_does_not_lower_the_bar_for_the_evidence_it_was_picked_on(project, aws):
    # With 20 of 20 right, the lower bound is 0.861 for one candidate and 0.832 for the better of two.
    project.rows(history(only=20))
    project.sign(criterion=criterion({"metric": "match", "at_least": 0.85}, rule="confidence"))
    assert project.run().code == 4
    project.cli("accept", "latest", "--by", "Service manager", "--candidate", "larger", "--reason", "Close enough")

    assert [project.run(*flags).code for flags in (["--if-changed"], [])] == [4, 0]


def test_rows_lost_to_no_effect_are_not_bought_again(project, aws):
    project.write("judge.yaml", {"model": JUDGE, "metrics": ["Builtin.Correctness"], "answers": "harness"})
    aws.script = script(model_faults=[ModelFault(prompt="<written 0>", kinds=["internal"])])
    project.sign(jobs=JUDGED, harness__attempts=1)
    assert project.run().code == 0
    paid(aws)

    assert project.run("--if-changed").code == 0
    assert paid(aws) == ({}, 0)


def test_rows_that_always_fail_do_not_stop_a_candidate_when_they_are_retried_together(project, aws):
    project.rows(history(written=48, phone=12))
    aws.script = script(model_faults=[ModelFault(prompt="<phone", kinds=["internal"])])
    project.sign(sample__size=60, harness__attempts=1, harness__concurrency=1)

    assert [project.run("--if-changed").code for _ in range(2)] == [4, 4]


@pytest.mark.parametrize(
    ("change", "named"), [({"place": "office"}, "place"), ({"timeout_seconds": 9}, "call settings")]
)
def test_times_are_measured_again_from_another_place_or_with_another_timeout(project, aws, change, named):
    project.sign(criterion=criterion({"metric": "latency_p95", "at_most": 60}))
    project.run()
    project.configure(harness=project.settings["harness"] | change)

    assert f"Changed: {named}." in project.run("--if-changed").err


def test_undoing_an_edit_picks_up_the_job_that_is_still_running_and_stop_ends_the_other(project, aws):
    aws.script = script(jobs=[Job(seconds=600, stop_seconds=0)])
    project.sign(harness=None, jobs=PROGRAMMATIC, candidates={"larger": BOTH["larger"]})
    for template in ("user.j2", "edited.j2", "user.j2"):
        project.configure(prompt__user=template)
        ran = project.run("--detach")

    assert paid(aws) == ({}, 2)
    assert "may still have jobs running" in ran.err
    assert project.cli("stop").out.count("Stopped") == 2


def test_an_accepted_candidate_that_cannot_run_is_a_failure_although_a_rival_passes(project, aws):
    project.sign()
    project.run()
    project.cli("accept", "latest", "--by", "Service manager", "--candidate", "larger")
    aws.script = script(model_faults=[ModelFault(model="claude", kinds=["model_error"])])

    assert project.run().code == 1


def test_accepting_a_hold_out_run_takes_its_working_twin_as_the_reference(project, aws):
    project.rows(history(written=28, phone=12))
    project.sign(sample__holdout=20, criterion=GATED)
    deciding = project.run("--holdout").json["run"]
    assert "working sample" in project.cli("accept", deciding, "--by", "Service manager").err

    working = project.run().json["run"]
    assert working in project.cli("accept", deciding, "--by", "Service manager").out
    assert project.run("--if-changed").code == 0


def test_runs_on_different_samples_are_not_paired_and_the_gate_stays_shut(project, aws):
    project.rows(history(written=28, phone=12))
    project.sign(criterion=GATED)
    project.run()
    project.cli("accept", "latest", "--by", "Service manager")
    project.configure(sample__size=30)
    project.cli("sample", "--redraw")
    project.sign()
    ran = project.run()

    assert ran.code == 4
    assert "different sample" in ran.json["candidates"]["larger"]["reason"]
    comparison = project.cli("compare", "--json").json
    assert comparison["paired"] is False
    assert comparison["candidates"][0]["differences"] == []


def test_latencies_taken_in_different_places_are_not_compared(project, aws):
    project.sign(harness__place="office")
    project.run()
    project.configure(harness__place="data centre")
    project.run()

    comparison = project.cli("compare", "--json").json
    figures = [shift["figure"] for shift in comparison["candidates"][0]["shifts"]]
    assert "output tokens, mean" in figures
    assert not [figure for figure in figures if "latency" in figure]
    assert "office" in comparison["notes"][0]


@pytest.mark.parametrize(
    ("after", "cause"),
    [
        ({"elapsed": 3.0, "usage": {"input": 5, "output": 251}}, "Slower, through longer answers."),
        ({"elapsed": 3.0}, "Slower, through slower generation."),
        ({"backoff": 4.0, "throttled": True}, "Slower, through more throttling."),
        ({}, None),
    ],
)
def test_a_slower_run_is_put_down_to_its_cause(project, aws, after, cause):
    project.sign(candidates={"larger": BOTH["larger"]})
    before = {"elapsed": 1.5, "first_delta": 0.5, "first_token": 0.5, "usage": {"input": 5, "output": 101}}
    for change in ({}, after):
        path = project.folder(project.run()) / "harness/larger/calls.jsonl"
        attempts = [json.loads(line) | before | change for line in path.read_text().splitlines()]
        throttles = [a | {"fault": "throttled", "usage": None, "elapsed": 0} for a in attempts if "throttled" in a]
        path.write_text("\n".join(map(json.dumps, throttles + attempts)))

    assert project.cli("compare", "--json").json["candidates"][0]["cause"] == cause


@pytest.mark.parametrize("arguments", [["compare"], ["accept", "nope", "--by", "X"], ["report", "nope"]])
def test_a_run_that_does_not_exist_is_bad_input(project, aws, arguments):
    project.sign()
    project.run()

    assert project.cli(*arguments).code == 2


def test_the_trend_tells_a_go_that_was_not_final_from_one_that_was(project, aws):
    aws.script = script()
    project.rows(history(written=60, phone=60))
    project.sign(sample__holdout=20)
    assert project.run().code == 6
    assert project.run("--holdout").code == 0
    project.run()

    trend = project.cli("compare").out.partition("Trend in match")[2]
    assert re.findall(r"GO(?:, not final)?", trend)[:2] == ["GO, not final", "GO"]


def test_the_trend_follows_a_level_for_all_traffic_and_never_a_floor(project, aws):
    aws.script = script(Reply(prompt="<phone 0>", text=WRONG))
    project.sign(
        criterion=criterion({"metric": "f1", "each_category_at_least": 0.5}, {"metric": "match", "at_least": 0.5})
    )
    project.run()

    (point,) = json.loads((project.folder(project.run()) / "run.json").read_bytes())["trend"]

    assert point["metric"] == "match"
    assert point["estimates"] == {"larger": 0.95, "cheaper": 0.95}
