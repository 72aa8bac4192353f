"""Bounds on the ratio of two rates, which hold however often the counts are looked at as they grow.

At one look the bound is the melded one: a quantile of the ratio of the two
Clopper-Pearson betas. It excludes 1 just where Fisher's exact test does.

Over many looks, the evidence on the log of the ratio is close to a Brownian motion in the information gathered.
That ever crosses the line a + bt with chance exp(-2ab), so each look takes its level from such a line.
"""

import math

import numpy as np
lazy from scipy.optimize import brentq
lazy from scipy.special import betainc, betaincinv, ndtr

LEAST_ALPHA = 1e-10
"""Tails thinner than this are not integrated, and give no bound."""

_NORMAL_SCORES = np.linspace(-8, 8, 4001)
_WIDEST_LOG = 60


def upper_ratio(ours: tuple[int, int], theirs: tuple[int, int], alpha: float) -> float:
    """The one-sided upper bound on our rate over theirs. Each is (events, cases)."""
    (events, cases), (their_events, their_cases) = ours, theirs
    if not their_events or alpha < LEAST_ALPHA:
        return math.inf
    their_rates = betaincinv(their_events, their_cases - their_events + 1, ndtr(_NORMAL_SCORES))
    weights = np.exp(-(_NORMAL_SCORES**2) / 2)

    def excess(log_ratio: float) -> float:
        limits = np.minimum(math.exp(log_ratio) * their_rates, 1)
        above = limits < 1 if events == cases else betainc(cases - events, events + 1, 1 - limits)
        return float(np.average(above, weights=weights)) - alpha

    return math.exp(brentq(excess, -_WIDEST_LOG, _WIDEST_LOG, xtol=1e-8))


def lower_ratio(ours: tuple[int, int], theirs: tuple[int, int], alpha: float) -> float:
    return 1 / upper_ratio(theirs, ours, alpha)


def best_score(alpha: float) -> float:
    """The normal score that the line asks for where it is most lenient: at the planned information."""
    return math.sqrt(-2 * math.log(alpha))


def alpha_at(progress: float, alpha: float) -> float:
    """The level of a look at that share of the planned information. All looks together err at most `alpha`."""
    return float(ndtr(-best_score(alpha) * (1 + progress) / (2 * math.sqrt(progress))))
