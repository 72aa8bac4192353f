"""Which of two passing candidates is recommended."""

import pytest

from orchestrator.sandbox import Reply
from tests.project import CHEAPER, LARGER, WRONG, criterion, history, script

VALUE = {"currency": "AUD", "per_usd": 1.5, "calls_per_week": 600, "cost_per_miss": 1000, "weeks_per_year": 50}
A_POINT = 300_000


def decided(project, aws, *, cheaper_wrong, dearer_rate=3, value=VALUE):
    """The larger model is always right, and each call has 1,000 tokens in. A rate of 1 costs USD 30 a year."""
    wrong = (Reply(model="nova", prompt=f"<all {n}>", text=WRONG) for n in range(cheaper_wrong))
    aws.script = script(Reply(usage={"inputTokens": 1000, "outputTokens": 10}), *wrong)
    project.rows(history(all=100))
    project.sign(
        sample__size=100,
        candidates={
            "larger": {"model": LARGER, "usd_per_million": {"input": dearer_rate, "output": 0}},
            "cheaper": {"model": CHEAPER, "usd_per_million": {"input": 1, "output": 0}},
        },
        criterion=criterion({"metric": "match", "at_least": 0.6}),
        value=value and value | {"baseline": 0.8},
    )
    return project.run().json


def test_a_small_saving_does_not_outweigh_a_shown_difference_in_value(project, aws):
    verdict = decided(project, aws, cheaper_wrong=10)

    assert verdict["recommended"] == "larger"
    assert verdict["choice"]["worth"] == pytest.approx({"larger": 20 * A_POINT - 135, "cheaper": 10 * A_POINT - 45})
    assert "less running cost: larger AUD 5,999,865 and cheaper AUD 2,999,955" in verdict["recommendation"]


def test_the_cheaper_is_preferred_where_the_paired_difference_is_unsettled(project, aws):
    verdict = decided(project, aws, cheaper_wrong=1)

    assert verdict["recommended"] == "cheaper"
    assert "larger, which is not shown to score better" in verdict["recommendation"]


def test_a_running_cost_that_eats_the_extra_value_decides(project, aws):
    verdict = decided(project, aws, cheaper_wrong=10, dearer_rate=100, value=VALUE | {"cost_per_miss": 1})

    assert verdict["recommended"] == "cheaper"
    assert verdict["choice"]["worth"] == pytest.approx({"larger": 6000 - 4500, "cheaper": 3000 - 45})


def test_an_unknown_running_cost_is_said_and_leaves_the_choice_to_value(project, aws):
    verdict = decided(project, aws, cheaper_wrong=10, value={key: VALUE[key] for key in VALUE.keys() - {"per_usd"}})

    assert verdict["recommended"] == "larger"
    assert "in AUD is unknown" in verdict["recommendation"]


def test_without_a_value_the_cheapest_is_recommended(project, aws):
    assert decided(project, aws, cheaper_wrong=10, value=None)["recommended"] == "cheaper"
