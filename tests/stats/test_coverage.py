"""Seeded simulations: the bounds cover the truth, and the verdict errs no more often than it says."""

import math

import numpy as np
import pytest

from orchestrator.stats.bounds import lower_bound, row_worth, upper_bound
from orchestrator.stats.series import Series
from scripts import simulate
from tests.planning.designs import PROPORTIONAL_320, sample_of

WEIGHTS = np.array(simulate.SHARES) / 100
DRAWS = 4000
LEAST_COVERAGE = 0.94
"""95%, less three standard errors of so many draws."""


def coverage(values, chances, counts):
    """How often each bound holds, where `chances` gives every category's chance of each of `values`."""
    values, counts = np.array(values), np.array(counts)
    drawn = np.random.default_rng(0).multinomial(counts, chances, size=(DRAWS, len(counts)))
    sample = drawn @ values, drawn @ values**2, counts.astype(float), WEIGHTS, 0.05
    truth = WEIGHTS @ (np.array(chances) @ values)
    return (lower_bound(*sample) <= truth).mean(), (upper_bound(*sample) >= truth).mean()


@pytest.mark.parametrize("counts", [PROPORTIONAL_320, (69, 69, 69, 63, 50), (14,) * 5])
@pytest.mark.parametrize("rates", [(0.88,) * 5, (0.99,) * 5, (1, 1, 1, 1, 0.7), (0.97, 1, 1, 1, 1), (0.5,) * 5])
def test_bounds_on_a_weighted_rate_cover_it(counts, rates):
    assert min(coverage([0, 1], [(1 - rate, rate) for rate in rates], counts)) >= LEAST_COVERAGE


@pytest.mark.parametrize("counts", [PROPORTIONAL_320, (14,) * 5])
@pytest.mark.parametrize(
    ("values", "chances"),
    [([0, 0.5, 1], (0.05, 0.15, 0.8)), ([0, 0.9], (0.02, 0.98)), ([0, 0.5, 1], (0.02, 0.94, 0.04))],
    ids=["half marks", "rare disasters", "paired difference"],
)
def test_bounds_on_a_weighted_score_cover_it(counts, values, chances):
    assert min(coverage(values, [chances] * 5, counts)) >= LEAST_COVERAGE


def test_bounds_on_a_p95_cover_it():
    sample, random, true_p95 = sample_of((64,) * 5), np.random.default_rng(0), -math.log(0.05)
    times = [{row.id: random.exponential() for row in sample.rows} for _ in range(200)]
    lower, upper = np.transpose([Series.of(sample, t, top=math.inf).percentile_bounds(0.95, 0.05) for t in times])
    assert min((lower <= true_p95).mean(), (upper >= true_p95).mean()) >= LEAST_COVERAGE


@pytest.mark.parametrize("world", simulate.NO_GO, ids=lambda world: world.name)
def test_confidence_gives_at_most_one_false_go_in_twenty(world):
    assert simulate.simulate(world, 1000, "confidence", 64).measured.go <= 0.05


def test_floors_catch_a_weak_category_that_a_pooled_average_hides():
    result = simulate.simulate(simulate.NO_GO[3], 320, "estimate", 128)
    assert result.pooled > 0.95
    assert result.measured.go == pytest.approx(0.23, abs=0.04)
    assert result.gap <= 0.04


def test_decisive_reaches_a_power_that_twice_the_proportional_rows_do_not():
    world = simulate.SMALL_IS_WEAKEST[3]
    decisive = simulate.simulate(world, 640, "confidence", 64, "decisive")
    proportional = simulate.simulate(world, 1280, "confidence", 64)
    assert decisive.measured.go >= 0.8 > proportional.measured.go
    assert max(decisive.gap, proportional.gap) <= 0.06


def test_the_plan_predicts_verdicts_on_latency_and_money_too():
    assert simulate.simulate(simulate.WHOLE_CRITERION[3], 320, "estimate", 128).gap <= 0.08


def test_a_side_with_half_of_the_texts_is_covered_only_when_repeats_are_allowed_for():
    """100 equally common texts, of which the model gets 88% right; 1,000 rows come from a random half of them."""
    random = np.random.default_rng(0)
    right, ours = random.random((3000, 100)) < 0.88, random.random((3000, 100)) < 0.5
    hits = random.binomial(1000, (right & ours).sum(axis=1) / ours.sum(axis=1)).astype(float)[:, None]

    def coverage(repeats):
        worth = row_worth(rows := np.array([1000.0]), np.array([repeats]))
        return (lower_bound(hits * worth, hits * worth, rows * worth, np.ones(1), 0.05) <= right.mean(axis=1)).mean()

    assert coverage(0) < 0.75
    assert coverage(1 / 100) >= 0.94
