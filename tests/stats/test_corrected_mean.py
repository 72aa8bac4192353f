"""A judge's scores, corrected by marks, in seeded simulations."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import beta

from orchestrator.stats.corrected_mean import corrected_mean
from orchestrator.stats.series import Series

ROWS, MARKS = 600, 100


def series(values, shares):
    edges = (np.cumsum(shares) * len(values)).round().astype(int)[:-1]
    groups = {str(n): np.array([part, part], dtype=float) for n, part in enumerate(np.split(values, edges))}
    return Series(shares={str(n): Fraction(str(share)) for n, share in enumerate(shares)}, groups=groups)


def trials(count, *, true, false_pass, false_fail, shares=(1,)):
    """Each trial's corrected measure, the judge's own mean, and how many of the marked rows are right."""
    random, drawn = np.random.default_rng(16), np.arange(ROWS) % (ROWS // MARKS) == 0
    for _ in range(count):
        right = random.random(ROWS) < true
        passed = random.random(ROWS) < np.where(right, 1 - false_fail, false_pass)
        measure = corrected_mean(*(series(values, shares) for values in (passed, right & drawn, drawn)))
        yield measure, passed.mean(), right[drawn].sum()


@pytest.mark.parametrize("shares", [(1,), (0.5, 0.3, 0.1, 0.1)])
def test_a_lenient_judge_seldom_gives_86_percent_a_go_against_88(shares):
    found = list(trials(500, true=0.86, false_pass=0.25, false_fail=0, shares=shares))

    lowers = np.array([measure.interval(0.05)[0] for measure, _, _ in found])

    assert np.mean([own >= 0.88 for _, own, _ in found]) > 0.8
    assert np.mean(lowers >= 0.88) <= 0.05
    assert np.mean(lowers > 0.86) <= 0.05


def test_a_good_judge_gives_a_tighter_bound_than_the_marks_alone():
    found = list(trials(200, true=0.86, false_pass=0.05, false_fail=0.01))

    corrected = np.mean([measure.interval(0.05)[0] for measure, _, _ in found])
    alone = np.mean([beta.ppf(0.05, right, MARKS - right + 1) for _, _, right in found])

    assert 0.86 - corrected < 0.75 * (0.86 - alone)


@pytest.mark.parametrize(("false_pass", "false_fail"), [(1, 0), (0.5, 0.5), (0, 0.3), (1, 1)])
def test_both_bounds_hold_however_bad_the_judge(false_pass, false_fail):
    bounds = [m.interval(0.05) for m, _, _ in trials(300, true=0.86, false_pass=false_pass, false_fail=false_fail)]

    assert np.mean([lower > 0.86 for lower, _ in bounds]) <= 0.06
    assert np.mean([upper < 0.86 for _, upper in bounds]) <= 0.06
