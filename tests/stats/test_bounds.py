"""The bounds against values worked out apart from this code, and against SciPy's exact intervals."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta

from orchestrator.stats.bounds import lower_bound, lower_reaches, upper_bound
from orchestrator.stats.measure import Measure
from orchestrator.stats.series import Series

SHARES = (45, 22, 14, 10, 9)
SIZES = (147, 68, 42, 35, 28)


def series(*groups, shares=(1,), top=1):
    return Series(
        shares={str(index): Fraction(share, sum(shares)) for index, share in enumerate(shares)},
        groups={str(index): np.array([group, group], dtype=float) for index, group in enumerate(groups)},
        top=top,
    )


def passes(hits, rows):
    return [1] * hits + [0] * (rows - hits)


def weighted(hits, sizes=SIZES):
    return series(*map(passes, hits, sizes, strict=False), shares=SHARES)


def near(expected):
    return pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("values", "lower", "upper"),
    [
        (series(passes(24, 28)), 0.702309, 0.949692),
        (series(passes(28, 28)), 0.898534, 1),
        (series(passes(0, 28)), 0, 0.101466),
        (series(passes(292, 320)), 0.882002, 0.937099),
        (series(passes(20, 28)), None, 0.849149),
        (series(passes(10, 320)), None, 0.052430),
        (series(passes(14, 14)), 0.807364, None),
        (series(passes(13, 13)), 0.794183, None),
        (weighted((140, 59, 37, 33, 24)), 0.883641, 0.938793),
        (weighted((139, 58, 36, 31, 20)), 0.852527, 0.914196),
        (weighted((4, 2, 1, 1, 2)), None, 0.052890),
        (weighted((64,) * 5, (64,) * 5), 0.979456, 1),
        (weighted((64, 60, 58, 57, 52), (64,) * 5), 0.916805, None),
        (series([1] * 12 + [0.75] * 5 + [0.5] * 2 + [0]), 0.682067, 0.923347),
        (series([0.9] * 30), 0.821905, None),
    ],
)
def test_a_mean_has_its_reference_bounds(values, lower, upper):
    reading = Measure.mean(values).reading()
    assert lower is None or reading.lower == near(lower)
    assert upper is None or reading.upper == near(upper)


def test_an_estimate_is_weighted_by_traffic_and_not_by_rows():
    assert Measure.mean(weighted((64, 60, 58, 57, 52), (64,) * 5)).reading().estimate == near(0.945313)


def test_halving_alpha_takes_the_worked_example_under_its_bar():
    assert weighted((140, 59, 37, 33, 24)).mean_bounds(0.025)[0] == near(0.877641)


@pytest.mark.parametrize(
    ("gained", "lost", "bounds"), [(36, 12, (0.036406, 0.112937)), (6, 16, (-0.058594, -0.003629))]
)
def test_a_paired_difference_has_its_reference_bounds(gained, lost, bounds):
    same = [1] * (320 - gained - lost)
    new, old = series([1] * gained + [0] * lost + same), series([0] * gained + [1] * lost + same)
    assert new.minus(old).mean_bounds(0.05) == near(bounds)


@pytest.mark.parametrize(("rows", "rank"), [(58, None), (59, 59), (320, 311), (1000, 962)])
def test_the_upper_bound_of_a_p95_is_the_row_of_the_binomial_rank(rows, rank):
    assert Measure.p95(series(range(1, rows + 1), top=math.inf)).reading().upper == rank


def test_a_p95_is_weighted_by_traffic():
    reading = Measure.p95(series(range(1, 101), range(101, 201), shares=(9, 1), top=math.inf)).reading()
    assert reading.estimate == 150
    assert reading.upper == 177


@given(st.integers(1, 2000), st.floats(0, 1), st.sampled_from([0.2, 0.05, 0.001]))
def test_one_pass_fail_category_gets_the_clopper_pearson_bounds(rows, share, alpha):
    hits = round(share * rows)
    lower = beta.ppf(alpha, hits, rows - hits + 1) if hits else 0
    upper = beta.ppf(1 - alpha, hits + 1, rows - hits) if hits < rows else 1
    assert series(passes(hits, rows)).mean_bounds(alpha) == near((lower, upper))


@given(st.lists(st.lists(st.sampled_from([0, 0.25, 0.5, 1]), min_size=1, max_size=30), min_size=5, max_size=5))
def test_bounds_hold_the_estimate_and_widen_as_alpha_falls(groups):
    values = series(*groups, shares=SHARES)
    (lowest, highest), (lower, upper) = values.mean_bounds(0.01), values.mean_bounds(0.05)
    assert 0 <= lowest <= lower <= values.mean(0) <= upper <= highest <= 1


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 3)), min_size=5, max_size=5), st.floats(0, 1))
def test_the_quick_test_of_a_level_agrees_with_the_bound(tallies, level):
    hits, misses = np.array(tallies, dtype=float).T
    sample = hits, hits, hits + misses, np.array(SHARES) / 100, 0.05
    bound = lower_bound(*sample)
    for tried in (level, bound - 1e-6, bound + 1e-6):
        assert lower_reaches(*sample, np.array(tried)) == (bound >= tried)


@pytest.mark.parametrize("strata", [1, 5, 60])
def test_the_quick_test_agrees_with_the_bound_on_many_samples_near_their_level(strata):
    chance = np.random.default_rng(0)
    counts, shares = chance.integers(1, 40, strata).astype(float), chance.dirichlet(np.ones(strata))
    hits = chance.binomial(counts.astype(int), chance.random((400, 1)), (400, strata)).astype(float)
    bounds = lower_bound(hits, hits, counts, shares, 0.05)
    levels = bounds + chance.normal(0, 0.01, 400)

    assert lower_reaches(hits, hits, counts, shares, 0.05, levels).tolist() == (bounds >= levels).tolist()


def test_many_samples_are_bounded_at_once_as_each_is_alone():
    hits = np.array([(140, 59, 37, 33, 24), (139, 58, 36, 31, 20)], dtype=float)
    design = np.array(SIZES, dtype=float), np.array(SHARES) / 100, 0.05
    assert lower_bound(hits, hits, *design) == near([0.883641, 0.852527])
    assert upper_bound(hits, hits, *design) == near([0.938793, 0.914196])
