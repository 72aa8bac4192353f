"""How many rows each category gets: in proportion to traffic, or where they do most to settle the criterion."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

import numpy as np

from orchestrator.common.errors import InputError, suggestion
from orchestrator.common.text import canonical, counted
from orchestrator.config.config import Config
from orchestrator.decision.checks import LEAST_ROWS, turned
from orchestrator.planning.climb import Climb, Ladder, Target, ladder_of
from orchestrator.planning.goals import Goal, goals_of, planned_alphas
from orchestrator.records.rows import Stratum, traffic_shares

Rates = Mapping[str, Mapping[str, float]]
"""A pilot's means, by metric and then by category. Whatever is absent is planned blind."""

BLIND = 0.5
"""Without a pilot, a rate is taken to lie this far along the way from its bar to perfect."""

PILOT_RANGE = (0.1, 0.9)
"""A pilot's rate is held within this part of that way: one at or under its bar, or perfect, would get no rows."""


def allocate(config: Config, strata: Sequence[Stratum], size: int, *, rates: Rates | None = None) -> dict[str, int]:
    return Allocator(config=config, strata=strata, most=size, rates=rates).rows(size)


@dataclass(frozen=True, kw_only=True)
class Allocator:
    """Allocates any size up to `most`. What the sizes have in common is worked out once."""

    config: Config
    strata: Sequence[Stratum]
    most: int
    rates: Rates | None = None
    _climbs: dict[tuple[int, ...], Climb] = field(default_factory=dict, init=False)

    def rows(self, size: int) -> dict[str, int]:
        """By category, never more than it has. `size` is exact if proportional and otherwise a cap.

        `sample.top_up` then raises the categories that it names, on top of `size`.
        """
        config, strata = self.config, self.strata
        available = sum(stratum.available for stratum in strata)
        if size == 0:
            return {stratum.category: 0 for stratum in strata}
        if config.settings.sample.allocation == "decisive":
            counts = self._decisive(min(size, available))
        elif config.settings.sample.allocation == "waves":
            counts = _apportion(_halfway_to_equal(strata), strata, min(size, available))
        elif size > available:
            raise InputError(
                f"{counted(size, 'row')} cannot be drawn: the history has only {available:,} to draw from. "
                "Lower `sample.size` or `sample.holdout`, or export more history."
            )
        else:
            counts = _apportion(self._shares, strata, size)
        return counts | {s.category: max(counts[s.category], least) for s, least in _top_ups(config, strata)}

    def _decisive(self, size: int) -> dict[str, int]:
        shares, strata, targets = self._shares, self.strata, self._targets
        if targets.keys() <= {None}:
            return _with_least_rows(strata, size)
        ladders = dict(self._ladders)
        spare = size - sum(int(ladder.sizes[0]) for ladder in ladders.values())
        if spare < 0:
            # Some floor is out of reach whatever is done, so every category gets the same chance.
            return _apportion(dict.fromkeys(shares, Fraction(1)), strata, size)
        for category, rows in _apportion(shares, strata, size).items():
            # An exempt category matters only to the whole, which is best served by its share of the traffic.
            if category not in targets and (more := min(rows - int(ladders[category].sizes[0]), spare)) > 0:
                ladders[category] = Ladder.fixed(int(ladders[category].sizes[0]) + more)
                spare -= more
        weights = np.array([float(share) for share in shares.values()])
        climb = Climb(ladders=list(ladders.values()), weights=weights, pooled=targets.get(None, []), alpha=self._alpha)
        start = tuple(int(ladder.sizes[0]) for ladder in ladders.values())
        return dict(zip(shares, self._climbs.setdefault(start, climb).sizes(spare), strict=True))

    @cached_property
    def _shares(self) -> dict[str, Fraction]:
        return traffic_shares(self.strata)

    @cached_property
    def _alpha(self) -> float:
        return planned_alphas(self.config, self.strata).go

    @cached_property
    def _targets(self) -> dict[str | None, list[Target]]:
        """By category, and None for the whole."""
        targets: dict[str | None, list[Target]] = {}
        for goal in (goal for goal in goals_of(self.config, self.strata) if goal.in_doubt):
            scope = self._shares if goal.bar.category is None else {goal.bar.category: Fraction(1)}
            rate = _planning_rate(goal, self.rates or {}, scope)
            targets.setdefault(goal.bar.category, []).append((float(goal.level), rate))
        return targets

    @cached_property
    def _ladders(self) -> dict[str, Ladder]:
        most = min(self.most, sum(stratum.available for stratum in self.strata))
        return {
            s.category: ladder_of(tuple(self._targets[s.category]), self._alpha, most).within(s.available)
            if s.category in self._targets
            else Ladder.fixed(min(LEAST_ROWS, s.available))
            for s in self.strata
        }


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
