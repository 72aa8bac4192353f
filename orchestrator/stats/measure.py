"""A figure that can be held against a bar, whatever kind of metric it came from."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self

from orchestrator.records.caveats import Caveat
from orchestrator.records.readings import Reading
from orchestrator.stats.series import HIGH, LOW, Number, Series

SHOWN_ALPHA = 0.05

Bounds = Callable[[float, float], tuple[float, float]]
"""From alpha and the sample's growth factor to a lower and an upper bound."""


@dataclass(frozen=True, kw_only=True)
class Measure:
    """An estimate with its bounds.

    `low` and `high` are the estimate with unscored rows at either extreme. A point has no `bounds`.
    """

    low: Number
    high: Number
    series: Series
    bounds: Bounds | None = None
    caveat: Caveat | None = None

    @classmethod
    def mean(cls, series: Series) -> Self:
        return cls(low=series.mean(LOW), high=series.mean(HIGH), series=series, bounds=series.mean_bounds)

    @classmethod
    def p95(cls, series: Series) -> Self:
        return cls(
            low=series.percentile(LOW, 0.95),
            high=series.percentile(HIGH, 0.95),
            series=series,
            bounds=lambda alpha, growth: series.percentile_bounds(0.95, alpha, growth),
        )

    @classmethod
    def unknown(cls, series: Series, caveat: Caveat) -> Self:
        return cls(low=-math.inf, high=math.inf, series=series, caveat=caveat)

    @classmethod
    def least(cls, measures: Sequence[Self]) -> Self:
        """The lowest of several figures, with the lowest of their bounds."""

        def bounds(alpha: float, growth: float) -> tuple[float, float]:
            lower, upper = map(min, zip(*(measure.interval(alpha, growth) for measure in measures), strict=True))
            return float(lower), float(upper)

        lowest = min(measures, key=lambda measure: measure.low)
        return replace(lowest, high=min(measure.high for measure in measures), bounds=bounds)

    def linear(self, *, times: Number = 1, plus: Number = 0) -> Self:
        """`times * figure + plus`, with its bounds."""

        def moved(first: Number, second: Number) -> list[Number]:
            return sorted((times * first + plus, times * second + plus))

        def bounds(alpha: float, growth: float) -> tuple[float, float]:
            lower, upper = moved(*self.interval(alpha, growth))
            return float(lower), float(upper)

        low, high = moved(self.low, self.high)
        return replace(self, low=low, high=high, bounds=bounds if self.bounds else None)

    def at_most(self, ceiling: Number) -> Self:
        """The same figure, with no estimate or bound above what it can possibly be."""

        def bounds(alpha: float, growth: float) -> tuple[float, float]:
            lower, upper = self.interval(alpha, growth)
            return float(min(lower, ceiling)), float(min(upper, ceiling))

        return replace(self, low=min(self.low, ceiling), high=min(self.high, ceiling), bounds=bounds)

    def interval(self, alpha: float, growth: float = 1) -> tuple[Number, Number]:
        """The one-sided bounds, or for a point check the estimate itself."""
        return self.bounds(alpha, growth) if self.bounds else (self.low, self.high)

    def figures(self, *, higher_is_better: bool = True) -> dict[str, Any]:
        """The fields of a `Reading`, for the records that extend it."""
        worst, best = (self.low, self.high) if higher_is_better else (self.high, self.low)
        lower, upper = self.bounds(SHOWN_ALPHA, 1) if self.bounds else (math.inf, math.inf)
        series = self.series
        counted = self.bounds == series.mean_bounds
        return {
            "estimate": finite(worst),
            "best_case": finite(best),
            "lower": finite(lower),
            "upper": finite(upper),
            "rows": series.rows,
            "unscored": series.rows - sum(series.scored.values()),
            "hits": series.hits if counted else None,
        }

    def reading(self, *, higher_is_better: bool = True) -> Reading:
        return Reading(**self.figures(higher_is_better=higher_is_better))


def exact(number: float) -> Fraction:
    """A number as the user wrote it: 0.88 is 22/25, not the nearest binary fraction."""
    return Fraction(str(number))


def finite(number: Number) -> float | None:
    return float(number) if math.isfinite(number) else None
