"""Time and tokens that a careless count would leave out."""

import json

import pytest

from orchestrator.sandbox import ModelFault, Reply
from tests.project import CALLS, LARGER, criterion, script

PRICED = {"larger": {"model": LARGER, "usd_per_million": {"input": 3, "output": 15}}}
CHEAP = criterion({"metric": "cost_per_call", "at_most": 0.001})


def after_failures_of_seven_seconds(project, aws, kind):
    """Three of twenty first attempts fail. The journal then gives each 7 s, and a pause of 30 s before its retry."""
    aws.script = script(model_faults=[ModelFault(prompt=f"<written {n}>", kinds=[kind], times=1) for n in range(3)])
    project.sign(criterion=criterion({"metric": "latency_p95", "at_most": 6}, {"metric": "ttft_p95", "at_most": 6}))
    journal = project.folder(project.run()) / "harness/larger/calls.jsonl"
    attempts = [json.loads(line) for line in journal.read_text().splitlines()]
    timed = [
        attempt
        | {"elapsed": 7 if attempt["fault"] else 0.5, "first_token": 0.25, "backoff": 30 * (attempt["number"] - 1)}
        for attempt in attempts
    ]
    journal.write_text("".join(json.dumps(attempt) + "\n" for attempt in timed))
    return project.run("--if-changed")


@pytest.mark.parametrize("kind", ["model_timeout", "model_error"])
def test_time_lost_to_the_models_own_faults_counts_against_its_latency(project, aws, kind):
    ran = after_failures_of_seven_seconds(project, aws, kind)

    assert ran.code == 3
    assert ran.check("latency_p95")["estimate"] == 7.5
    assert ran.check("ttft_p95")["estimate"] == 7.25
    assert ran.json["candidates"]["larger"]["operations"]["performance"][0]["with_retries"]["p95"] == 37.5


@pytest.mark.parametrize("kind", ["throttle", "unavailable"])
def test_throttling_and_our_own_pauses_stay_out(project, aws, kind):
    ran = after_failures_of_seven_seconds(project, aws, kind)

    assert ran.json["verdict"] == "GO"
    assert ran.check("latency_p95")["estimate"] == 0.5
    assert ran.json["candidates"]["larger"]["operations"]["performance"][0]["with_retries"]["p95"] == 37.5


@pytest.mark.parametrize(("inputs", "outputs"), [(0, 0), (0, 5), (5, 0)])
def test_a_reply_that_reports_zero_tokens_has_an_unknown_cost(project, aws, inputs, outputs):
    aws.script = script(Reply(usage={"inputTokens": inputs, "outputTokens": outputs}))
    project.sign(candidates=PRICED, criterion=CHEAP)
    ran = project.run()

    assert ran.code == 4
    assert ran.check("cost_per_call")["estimate"] is None
    assert "zero tokens" in ran.json["candidates"]["larger"]["reason"]
    assert ran.json["candidates"]["larger"]["operations"]["cost"]["per_call"] is None


def test_some_such_replies_do_not_pull_the_mean_under_its_ceiling(project, aws):
    zero, dear = ({"inputTokens": tokens, "outputTokens": tokens // 10} for tokens in (0, 400))
    aws.script = script(Reply(prompt="<written", usage=zero), Reply(usage=dear))
    project.sign(candidates=PRICED, criterion=CHEAP)
    ran = project.run()

    operations = ran.json["candidates"]["larger"]["operations"]
    assert ran.code == 4
    assert ran.check("cost_per_call")["unscored"] == 14
    assert operations["cost"]["per_call"] == pytest.approx((400 * 3 + 40 * 15) / 1e6)
    assert operations["cost"]["run"] is None
    assert "14 replies reported zero tokens" in operations["notes"][0]


def test_such_replies_do_not_slip_under_the_spending_cap(project, aws):
    aws.script = script(Reply(usage={"inputTokens": 0, "outputTokens": 0}))
    project.sign(candidates=PRICED, max_spend_usd=0.01)

    assert project.run().code == 1
    assert len(aws.calls(*CALLS)) * 100 * 15 / 1e6 <= 0.01, "each could have filled its max_tokens"
