"""Seeded simulations: bounds hold where rows come in groups, or as near-duplicates."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import beta

from orchestrator.planning.goals import Trait
from orchestrator.planning.simulation import Simulation
from orchestrator.stats.series import Series
from tests.planning.designs import PROPORTIONAL_320, config_of, sample_of, strata_of

SAMPLE = sample_of(PROPORTIONAL_320)
EDGES = np.cumsum(PROPORTIONAL_320)[:-1]


def grouped_bounds(groups, correlation, rate, *, uneven=False, trials=600):
    """Each trial meets new groups, whose own rates vary about `rate`. Gives the bounds with groups, and without."""
    random, spread = np.random.default_rng(0), 1 / correlation - 1
    sizes = 1 / np.arange(1, groups + 1) if uneven else np.ones(groups)
    for _ in range(trials):
        group = random.choice(groups, 320, p=sizes / sizes.sum())
        right = 1.0 * (random.random(320) < random.beta(rate * spread, (1 - rate) * spread, groups)[group])
        values, labels = (
            dict(zip(SAMPLE.shares, np.split(np.array(lines), EDGES, axis=1), strict=True))
            for lines in ([right, right], [np.arange(320), group])
        )
        series = Series(shares=SAMPLE.shares, groups=values)
        yield replace(series, clusters=labels).mean_bounds(0.05), series


def with_rows(change):
    return replace(SAMPLE, rows=tuple(replace(row, **change(n)) for n, row in enumerate(SAMPLE.rows)))


@pytest.mark.parametrize("groups", [20, 40])
@pytest.mark.parametrize(("correlation", "rate", "uneven"), [(0.1, 0.88, False), (0.3, 0.95, True)])
def test_the_grouped_bounds_hold(groups, correlation, rate, uneven):
    lower, upper = np.transpose([bounds for bounds, _ in grouped_bounds(groups, correlation, rate, uneven=uneven)])
    assert (lower <= rate).mean() >= 0.93
    assert (upper >= rate).mean() >= 0.93


@pytest.mark.parametrize(("groups", "correlation"), [(20, 0.9), (40, 0.9), (40, 0.5)])
def test_they_hold_where_failures_happen_to_spare_the_large_groups(groups, correlation):
    assert np.mean([lower <= 0.88 for (lower, _), _ in grouped_bounds(groups, correlation, 0.88, uneven=True)]) >= 0.93


def test_a_bound_that_ignores_the_groups_does_not():
    assert (
        np.mean([plain.mean_bounds(0.05)[0] <= 0.88 for _, plain in grouped_bounds(20, 0.1, 0.88, trials=400)]) < 0.92
    )


def test_a_good_candidate_still_clears_the_bar_with_twenty_groups():
    assert np.mean([lower >= 0.88 for (lower, _), _ in grouped_bounds(20, 0.02, 0.97, trials=200)]) >= 0.8


def test_forty_texts_drawn_eight_times_each_count_as_forty_rows():
    one = sample_of((320,), strata_of({"all": 1}))
    rows = tuple(replace(row, text=f"Alarm on pump {n % 40} at 10:{n // 40:02}") for n, row in enumerate(one.rows))
    series = Series.of(replace(one, rows=rows), {row.id: float(n % 40 > 1) for n, row in enumerate(rows)})
    assert series.mean_bounds(0.05)[0] == pytest.approx(beta.ppf(0.05, 38, 3))


def test_the_plan_foresees_what_groups_cost():
    config, truth = config_of({"metric": "match", "at_least": 0.88}), {Trait("match"): (0.97,) * 5}
    planned = Simulation.of(config, with_rows(lambda n: {"group": f"site {n % 40}"})).chances(truth, "confidence").go
    met = np.mean([lower >= 0.88 for (lower, _), _ in grouped_bounds(40, 0.5, 0.97, trials=200)])
    assert planned < Simulation.of(config, SAMPLE).chances(truth, "confidence").go
    assert planned == pytest.approx(met, abs=0.25)


def test_groups_of_one_row_change_nothing():
    values = {row.id: float(n % 9 > 0) for n, row in enumerate(SAMPLE.rows)}
    alone = with_rows(lambda n: {"group": f"site {n}" if n % 2 else None})
    assert Series.of(alone, values).mean_bounds(0.05) == Series.of(SAMPLE, values).mean_bounds(0.05)


def test_groups_are_allowed_for_in_a_category_a_scope_a_difference_and_a_percentile():
    grouped = with_rows(lambda n: {"group": f"site {n % 20}"})
    values = {row.id: float(n % 20 > 0) for n, row in enumerate(SAMPLE.rows)}
    times = {row.id: n / 320 + 5 * (n % 40 == 0) for n, row in enumerate(SAMPLE.rows)}
    everywhere, first = dict.fromkeys(values, 1.0), next(iter(SAMPLE.shares))

    def lower_bounds(sample):
        series, perfect = Series.of(sample, values), Series.of(sample, everywhere)
        scoped = Series.of(sample, values, scope=list(values)[::3])
        means = (series.only(first), scoped, series.minus(perfect), series.where(perfect))
        slowest = Series.of(sample, times, top=math.inf).percentile_bounds(0.95, 0.05)[1]
        return np.array([*(each.mean_bounds(0.05)[0] for each in means), -slowest])

    assert (lower_bounds(grouped) < lower_bounds(SAMPLE)).all()
