"""One metric over the rows of a sample, weighted back to traffic.

Every row holds the lowest and the highest value that it could have. They are equal for a scored row, and
span the metric's range for an unscored one, so no row ever leaves a denominator.
"""

import bisect
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from fractions import Fraction
from functools import cached_property
from itertools import repeat
from typing import Self

import numpy as np
from numpy.typing import NDArray

from orchestrator.records.rows import Sample
from orchestrator.stats.bounds import Array, lower_bound, row_worth, upper_bound
from orchestrator.stats.clusters import Labels, design_effects

LOW, HIGH = 0, 1
Number = Fraction | float


@dataclass(frozen=True, kw_only=True)
class Series:
    """One metric's values for every row.

    `groups` holds, for each category, an array of two lines: its rows' lowest and highest values.

    `clusters` numbers the same rows as `Sample.clusters` does. It is empty where all rows are independent.
    `days` has their dates as ordinals, with 0 for none.
    """

    shares: Mapping[str, Fraction]
    groups: Mapping[str, Array]
    repeats: Mapping[str, float] = field(default_factory=dict)
    clusters: Mapping[str, Labels] = field(default_factory=dict)
    days: Mapping[str, Labels] = field(default_factory=dict)
    bottom: float = 0
    top: float = 1

    @classmethod
    def of(
        cls,
        sample: Sample,
        values: Mapping[str, float],
        *,
        top: float = 1,
        scope: Collection[str] | None = None,
    ) -> Self:
        """`values` by row id. Rows outside `scope` were never asked about; other absent rows are unscored."""
        groups, clusters, days = {}, {}, {}
        for category, rows in sample.columns.items():
            asked = slice(None) if scope is None else np.array([row in scope for row in rows.ids], dtype=bool)
            known = np.fromiter(map(values.get, rows.ids, repeat(math.nan)), float, len(rows.ids))[asked]
            unscored = np.isnan(known)
            groups[category] = np.array([np.where(unscored, 0, known), np.where(unscored, top, known)])
            days[category] = np.asarray(rows.days)[asked]
            if sample.clusters:
                clusters[category] = np.asarray(rows.clusters).reshape(-1, 2)[asked].T
        repeats = {stratum.category: stratum.repeats for stratum in sample.strata}
        return cls(shares=sample.shares, groups=groups, repeats=repeats, clusters=clusters, days=days, top=top)

    @classmethod
    def unweighted(cls, values: Sequence[float]) -> Self:
        """Independent rows, all scored, in one category."""
        return cls(shares={"": Fraction(1)}, groups={"": np.array([values, values], dtype=float)})

    def only(self, category: str | None) -> Self:
        """One category as if it were all the traffic; None for the whole."""
        if category is None:
            return self
        return replace(self, shares={category: Fraction(1)}, groups={category: self.groups[category]})

    def where(self, condition: Series) -> Self:
        """The rows on which `condition` is certainly 1, each category weighted by its traffic of such rows."""
        return self._keeping({category: group[LOW] == 1 for category, group in condition.groups.items()})

    def where_scored(self) -> Self:
        """The rows with a known value, each category weighted by its traffic of such rows."""
        return self._keeping({category: group[LOW] == group[HIGH] for category, group in self.groups.items()})

    def between(self, first: date, last: date) -> Self:
        """The rows of those days, each category weighted by its traffic in them."""
        start, end = first.toordinal(), last.toordinal()
        return self._keeping({c: (start <= self.days[c]) & (self.days[c] <= end) for c in self.groups})

    def _keeping(self, keep: Mapping[str, NDArray[np.bool_]]) -> Self:
        weights = {
            category: self.shares[category] * Fraction(int(kept.sum()), kept.size)
            for category, kept in keep.items()
            if kept.any()
        }
        whole = sum(weights.values())
        return replace(
            self,
            shares={category: weight / whole for category, weight in weights.items()},
            groups={category: self.groups[category][:, keep[category]] for category in weights},
            clusters={c: labels[:, keep[c]] for c, labels in self.clusters.items() if c in weights},
            days={c: days[keep[c]] for c, days in self.days.items() if c in weights},
        )

    def minus(self, other: Series) -> Self:
        """The row-by-row difference from a series over the same rows."""
        groups = {category: group - other.groups[category][::-1] for category, group in self.groups.items()}
        return replace(self, groups=groups, bottom=self.bottom - other.top, top=self.top - other.bottom)

    def extremes(self) -> list[Self]:
        """The two series that result when every unscored row turns out lowest, and highest."""
        return [replace(self, groups={c: g[[side, side]] for c, g in self.groups.items()}) for side in (LOW, HIGH)]

    @cached_property
    def rows(self) -> int:
        return sum(group.shape[1] for group in self.groups.values())

    @cached_property
    def scored(self) -> dict[str, int]:
        """How many rows of each category have a known value."""
        return {category: int((group[LOW] == group[HIGH]).sum()) for category, group in self.groups.items()}

    @property
    def hits(self) -> int | None:
        """The rows that scored 1, if this is a pass/fail series."""
        lows = np.concatenate([[], *(group[LOW] for group in self.groups.values())])
        pass_fail = (self.bottom, self.top) == (0, 1) and ((lows == 0) | (lows == 1)).all()
        return int(lows.sum()) if pass_fail else None

    def mean(self, side: int) -> Number:
        """The weighted mean, as an exact fraction, with unscored rows at their lowest or highest."""
        total = Fraction(0)
        for category, group in self.groups.items():
            values = group[side].tolist() or [(self.bottom, self.top)[side]]
            if math.isinf(summed := math.fsum(values)):
                return summed
            total += self.shares[category] * Fraction(summed).limit_denominator(10**9) / len(values)
        return total

    def mean_bounds(self, alpha: float, growth: float = 1) -> tuple[float, float]:
        """One-sided bounds on the mean; with `growth`, those of a sample that much larger and just like it."""
        span = self.top - self.bottom
        bounds = []
        for side, bound in ((LOW, lower_bound), (HIGH, upper_bound)):
            worth = self._worth([group[side] for group in self._scaled], alpha, growth)
            sums, squares = self._moments[:, side] * worth
            bounds.append(self.bottom + span * float(bound(sums, squares, self._counts * worth, self._weights, alpha)))
        return bounds[LOW], bounds[HIGH]

    def percentile(self, side: int, level: float) -> float:
        """The smallest value at or under which `level` of the traffic lies."""
        groups = [g[side] if g.size else np.array([(self.bottom, self.top)[side]]) for g in self.groups.values()]
        values = np.concatenate(groups)
        weights = np.concatenate([np.full(g.size, w / g.size) for g, w in zip(groups, self._weights, strict=True)])
        order = np.argsort(values, kind="stable")
        return float(values[order][np.searchsorted(np.cumsum(weights[order]), level - 1e-9)])

    def percentile_bounds(self, level: float, alpha: float, growth: float = 1) -> tuple[float, float]:
        """Bounds on a percentile, from those on the share of rows at or under each observed value."""
        return self._first_reaching(LOW, level, alpha, growth), self._first_reaching(HIGH, level, alpha, growth)

    def _first_reaching(self, side: int, level: float, alpha: float, growth: float) -> float:
        ordered = [np.sort(group[side]) for group in self.groups.values()]
        observed = np.unique(np.concatenate(ordered)).tolist()
        bound, estimate = upper_bound if side == LOW else lower_bound, self.percentile(side, level)
        worth = self._worth([1.0 * (group[side] <= estimate) for group in self.groups.values()], alpha, growth)

        def share_under(value: float) -> float:
            under = worth * np.array([np.searchsorted(group, value, side="right") for group in ordered])
            return float(bound(under, under, self._counts * worth, self._weights, alpha))

        first = bisect.bisect_left(observed, level, key=share_under)
        return float(observed[first]) if first < len(observed) else (self.bottom, math.inf)[side]

    def _worth(self, values: list[Array], alpha: float, growth: float) -> Array:
        """What a row of each category counts for. In a larger sample, each cluster is larger too."""
        repeats = np.array([self.repeats.get(category, 0) for category in self.groups])
        worth = row_worth(self._counts * growth, repeats)
        if self.clusters and self.rows:
            effects = design_effects(values, [self.clusters[c] for c in self.groups], self._weights, alpha)
            worth = np.minimum(worth, 1 / (1 + (effects - 1) * growth))
        return growth * worth

    @cached_property
    def _weights(self) -> Array:
        return np.array([float(self.shares[category]) for category in self.groups])

    @cached_property
    def _counts(self) -> Array:
        return np.array([group.shape[1] for group in self.groups.values()], dtype=float)

    @cached_property
    def _scaled(self) -> list[Array]:
        return [(group - self.bottom) / (self.top - self.bottom) for group in self.groups.values()]

    @cached_property
    def _moments(self) -> Array:
        """Sums and sums of squares of the values scaled to 0-1, by side and then by category."""
        return np.array([np.transpose([(group**power).sum(axis=1) for group in self._scaled]) for power in (1, 2)])
