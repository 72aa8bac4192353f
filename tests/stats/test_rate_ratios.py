"""The bounds on a ratio of rates, against SciPy and against pilots that are checked every week."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.stats.contingency import relative_risk

from orchestrator.config.pilot_designs import PilotDesign
from orchestrator.decision.pilot_outcome import condition_result, look_alpha, pilot_need
from orchestrator.records.results.pilots import Arms, Tally
from orchestrator.stats.rate_ratios import lower_ratio, upper_ratio

COUNTS = [(49, 2400, 191, 5200), (0, 300, 12, 280), (5, 9, 8, 8), (3, 40, 90_000, 1_000_000), (900, 20_000, 7, 60)]
DESIGN = PilotDesign(
    outcome="second_trip",
    falls_by=0,
    expected_fall=0.4,
    rate_today=22 / 600,
    cases_per_week=200,
    comparison_weeks=26,
    alpha=0.05,
)
DESIGNS = [DESIGN, replace(DESIGN, comparison_weeks=None), replace(DESIGN, rate_today=0.4, cases_per_week=30)]


@pytest.mark.parametrize(("x", "n", "y", "m"), COUNTS)
def test_the_bound_reaches_one_at_the_p_value_of_fishers_exact_test(x, n, y, m):
    p_value = stats.fisher_exact([[x, n - x], [y, m - y]], alternative="less").pvalue
    assert upper_ratio((x, n), (y, m), p_value) == pytest.approx(1, abs=2e-3)


def test_with_many_cases_the_bounds_are_those_of_scipys_relative_risk():
    expected = relative_risk(3000, 100_000, 8000, 200_000).confidence_interval(0.9)
    assert lower_ratio((3000, 100_000), (8000, 200_000), 0.05) == pytest.approx(expected.low, rel=1e-3)
    assert upper_ratio((3000, 100_000), (8000, 200_000), 0.05) == pytest.approx(expected.high, rel=1e-3)


def test_against_a_comparison_that_is_all_events_the_bound_is_clopper_pearsons():
    expected = stats.binomtest(7, 50, alternative="less").proportion_ci(0.95).high
    assert upper_ratio((7, 50), (10**7, 10**7), 0.05) == pytest.approx(expected, rel=1e-5)


def test_nothing_can_be_shown_to_fall_from_no_events():
    assert upper_ratio((0, 5000), (0, 5000), 0.05) == math.inf
    assert lower_ratio((0, 5000), (9, 5000), 0.05) == 0


def weekly_pilots(design, fall, weeks, pilots):
    """Each week's counts so far, and Fisher's p-value, with a pilot in each row."""
    random, rate, weekly = np.random.default_rng(7), design.rate_today, int(design.cases_per_week)
    n = weekly * np.arange(1, weeks + 1)
    x = random.binomial(weekly, rate * (1 - fall), (pilots, weeks)).cumsum(axis=1)
    if design.comparison_weeks:
        m = np.full(weeks, weekly * design.comparison_weeks)
        y = random.binomial(m[0], rate, (pilots, 1)).repeat(weeks, axis=1)
    else:
        m, y = n, random.binomial(weekly, rate, (pilots, weeks)).cumsum(axis=1)
    p_values = fisher(x, n, y, m)
    return x, n, y, m, p_values, p_values < [look_alpha(design, *sizes) for sizes in zip(n, m, strict=True)]


def fisher(x, n, y, m):
    """SciPy's, which is slow, is asked only where a normal score says that the pilot is ahead at all."""
    n, m = np.broadcast_to(n, x.shape), np.broadcast_to(m, x.shape)
    rate = (x + y) / (n + m)
    ahead = y / m - x / n > np.sqrt(rate * (1 - rate) * (1 / n + 1 / m))
    p_values = np.ones(x.shape)
    p_values[ahead] = stats.hypergeom.cdf(x[ahead], (n + m)[ahead], (x + y)[ahead], n[ahead])
    return p_values


@pytest.mark.parametrize("design", DESIGNS)
def test_checking_every_week_for_two_years_does_not_inflate_a_false_met(design):
    *_, p_values, met = weekly_pilots(design, 0, 104, 1500)
    assert met.any(axis=1).mean() < 0.05
    assert (p_values < 0.05).any(axis=1).mean() > 0.12  # As one test at each week would have it.


@pytest.mark.parametrize("design", DESIGNS)
def test_the_planned_weeks_show_the_expected_fall_about_four_times_in_five(design):
    *_, met = weekly_pilots(design, design.expected_fall, pilot_need(design).weeks, 1000)
    assert 0.76 < met.any(axis=1).mean() < 0.95


def test_the_simulated_pilots_are_decided_as_real_ones_are():
    x, n, y, m, _, met = weekly_pilots(DESIGN, 0.35, 12, 16)
    arms = [
        Arms(pilot=Tally(cases=n[-1], events=ours), comparison=Tally(cases=m[-1], events=theirs))
        for ours, theirs in zip(x[:, -1], y[:, -1], strict=True)
    ]
    assert [condition_result(DESIGN, each).state == "met" for each in arms] == met[:, -1].tolist()
    assert 0 < met[:, -1].sum() < 16
