"""Pacing to a quota, and what the calls say of the quota that production needs."""

import json
import time
from types import SimpleNamespace

import pytest

from orchestrator.sandbox import Quota, Reply
from orchestrator.sandbox.bedrock import runtime
from orchestrator.sources.harness import pacing
from orchestrator.sources.harness.caller import Caller
from tests.project import BOTH, LARGER, criterion, history, script
from tests.sources.harness_runs import operations, usage


@pytest.fixture
def simulated_clock(monkeypatch):
    """For the pacer and the sandbox's quota. Calls take no time, and it passes only while the harness waits."""
    clock, has_room = SimpleNamespace(waits=[], time=time.time), pacing.Pacer._has_room
    clock.monotonic = lambda: sum(clock.waits)

    def has_room_or_waits(pacer, tokens, now):
        if not (room := has_room(pacer, tokens, now)) and not pacer._in_flight:
            clock.waits.append(1)
        return room

    for module in (pacing, runtime):
        monkeypatch.setattr(module, "time", clock)
    monkeypatch.setattr(pacing, "_WAKE_SECONDS", 0.001)
    monkeypatch.setattr(pacing.Pacer, "_has_room", has_room_or_waits)
    monkeypatch.setattr(Caller, "_pause", lambda _, seconds: clock.waits.append(seconds))
    return clock


@pytest.mark.parametrize("listed", ["applied", "absent"])
def test_a_quota_that_binds_loses_no_row_whether_or_not_it_is_known(project, aws, simulated_clock, listed):
    aws.script = script(usage(inputTokens=8, outputTokens=10), quotas=[Quota(tokens=500, listed=listed)])
    known = {"tokens_per_minute": 500} if listed == "applied" else {}
    project.sign(candidates={"larger": {"model": LARGER, "quota": known}}, harness={"backoff_seconds": 6})
    ran = project.run()

    assert ran.code == 0
    assert ran.check("match")["unscored"] == 0
    assert (operations(ran)["counts"]["throttles"] == 0) == (listed == "applied")
    assert simulated_clock.monotonic() >= 120, "the quota has room for seven calls a minute"


@pytest.mark.parametrize(("listed", "share"), [("applied", 0.5), ("default", 0.5), ("absent", None)])
def test_quota_share_takes_its_limit_from_service_quotas_or_stays_unknown(project, aws, listed, share):
    aws.script = script(usage(), quotas=[Quota(model="claude", tokens=610_000, listed=listed)], page_size=7)
    project.sign(quota={"peak_calls_per_minute": 100}, criterion=criterion({"metric": "quota_share", "at_most": 0.8}))
    ran = project.run()

    assert ran.check("quota_share")["estimate"] == share
    assert ran.code == (0 if share else 4)
    assert ("default" in json.dumps(operations(ran)["quota"]["steps"])) == (listed == "default")


def test_the_advised_max_tokens_says_what_it_would_have_cut(project, aws):
    project.rows(history(only=200))
    aws.script = script(Reply(prompt="<only 0>", usage={"outputTokens": 900}), usage())
    project.sign(sample__size=200, prompt__max_tokens=1000)

    quota = operations(project.run())["quota"]
    assert quota["advised"]["max_tokens"] == 400
    assert quota["advised_cuts"] == 1 / 200


def test_the_daily_limit_comes_from_service_quotas_and_doubles_across_regions(project, aws):
    aws.script = script(quotas=[Quota(tokens=1_000_000, tokens_per_day=12_345_678)])
    project.configure(candidates=BOTH)
    said = project.cli("doctor").out
    assert "24,691,356 tokens a day" in said.partition("candidate cheaper")[0]
    assert "12,345,678 tokens a day" in said.partition("candidate cheaper")[2]
