"""The exact test on flipped rows, against counting and against scipy."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from orchestrator.stats.flips import chance_of_catching, chance_of_loss, smallest_drop


@pytest.mark.parametrize(("gained", "lost"), [(0, 1), (0, 7), (6, 16), (16, 6), (36, 12), (4900, 5100)])
def test_flips_of_one_size_give_the_sign_test(gained, lost):
    gains = np.array([0.003] * gained + [-0.003] * lost + [0] * 50)
    assert chance_of_loss(gains) == pytest.approx(binom.cdf(gained, gained + lost, 0.5), abs=1e-10)


def test_identical_answers_show_no_loss():
    assert chance_of_loss(np.zeros(40)) == 1


@given(st.lists(st.integers(-64, 64), max_size=8))
def test_flips_of_many_sizes_give_the_share_of_all_ways_that_they_could_have_gone(others):
    gains = np.array([-64, *others])
    totals = np.array(list(itertools.product((1, -1), repeat=len(gains)))) @ gains
    assert chance_of_loss(gains / 1000) == pytest.approx((totals <= gains.sum()).mean(), abs=1e-10)


@pytest.mark.parametrize(("rows", "drop"), [(28, 0.3), (93, 0.1), (600, 0.03)])
def test_the_stated_power_is_how_often_the_sign_test_catches_a_drop(rows, drop):
    gained, lost, _ = np.random.default_rng(1).multinomial(rows, [0.03, 0.03 + drop, 0.94 - drop], 40_000).T
    caught = (binom.cdf(gained, gained + lost, 0.5) <= 0.01).mean()
    assert chance_of_catching(drop, rows=rows, noise=0.03, alpha=0.01) == pytest.approx(caught, abs=0.01)


def test_four_rows_can_show_no_drop_at_all():
    assert smallest_drop(rows=4, noise=0.03, alpha=0.05, power=0.8) is None
