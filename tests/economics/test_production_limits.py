"""Cost and quota where production differs from the harness: a cold cache, a thinking budget, a new model's burndown."""

import pytest
from botocore.exceptions import ClientError

from orchestrator.sandbox import Quota, Reply
from tests.project import LARGER, REGION, criterion, script

RATES = {"input": 3, "output": 15, "cache_read": 0.3, "cache_write": 3.75}
WARM, COLD = ((40 * 3 + 2000 * rate + 100 * 15) / 1e6 for rate in (0.3, 3.75))
CACHED = Reply(
    usage={
        "inputTokens": 40,
        "cacheReadInputTokens": 2000,
        "cacheWriteInputTokens": 0,
        "outputTokens": 100,
        "totalTokens": 2140,
    }
)


def thinking(budget, **more):
    return {"thinking": {"type": "enabled", "budget_tokens": budget}, **more}


def operations(outcome):
    return outcome.json["candidates"]["larger"]["operations"]


def run_cached(project, aws, *, calls_per_day, rates=RATES):
    aws.script = script(CACHED)
    project.write("system.j2", "Pick the parts.")
    project.sign(
        prompt__system="system.j2",
        prompt__cache=True,
        candidates={"larger": {"model": LARGER, "usd_per_million": rates}},
        quota=calls_per_day and {"peak_calls_per_minute": 10, "calls_per_day": calls_per_day},
        criterion=criterion({"metric": "cost_per_call", "at_most": 0.005}),
    )
    return project.run()


# exp(-5 x calls / 1,440) of calls find the cache expired, which is 5% at 862.8 calls a day.
@pytest.mark.parametrize(
    ("calls_per_day", "cost", "outcome"), [(863, WARM, "pass"), (862, COLD, "fail"), (None, COLD, "fail")]
)
def test_the_cold_cost_is_checked_unless_traffic_keeps_the_cache_warm(project, aws, calls_per_day, cost, outcome):
    ran = run_cached(project, aws, calls_per_day=calls_per_day)
    assert ran.check("cost_per_call")["estimate"] == pytest.approx(cost)
    assert ran.check("cost_per_call")["outcome"] == outcome
    assert operations(ran)["cost"]["per_call"] == pytest.approx(cost)
    page = (project.folder(ran) / "scorecard.html").read_text()
    assert "USD 0.00222 / USD 0.00912" in page
    assert ("too thin" in page) == (cost == COLD)


def test_a_cold_cost_without_its_rate_is_unknown(project, aws):
    ran = run_cached(project, aws, calls_per_day=10, rates={"input": 3, "output": 15, "cache_read": 0.3})
    assert ran.check("cost_per_call")["outcome"] == "open"
    assert operations(ran)["cost"]["per_call"] is None


def test_the_advised_max_tokens_stays_above_the_thinking_budget(project, aws):
    aws.script = script()
    project.sign(prompt__max_tokens=4000, prompt__model_fields=thinking(2000))
    advised = operations(project.run())["quota"]["advised"]["max_tokens"]
    assert advised == 2050
    project.configure(prompt__max_tokens=advised)
    assert project.run().code == 0


@pytest.mark.parametrize("command", ["doctor", "run --explore"])
def test_a_thinking_budget_that_is_not_below_max_tokens_never_reaches_aws(project, aws, command):
    project.configure(prompt__max_tokens=1024, prompt__model_fields=thinking(1024))
    outcome = project.cli(*command.split())
    assert outcome.code == 2
    assert "thinking budget of 1,024, so `max_tokens` must be higher" in outcome.err
    assert not aws.requests


def test_the_sandbox_refuses_such_a_budget_too(aws):
    with pytest.raises(ClientError, match="must be greater than"):
        aws.session(REGION).client("bedrock-runtime").converse(
            modelId=LARGER,
            messages=[{"role": "user", "content": [{"text": "Hello"}]}],
            inferenceConfig={"maxTokens": 1024},
            additionalModelRequestFields=thinking(1024),
        )


@pytest.mark.parametrize(
    ("model", "outcome"),
    [("openai.gpt-6.1-terra", "fail"), ("openai.gpt-7", "open"), ("openai.gpt-oss-120b-1:0", "pass")],
)
def test_a_gpt_is_not_taken_to_burn_quota_one_for_one(project, aws, model, outcome):
    """100 calls of 40 + 100 tokens take 14% of the quota at a rate of 1, and 104% at 10."""
    aws.script = script(Reply(usage={"inputTokens": 40, "outputTokens": 100}), quotas=[Quota(tokens=100_000)])
    project.sign(
        candidates={"larger": {"model": model}},
        quota={"peak_calls_per_minute": 100},
        criterion=criterion({"metric": "quota_share", "at_most": 0.5}),
    )
    assert project.run().check("quota_share")["outcome"] == outcome
