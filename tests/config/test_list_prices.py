"""Expected rates are from AWS's pricing page."""

import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from orchestrator import Evaluation
from orchestrator.config import list_prices
from orchestrator.config.list_prices import list_price
from orchestrator.economics.tokens import cost_at_most_usd, cost_usd
from orchestrator.records.calls import Usage
from tests.project import BOTH, JUDGED, LARGER, criterion

NOW = datetime(2027, 1, 5, tzinfo=UTC)
SONNET = "anthropic.claude-sonnet-4-5-20250929-v1:0"
ARN = "arn:aws:bedrock:us-east-1:111122223333"


@pytest.mark.parametrize(
    ("model", "region", "expected"),
    [
        (f"au.{SONNET}", "ap-southeast-2", (3.3, 16.5)),
        (f"global.{SONNET}", "ap-southeast-2", (3, 15)),
        (f"{ARN}:inference-profile/us.{SONNET}", "us-east-1", (3.3, 16.5)),
        ("eu.anthropic.claude-sonnet-4-6", "eu-west-1", (3.3, 16.5)),
        ("global.anthropic.claude-opus-4-5-20251101-v1:0", None, (5, 25)),
        ("amazon.nova-lite-v1:0", "us-east-1", (0.06, 0.24)),
        ("us.amazon.nova-pro-v1:0", "us-west-2", (0.8, 3.2)),
        ("us.amazon.nova-2-lite-v1:0", "us-east-1", (0.33, 2.75)),
        ("global.amazon.nova-2-lite-v1:0", "us-east-1", (0.3, 2.5)),
        ("arn:aws:bedrock:us-east-1::foundation-model/openai.gpt-oss-120b-1:0", "us-east-1", (0.15, 0.6)),
    ],
)
def test_a_model_gets_the_rate_for_the_way_that_it_is_called(model, region, expected):
    rates = list_price(model, region, NOW)
    assert [rates.input, rates.output] == list(expected)


@pytest.mark.parametrize(
    ("model", "region"),
    [
        ("amazon.nova-lite-v1:0", "ap-southeast-2"),
        ("eu.amazon.nova-pro-v1:0", "eu-central-1"),
        ("amazon.nova-lite-v1:0", None),
        (f"us-gov.{SONNET}", "us-gov-west-1"),
        ("global.amazon.nova-lite-v1:0", "us-east-1"),
        ("amazon.nova-lite-v2:0", "us-east-1"),
        ("us.anthropic.claude-opus-4-65", "us-east-1"),
        ("amazon.titan-embed-text-v2:0", "us-east-1"),
        (f"{ARN}:custom-model/amazon.nova-lite-v1:0:300k/abcdef123456", "us-east-1"),
        (f"{ARN}:application-inference-profile/abcdef123456", "us-east-1"),
    ],
)
def test_a_rate_that_may_be_another_models_or_regions_is_not_used(model, region):
    assert list_price(model, region, NOW) is None


def test_a_long_prompt_is_charged_the_higher_rate_on_every_token():
    rates = list_price("global.openai.gpt-5.6-terra", "us-east-1", NOW)
    assert cost_usd(Usage(input=272_000, output=1000), rates) == pytest.approx(0.544 + 0.012)
    assert cost_usd(Usage(input=300_000, output=1000), rates) == pytest.approx(1.2 + 0.018)
    assert cost_at_most_usd(Usage(input=300_000, output=1000), rates) == pytest.approx(1.2 + 0.018)


def cost_of(outcome, name="larger"):
    return outcome.json["candidates"][name]["operations"]["cost"]


def stored_cost():
    return Evaluation("evaluation.yaml").findings().verdict.candidates["larger"].operations.cost.per_call


def test_cost_is_known_without_typing_and_says_where_from(project, aws):
    project.sign(candidates=BOTH)
    assert "list prices from genai-prices" in project.cli("plan", "--offline").out
    ran = project.run()
    assert "x 16.5" in cost_of(ran)["steps"][0]["working"]
    assert "list prices from genai-prices" in cost_of(ran)["steps"][0]["working"]
    assert cost_of(ran, "cheaper")["per_call"] is None
    assert "Costs of larger are at list prices from genai-prices" in " ".join(project.cli("report").out.split())


def test_the_users_rates_win_whole(project, aws):
    project.sign(candidates={"larger": {"model": LARGER, "usd_per_million": {"input": 0, "output": 0}}})
    ran = project.run()
    assert cost_of(ran)["per_call"] == 0
    assert "list prices" not in ran.out


def test_a_stored_run_keeps_its_rates_when_the_library_changes(project, aws, monkeypatch):
    project.sign()
    ran = project.run()
    (project.root / list_prices.MEMO).unlink()
    monkeypatch.setattr(list_prices, "list_price", lambda *_: None)
    assert cost_of(ran)["per_call"] > 0
    assert stored_cost() == cost_of(ran)["per_call"]


def test_a_run_stored_without_rates_gains_none(project, aws, monkeypatch):
    project.sign()
    (project.root / list_prices.MEMO).unlink()
    with monkeypatch.context() as earlier:
        earlier.setattr(list_prices, "list_price", lambda *_: None)
        project.run()
    (project.root / list_prices.MEMO).unlink()
    assert stored_cost() is None


def input_rate():
    rates = Evaluation().workspace().config.settings.candidates["larger"].usd_per_million
    return rates and rates.input


@pytest.mark.parametrize("change", ["library", "model", "damage"])
def test_prices_are_looked_up_again_only_when_they_may_differ(project, monkeypatch, change):
    class Clock(datetime):
        now = staticmethod(lambda _: NOW)

    monkeypatch.setattr(list_prices, "datetime", Clock)
    project.sign()
    monkeypatch.setattr(list_prices, "list_price", lambda *_: None)
    assert input_rate() == 3.3

    if change == "library":
        monkeypatch.setattr(list_prices.metadata, "version", lambda _: "99")
    elif change == "model":
        project.configure(candidates__larger={"model": f"global.{SONNET}"})
    else:
        project.write(str(list_prices.MEMO), "{")
    assert input_rate() is None


@pytest.mark.parametrize(
    ("ceiling", "typed", "outcome"),
    [(1.25, False, "pass"), (1.1, False, "open"), (0.9, False, "fail"), (1.1, True, "pass")],
)
def test_a_narrow_pass_on_a_list_price_stays_open(project, aws, ceiling, typed, outcome):
    cost = cost_of(project.run("--explore"))["per_call"]
    rates = {"usd_per_million": {"input": 3.3, "output": 16.5}} if typed else {}
    check = {"metric": "cost_per_call", "at_most": cost * ceiling}
    project.sign(candidates={"larger": {"model": LARGER, **rates}}, criterion=criterion(check))
    found = project.run().check("cost_per_call")
    assert found["outcome"] == outcome
    assert ("list price" in (found["note"] or "")) == (outcome == "open")


def test_a_spending_cap_needs_no_typed_rates_for_candidate_or_judge(project):
    project.write("judge.yaml", {"model": LARGER, "metrics": ["Builtin.Correctness"]})
    project.sign(jobs=JUDGED, max_spend_usd=0.001)
    assert "will cost more than max_spend_usd" in json.dumps(project.cli("plan", "--offline", "--json").json)


def test_sample_does_not_load_the_library(project):
    command = [sys.executable, "-X", "importtime", "-m", "orchestrator", "sample"]
    sampled = subprocess.run(command, cwd=project.root, capture_output=True, text=True, check=True)
    assert "genai_prices" not in sampled.stderr
