"""A criterion as planning sees it: each bar is a least share of good rows.

A ceiling is turned over, a score is scaled to 0-1, and a p95 ceiling asks that 95% of calls be quick enough.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import bdtr, ndtri

from orchestrator.common.errors import InputError
from orchestrator.config.config import Config
from orchestrator.config.keys.criterion_keys import Criterion
from orchestrator.decision.checks import Alphas, Bar, bars_of
from orchestrator.records.rows import Stratum

Sizes = NDArray[np.int64]


@dataclass(frozen=True)
class Trait:
    """What makes a row good: a full score on a metric, or for a p95 a time `within` so many seconds."""

    metric: str
    within: Fraction | None = None


@dataclass(frozen=True, kw_only=True)
class Goal:
    """A bar, and the share of good rows that just meets it."""

    bar: Bar
    level: Fraction

    @property
    def name(self) -> str:
        metric, category = self.bar.metric.name, self.bar.category
        return metric if category is None else f"{metric} in {category}"

    @property
    def trait(self) -> Trait:
        """Goals with the same trait count the same rows as good."""
        metric = self.bar.metric
        if metric.kind == "money":
            return Trait("match")
        return Trait(metric.name, self.bar.threshold if metric.kind == "p95" else None)

    @property
    def in_doubt(self) -> bool:
        """Whether more rows help: every sample meets a level of 0, and no bound reaches 1."""
        return 0 < self.level < 1


@dataclass(frozen=True, kw_only=True)
class GoalGroup:
    """Goals that are simulated together: one bar on the whole, or one floor in the categories at `columns`.

    `places` are theirs in the list that was grouped.
    """

    first: Goal
    places: slice
    columns: list[int]


def grouped(goals: Sequence[Goal], columns: Mapping[str, int]) -> Iterator[GoalGroup]:
    def kind(place: int) -> object:
        goal = goals[place]
        return place if goal.bar.category is None else (goal.trait, goal.level)

    for _, (first, *rest) in itertools.groupby(range(len(goals)), kind):
        places = slice(first, first + 1 + len(rest))
        floors = [columns[goal.bar.category] for goal in goals[places] if goal.bar.category is not None]
        yield GoalGroup(first=goals[first], places=places, columns=floors)


def goals_of(config: Config, strata: Sequence[Stratum]) -> list[Goal]:
    """The bars on means and percentiles. Cost, quota, money and regression checks have no level of their own."""
    criterion = config.settings.criterion
    return [
        Goal(bar=bar, level=bar.level)
        for bar in (bars_of(criterion, strata) if criterion else ())
        if bar.level is not None
    ]


def criterion_of(config: Config) -> Criterion:
    if config.settings.criterion is None:
        raise InputError(f"{config.document.name} has no `criterion`. Add one that says what a GO needs.")
    return config.settings.criterion


def planned_alphas(config: Config, strata: Sequence[Stratum], k: int | None = None) -> Alphas:
    """The error rates of a run that picks among `k` candidates: by default, all that are configured."""
    criterion = criterion_of(config)
    return Alphas.of(criterion, bars_of(criterion, strata), k or len(config.settings.candidates))


def least_rows(level: float, alpha: float) -> int:
    """The first efficient size: the fewest rows whose bound reaches `level` when every one is good."""
    return int(np.ceil(np.log(alpha) / np.log(level) - 1e-12))


@lru_cache(maxsize=16)
def failures_tolerated(level: float, alpha: float, most: int) -> Sizes:
    """For each size up to `most`, the most bad rows with which the exact bound reaches `level`; -1 if it never does."""
    # The normal approximation is within a few failures, and is then stepped to the exact answer.
    sizes = np.arange(most + 1)
    guess = sizes * (1 - level) + ndtri(alpha) * np.sqrt(sizes * level * (1 - level))
    tolerated: Sizes = np.clip(guess.astype(np.int64), -1, sizes - 1)
    at = sizes
    while (at := at[(tolerated[at] >= 0) & (bdtr(np.maximum(tolerated[at], 0), at, 1 - level) > alpha)]).size:
        tolerated[at] -= 1
    at = sizes
    while (at := at[bdtr(tolerated[at] + 1, at, 1 - level) <= alpha]).size:
        tolerated[at] += 1
    return tolerated


def efficient_sizes(level: float, alpha: float, most: int) -> Sizes:
    """The sizes up to `most` that tolerate one more failure than a row fewer does. Sizes between add no power."""
    return np.flatnonzero(np.diff(failures_tolerated(level, alpha, most))) + 1
