"""The change between two samples of different rows."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binomtest

from orchestrator.stats.series import Series
from orchestrator.stats.unpaired import at_one_mix, unpaired_change


def series(shares=None, **values):
    shares = shares or dict.fromkeys(values, Fraction(1, len(values)))
    return Series(shares=shares, groups={name: np.array([own, own], dtype=float) for name, own in values.items()})


def test_one_category_gives_newcombes_bounds_on_scipys_exact_intervals():
    now, before = (binomtest(hits, rows).proportion_ci(0.9) for hits, rows in ((56, 70), (48, 80)))
    change = unpaired_change(series(a=[1] * 56 + [0] * 14), series(a=[1] * 48 + [0] * 32))
    expected = 0.2 - np.hypot(0.8 - now.low, before.high - 0.6), 0.2 + np.hypot(now.high - 0.8, 0.6 - before.low)
    assert change.interval(0.05) == pytest.approx(expected)


def test_a_shift_in_the_traffic_or_a_new_category_is_no_change():
    before = series({"easy": Fraction(9, 10), "hard": Fraction(1, 10)}, easy=[1] * 9, hard=[0] * 9)
    now = series(easy=[1] * 5, hard=[0] * 5, new=[0] * 5)
    assert unpaired_change(*at_one_mix(now, before)).low == 0


def test_unscored_rows_of_either_run_widen_the_change():
    half_known = Series(shares={"a": Fraction(1)}, groups={"a": np.array([[1.0, 0], [1, 1]])})
    change = unpaired_change(half_known, half_known)
    assert change.low == -0.5
    assert change.high == 0.5


@pytest.mark.parametrize(
    ("rows", "before", "now"),
    [((20,), (0.95,), (0.8,)), ((300,), (0.5,), (0.5,)), ((200, 60, 15), (0.95, 0.85, 0.7), (0.9, 0.85, 0.5))],
)
def test_each_bound_is_wrong_at_most_one_time_in_twenty(rows, before, now):
    chance, trials = np.random.default_rng(1), 500
    shares = {str(place): Fraction(count, sum(rows)) for place, count in enumerate(rows)}

    def drawn(rates):
        return series(shares, **{c: chance.random(n) < rate for c, n, rate in zip(shares, rows, rates, strict=True)})

    truth = np.average(np.subtract(now, before), weights=rows)
    lower, upper = np.transpose([unpaired_change(drawn(now), drawn(before)).interval(0.05) for _ in range(trials)])
    print((lower > truth).mean(), (upper < truth).mean())
    assert (lower > truth).mean() <= 0.05
    assert (upper < truth).mean() <= 0.05
