"""Figures as positions, for the forms that draw them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

from orchestrator.records.readings import Reading
from orchestrator.report.blocks import Mark, Plot


@dataclass(frozen=True)
class Axis:
    start: float
    end: float
    step: float

    @classmethod
    def spanning(cls, values: Iterable[float | None], *, steps: int = 5) -> Self:
        """From one round number to another, in about so many `steps`, around all the known values."""
        known = [value for value in values if value is not None and math.isfinite(value)] or [0]
        low, high = min(known), max(known)
        rough = (high - low if high - low > 1e-12 else abs(high) or 1) / steps
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * (1 - 1e-9))
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        if first == last:
            first, last = (first - 1, last) if first > 0 else (first, last + 1)
        return cls(first * step, last * step, step)

    def position(self, value: float) -> float:
        return round(min(max(100 * (value - self.start) / (self.end - self.start), 0), 100), 1)

    def ticks(self, label: Callable[[float], str]) -> tuple[Mark, ...]:
        values = (self.start + i * self.step for i in range(round((self.end - self.start) / self.step) + 1))
        return tuple(Mark(self.position(value), label(value)) for value in values)

    def plot(self, reading: Reading, *, bar: float | None = None, baseline: float | None = None) -> Plot | None:
        """A side that has no bound runs to the end of the axis, unless the figure has none at all."""
        if (estimate := reading.estimate) is None:
            return None
        point = reading.lower is None and reading.upper is None
        lower, upper = (estimate, estimate) if point else (reading.lower, reading.upper)
        return Plot(
            estimate=self.position(estimate),
            best_case=self.position(estimate if reading.best_case is None else reading.best_case),
            lower=0 if lower is None else self.position(lower),
            upper=100 if upper is None else self.position(upper),
            bar=None if bar is None else self.position(bar),
            baseline=None if baseline is None else self.position(baseline),
        )


def extent(readings: Iterable[Reading]) -> list[float | None]:
    """Every figure that an axis must hold to draw these."""
    return [value for r in readings for value in (r.estimate, r.best_case, r.lower, r.upper)]
