"""How many rows each category gets: in proportion to traffic, or where they do most to settle the criterion."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Self

import numpy as np
lazy from scipy.special import bdtrc, log_ndtr, ndtri

from orchestrator.common.errors import InputError, suggestion
from orchestrator.common.text import canonical, counted
from orchestrator.config.config import Config
from orchestrator.decision.checks import LEAST_ROWS, turned
from orchestrator.planning.goals import (
    Goal,
    Sizes,
    efficient_sizes,
    failures_tolerated,
    goals_of,
    planned_alphas,
)
from orchestrator.records.rows import Stratum, traffic_shares
from orchestrator.stats.bounds import Array

Rates = Mapping[str, Mapping[str, float]]
"""A pilot's means, by metric and then by category. Whatever is absent is planned blind."""

_Target = tuple[float, float]
"""A goal's level, and the rate that it is planned on."""

BLIND = 0.5
"""Without a pilot, a rate is taken to lie this far along the way from its bar to perfect."""

PILOT_RANGE = (0.1, 0.9)
"""A pilot's rate is held within this part of that way: one at or under its bar, or perfect, would get no rows."""


def allocate(config: Config, strata: Sequence[Stratum], size: int, *, rates: Rates | None = None) -> dict[str, int]:
    """Rows by category, never more than it has. `size` is exact if proportional and otherwise a cap.

    `sample.top_up` then raises the categories that it names, on top of `size`.
    """
    if size == 0:
        return {stratum.category: 0 for stratum in strata}
    if config.settings.sample.allocation == "decisive":
        counts = _decisive(config, strata, size, rates or {})
    elif config.settings.sample.allocation == "waves":
        counts = _apportion(_halfway_to_equal(strata), strata, min(size, sum(s.available for s in strata)))
    elif size > (available := sum(stratum.available for stratum in strata)):
        raise InputError(
            f"{counted(size, 'row')} cannot be drawn: the history has only {available:,} to draw from. "
            "Lower `sample.size` or `sample.holdout`, or export more history."
        )
    else:
        counts = _apportion(traffic_shares(strata), strata, size)
    return counts | {s.category: max(counts[s.category], least) for s, least in _top_ups(config, strata)}


def _halfway_to_equal(strata: Sequence[Stratum]) -> dict[str, Fraction]:
    """Floors need rows in every category, and the whole needs them where the traffic is."""
    shares, judged = traffic_shares(strata), [stratum.category for stratum in strata if not stratum.exempt]
    room = sum(shares[category] for category in judged)
    return shares | {category: (shares[category] + Fraction(room) / len(judged)) / 2 for category in judged}


def _top_ups(config: Config, strata: Sequence[Stratum]) -> list[tuple[Stratum, int]]:
    by_name = {canonical(stratum.category): stratum for stratum in strata}
    found = []
    for name, least in config.settings.sample.top_up.items():
        if (stratum := by_name.get(canonical(name))) is None:
            hint = suggestion(name, [stratum.category for stratum in strata])
            where = config.document.point_at("sample", "top_up")
            raise InputError(f'{where} names "{name}", which is not a category. {hint}')
        found.append((stratum, min(least, stratum.available)))
    return found


def _apportion(weights: Mapping[str, Fraction], strata: Sequence[Stratum], size: int) -> dict[str, int]:
    """Largest remainder, ties to the first. What a category cannot supply is shared among the others."""
    counts = {stratum.category: stratum.available for stratum in strata}
    unfilled = dict(weights)
    while True:
        whole = sum(unfilled.values())
        quotas = {category: size * weight / whole for category, weight in unfilled.items()}
        if not (full := [category for category, quota in quotas.items() if quota >= counts[category]]):
            break
        for category in full:
            size -= counts[category]
            del unfilled[category]
    counts |= {category: math.floor(quota) for category, quota in quotas.items()}
    left = size - sum(counts[category] for category in quotas)
    for category in sorted(quotas, key=lambda c: counts[c] - quotas[c])[:left]:
        counts[category] += 1
    return counts


@dataclass(frozen=True, kw_only=True)
class _Ladder:
    """The sizes that a category may take, with the log of the chance that its floors clear at each."""

    sizes: Sizes
    scores: Array

    @classmethod
    def fixed(cls, rows: int) -> Self:
        return cls(sizes=np.array([rows]), scores=np.zeros(1))

    def within(self, available: int) -> Self:
        """A category that cannot reach the first rung gives all that it has."""
        kept = np.searchsorted(self.sizes, available, side="right")
        return replace(self, sizes=self.sizes[:kept], scores=self.scores[:kept]) if kept else self.fixed(available)


def _decisive(config: Config, strata: Sequence[Stratum], size: int, rates: Rates) -> dict[str, int]:
    shares = traffic_shares(strata)
    size = min(size, sum(stratum.available for stratum in strata))
    targets: dict[str | None, list[_Target]] = {}
    for goal in (goal for goal in goals_of(config, strata) if goal.in_doubt):
        scope = shares if goal.bar.category is None else {goal.bar.category: Fraction(1)}
        targets.setdefault(goal.bar.category, []).append((float(goal.level), _planning_rate(goal, rates, scope)))
    pooled = targets.pop(None, [])
    if not targets:
        return _with_least_rows(strata, size)
    alpha = planned_alphas(config, strata).go
    ladders = {
        s.category: _ladder(tuple(targets[s.category]), alpha, size).within(s.available)
        if s.category in targets
        else _Ladder.fixed(min(LEAST_ROWS, s.available))
        for s in strata
    }
    spare = size - sum(int(ladder.sizes[0]) for ladder in ladders.values())
    if spare < 0:
        # Some floor is out of reach whatever is done, so every category gets the same chance.
        return _apportion(dict.fromkeys(shares, Fraction(1)), strata, size)
    for category, rows in _apportion(shares, strata, size).items():
        # An exempt category matters only to the whole, which is best served by its share of the traffic.
        if category not in targets and (more := min(rows - int(ladders[category].sizes[0]), spare)) > 0:
            ladders[category] = _Ladder.fixed(int(ladders[category].sizes[0]) + more)
            spare -= more
    weights = np.array([float(share) for share in shares.values()])
    return dict(zip(shares, _climb(list(ladders.values()), weights, pooled, alpha, spare), strict=True))


def _with_least_rows(strata: Sequence[Stratum], size: int) -> dict[str, int]:
    """Without floors, proportional rows serve the whole best. Each category still needs enough to be judged."""
    counts = _apportion(traffic_shares(strata), strata, size)
    for stratum in strata:
        while counts[stratum.category] < min(LEAST_ROWS, stratum.available) and max(counts.values()) > LEAST_ROWS:
            counts[max(counts, key=counts.__getitem__)] -= 1
            counts[stratum.category] += 1
    return counts


def _planning_rate(goal: Goal, rates: Rates, shares: Mapping[str, Fraction]) -> float:
    """The share of good rows expected in the traffic that `shares` describes."""
    level, metric = float(goal.level), goal.bar.metric
    blind, least, most = (level + part * (1 - level) for part in (BLIND, *PILOT_RANGE))
    known = rates.get(metric.name, {}) if metric.kind == "mean" else {}
    rate = sum(float(w) * float(turned(metric, Fraction(known[c])) if c in known else blind) for c, w in shares.items())
    return min(max(rate, least), most)


@lru_cache(maxsize=16)
def _ladder(floors: tuple[_Target, ...], alpha: float, most: int) -> _Ladder:
    """The efficient sizes of the highest floor."""
    sizes = efficient_sizes(max(level for level, _ in floors), alpha, most)
    sizes = sizes[sizes >= LEAST_ROWS]
    scores = np.zeros(sizes.size)
    for level, rate in floors:
        scores += np.log1p(-bdtrc(failures_tolerated(level, alpha, most)[sizes], sizes, 1 - rate))
    return _Ladder(sizes=sizes, scores=scores)


def _climb(
    ladders: Sequence[_Ladder], weights: Array, pooled: Sequence[_Target], alpha: float, spare: int
) -> list[int]:
    """Takes the move of one or two rungs that gains most for each added row, until none fits in `spare`."""
    sizes = np.concatenate([ladder.sizes for ladder in ladders])
    scores = np.concatenate([ladder.scores for ladder in ladders])
    tops = np.cumsum([ladder.sizes.size for ladder in ladders])[:, None] - 1
    rungs = tops - [[ladder.sizes.size - 1] for ladder in ladders]
    squares = weights[:, None] ** 2
    while True:
        moves = np.minimum(rungs + np.array([1, 2]), tops)
        added = sizes[moves] - sizes[rungs]
        if not (fits := (added > 0) & (added <= spare)).any():
            return [int(rows) for rows in sizes[rungs[:, 0]]]
        parts = squares / np.maximum(sizes[rungs], 1)
        after = parts.sum() - parts + squares / np.maximum(sizes[moves], 1)
        gain = scores[moves] - scores[rungs]
        gain += _pooled_score(1 / after, pooled, alpha) - _pooled_score(1 / parts.sum(), pooled, alpha)
        # Once every check is all but certain the gains vanish, and what is left narrows the overall bounds.
        gain = gain if gain[fits].any() else parts.sum() - after
        category, step = np.unravel_index(np.where(fits, gain / np.maximum(added, 1), -np.inf).argmax(), moves.shape)
        spare -= added[category, step]
        rungs[category] = moves[category, step]


def _pooled_score(effective: Array, pooled: Sequence[_Target], alpha: float) -> Array:
    """The log of the chance that the overall bars clear, by the arcsine approximation at an effective size."""
    score = np.zeros_like(effective)
    for level, rate in pooled:
        gap = np.arcsin(np.sqrt(np.maximum(rate - 0.5 / effective, 0))) - math.asin(math.sqrt(level))
        score += log_ndtr(2 * np.sqrt(effective) * gap + ndtri(alpha))
    return score
