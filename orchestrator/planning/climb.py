"""The search behind a decisive allocation: each category climbs a ladder of sizes, the most useful step first."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
lazy from scipy.special import bdtrc, log_ndtr, ndtri

from orchestrator.decision.checks import LEAST_ROWS
from orchestrator.planning.goals import Sizes, efficient_sizes, failures_tolerated
from orchestrator.stats.bounds import Array

type Target = tuple[float, float]
"""A goal's level, and the rate that it is planned on."""

STRIDES = np.array([1, 2])
"""How many rungs a step may climb."""


@dataclass(frozen=True, kw_only=True)
class Ladder:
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


@lru_cache(maxsize=16)
def ladder_of(floors: tuple[Target, ...], alpha: float, most: int) -> Ladder:
    """The efficient sizes of the highest floor."""
    sizes = efficient_sizes(max(level for level, _ in floors), alpha, most)
    sizes = sizes[sizes >= LEAST_ROWS]
    scores = np.zeros(sizes.size)
    for level, rate in floors:
        scores += np.log1p(-bdtrc(failures_tolerated(level, alpha, most)[sizes], sizes, 1 - rate))
    return Ladder(sizes=sizes, scores=scores)


@dataclass(frozen=True)
class _Step:
    """Any climb with `room` spare rows or more at this point takes this step, since every step then fits."""

    category: int
    rung: int
    rows: int
    room: int


class _Position:
    """Each category's rung, and for each stride from it the rows added and what the floors gain.

    A `part` is what a category adds to the variance of the overall mean, which is one over the effective size.
    """

    def __init__(self, ladders: Sequence[Ladder], weights: Array, rungs: Sequence[int]) -> None:
        self.ladders, self.squares, self.rungs = ladders, weights**2, list(rungs)
        self.parts = np.zeros((len(ladders), 1))
        self.added, self.gains, self.next_parts = np.zeros((3, len(ladders), len(STRIDES)))
        for category, rung in enumerate(rungs):
            self.move(category, rung)

    def move(self, category: int, rung: int) -> None:
        ladder = self.ladders[category]
        above = np.minimum(rung + STRIDES, ladder.sizes.size - 1)
        self.rungs[category] = rung
        self.added[category] = ladder.sizes[above] - ladder.sizes[rung]
        self.gains[category] = ladder.scores[above] - ladder.scores[rung]
        self.parts[category] = self.squares[category] / max(ladder.sizes[rung], 1)
        self.next_parts[category] = self.squares[category] / np.maximum(ladder.sizes[above], 1)


@dataclass(frozen=True, kw_only=True)
class Climb:
    """`pooled` are the overall bars. Climbs begin alike whatever their size, so those steps are searched for once."""

    ladders: Sequence[Ladder]
    weights: Array
    pooled: Sequence[Target]
    alpha: float
    _known: list[_Step] = field(default_factory=list, init=False)

    def sizes(self, spare: int) -> list[int]:
        """Takes the step that gains most for each added row, until none fits in `spare`."""
        rungs, on_trail = [0] * len(self.ladders), True
        for known in self._known:
            if not (on_trail := known.room <= spare):
                break
            rungs[known.category], spare = known.rung, spare - known.rows
        position = _Position(self.ladders, self.weights, rungs)
        while step := self._best_step(position, spare):
            if on_trail := on_trail and step.room <= spare:
                self._known.append(step)
            position.move(step.category, step.rung)
            spare -= step.rows
        return [int(ladder.sizes[rung]) for ladder, rung in zip(self.ladders, position.rungs, strict=True)]

    def _best_step(self, at: _Position, spare: int) -> _Step | None:
        if not (fits := (at.added > 0) & (at.added <= spare)).any():
            return None
        variance, rows, gains = at.parts.sum(), at.added[fits], at.gains[fits]
        after = (variance - at.parts + at.next_parts)[fits]
        now = self._pooled_score(variance[None])
        # A step moves the overall score by less than it has left to gain, so it is needed only where that could tell.
        least, most = (gains + now) / rows, (gains - now) / rows
        if (close := (most >= least.max()) & (gains - now != gains)).any():
            gains[close] += self._pooled_score(after[close]) - now
        # Once every check is all but certain the gains vanish, and what is left narrows the overall bounds.
        gains = gains if gains.any() else variance - after
        best = (gains / rows).argmax()
        category, stride = divmod(int(np.flatnonzero(fits)[best]), len(STRIDES))
        return _Step(category, at.rungs[category] + int(STRIDES[stride]), int(rows[best]), int(at.added.max()))

    def _pooled_score(self, variance: Array) -> Array:
        """The log of the chance that the overall bars clear, by the arcsine approximation."""
        effective, (angles, rates) = 1 / variance, self._bars
        gaps = np.arcsin(np.sqrt(np.maximum(rates - 0.5 / effective, 0))) - angles
        return np.asarray(log_ndtr(2 * np.sqrt(effective) * gaps + ndtri(self.alpha)).sum(axis=0))

    @cached_property
    def _bars(self) -> Array:
        """Each overall bar's level, as an angle, and its rate: two columns."""
        bars = [(math.asin(math.sqrt(level)), rate) for level, rate in self.pooled]
        return np.reshape(bars, (-1, 2)).T[..., None]
