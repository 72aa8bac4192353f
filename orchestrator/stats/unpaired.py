"""The change in a mean between two samples of different rows, by Newcombe's square-and-add of their own bounds."""

import math
from dataclasses import replace

from orchestrator.stats.measure import Measure
from orchestrator.stats.series import HIGH, LOW, Series


def at_one_mix(now: Series, before: Series) -> tuple[Series, Series]:
    """Both on the categories that both have rows of, at today's shares: a shift in the traffic is then no change."""
    shared = [c for c, group in now.groups.items() if group.size and c in before.groups and before.groups[c].size]
    whole = sum(now.shares[category] for category in shared)
    shares = {category: now.shares[category] / whole for category in shared}
    first, second = (replace(each, shares=shares, groups={c: each.groups[c] for c in shared}) for each in (now, before))
    return first, second


def unpaired_change(now: Series, before: Series) -> Measure:
    """`now` minus `before`. Each bound takes the unscored rows of both at whichever extreme widens it."""
    now_low, now_high, before_low, before_high = (each.mean(side) for each in (now, before) for side in (LOW, HIGH))
    low, high = now_low - before_high, now_high - before_low

    def bounds(alpha: float, growth: float) -> tuple[float, float]:
        (now_lower, now_upper), (lower, upper) = now.mean_bounds(alpha, growth), before.mean_bounds(alpha, growth)
        return (
            low - math.hypot(now_low - now_lower, upper - before_high),
            high + math.hypot(now_upper - now_high, before_low - lower),
        )

    return Measure(low=low, high=high, series=now, bounds=bounds)
