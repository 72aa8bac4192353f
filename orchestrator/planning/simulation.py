"""The verdict simulated on many imagined samples at once, with the bounds and alphas of the real one.

Every row is good or bad, none is unscored, and traits are independent of each other. That lets each trait
be drawn alone and the chances be multiplied.
"""

import itertools
import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import bdtr

from orchestrator.config.config import Config
from orchestrator.decision.checks import LEAST_ROWS, Alphas, bars_of
from orchestrator.economics.value import Conversion, second_trips_per_week
from orchestrator.planning.goals import Goal, Trait, criterion_of, goals_of, planned_alphas
from orchestrator.records.results.plan import Chances
from orchestrator.records.rows import Sample, Stratum, traffic_shares
from orchestrator.records.verdict import Rule
from orchestrator.scoring.replies import score_baseline
from orchestrator.stats.bounds import Array, lower_reaches, mirrored, row_worth
from orchestrator.stats.clusters import assumed_effect_per_row
from orchestrator.stats.measure import exact
from orchestrator.stats.series import HIGH, Series

Truth = Mapping[Trait, tuple[float, ...]]
"""For each trait, the true share of good rows in each category, in the order of the strata."""

Flags = NDArray[np.bool_]

DRAWS = 4_000
LEAST_DRAWS = 500
SEED = 0

ROUNDING = 1e-12
"""The verdict compares exact fractions, so an estimate on its bar must not be lost to rounding here."""


@dataclass(frozen=True, kw_only=True)
class PassRates:
    """How often all of one trait's goals passed, how often none failed, and how often each passed."""

    all_pass: float
    none_fail: float
    passes: dict[Goal, float]


@dataclass(frozen=True, kw_only=True)
class Simulation:
    """Imagined samples of one shape, decided as a run would be.

    `people` holds each category's baseline match rate, where `annual_value` is paired with a baseline column.
    """

    strata: tuple[Stratum, ...]
    counts: tuple[int, ...]
    goals: tuple[Goal, ...]
    alphas: Alphas
    conversion: Conversion | None = None
    people: tuple[float, ...] | None = None
    effect_per_row: float = 0
    draws: int = DRAWS
    _known: dict[object, PassRates] = field(default_factory=dict, init=False, compare=False)
    _floors: dict[object, tuple[Flags, Flags]] = field(default_factory=dict, init=False, compare=False)

    @classmethod
    def of(cls, config: Config, sample: Sample, *, k: int | None = None) -> Self:
        conversion, people = conversion_of(config, sample), baseline_of(config, sample, "match")
        goals = goals_of(config, sample.strata) + [
            Goal(bar=bar, level=exact(level))
            for bar in bars_of(criterion_of(config), sample.strata)
            if bar.metric.kind == "money" and conversion
            if (level := conversion.rate_worth(float(bar.threshold))) is not None
        ]
        return cls(
            strata=sample.strata,
            counts=tuple(len(rows) for rows in sample.by_category.values()),
            goals=tuple(goal for goal in dict.fromkeys(goals) if _is_simulated(goal, config)),
            alphas=planned_alphas(config, sample.strata, k),
            conversion=conversion,
            effect_per_row=assumed_effect_per_row(sample.rows),
            people=tuple(float(people.only(c).mean(HIGH)) for c in sample.shares) if people else None,
            draws=max(min(DRAWS, 5 * DRAWS // len(sample.strata)), LEAST_DRAWS),
        )

    @cached_property
    def traits(self) -> dict[Trait, list[Goal]]:
        grouped: dict[Trait, list[Goal]] = {}
        for goal in self.goals:
            grouped.setdefault(goal.trait, []).append(goal)
        return grouped

    @cached_property
    def columns(self) -> dict[str, int]:
        """Each category's place among the strata."""
        return {stratum.category: column for column, stratum in enumerate(self.strata)}

    def chances(self, truth: Truth, rule: Rule) -> Chances:
        outcomes = [self._pass_rates(trait, truth[trait], rule) for trait in self.traits]
        go = math.prod(rates.all_pass for rates in outcomes)
        no_go = 1 - math.prod(rates.none_fail for rates in outcomes)
        return Chances(go=go, no_go=no_go, inconclusive=round(abs(1 - go - no_go), 12))

    def reaches(self, power: float, truth: Truth, rule: Rule) -> bool:
        """Whether the chance of a GO is at least `power`. It stops at the first trait that rules that out."""
        chances = (self._pass_rates(trait, truth[trait], rule).all_pass for trait in self.traits)
        return all(go >= power for go in itertools.accumulate(chances, operator.mul))

    def passes(self, truth: Truth, rule: Rule) -> dict[Goal, float]:
        """The chance that each goal passes, for the traits in `truth`."""
        return {g: p for trait, rates in truth.items() for g, p in self._pass_rates(trait, rates, rule).passes.items()}

    def _pass_rates(self, trait: Trait, rates: tuple[float, ...], rule: Rule) -> PassRates:
        if (key := (trait, rates, rule)) not in self._known:
            random = np.random.default_rng(SEED)
            good = random.permuted([*map(_quantiles, self.counts, rates, itertools.repeat(self.draws))], axis=1).T
            outcomes = {goal: self.outcomes(goal, good, rule, random) for goal in self.traits[trait]}
            self._known[key] = PassRates(
                all_pass=float(np.all([passed for passed, _ in outcomes.values()], axis=0).mean()),
                none_fail=1 - float(np.any([failed for _, failed in outcomes.values()], axis=0).mean()),
                passes={goal: float(passed.mean()) for goal, (passed, _) in outcomes.items()},
            )
        return self._known[key]

    def outcomes(self, goal: Goal, good: Array, rule: Rule, random: np.random.Generator) -> tuple[Flags, Flags]:
        """The samples in which a goal passes, and those in which it fails. In the rest it is open."""
        counts, level = self._counts, float(goal.level)
        if goal.bar.category is not None:
            column = self.columns[goal.bar.category]
            which = good[:, column].astype(int)
            passed, failed = self._floor_outcomes(column, level, rule, least := int(which.min()), int(which.max()))
            which -= least
            return passed[which] & (counts[column] >= LEAST_ROWS), failed[which]
        everything = list(self.columns.values())
        if goal.bar.metric.kind == "money" and self.people and self.conversion:
            both = random.binomial(good.astype(int), self.people)
            lost = random.binomial((counts - good).astype(int), self.people)
            gained, tied = good - both, counts - (good - both) - lost
            baseline = float(self.conversion.baseline)
            lift = np.full(len(good), level - baseline)
            if self.conversion.settings.misses_per_week:
                # This formula divides by the baseline's misses as each sample measures them.
                lift *= (1 - (both + lost) / np.maximum(counts, 1) @ self.weights) / (1 - baseline)
            sums, squares = gained + tied / 2, gained + tied / 4
            passed, failed = self._settle(sums, squares, everything, (lift + 1) / 2, rule)
        else:
            passed, failed = self._settle(good, good, everything, level, rule)
        judged = all(rows >= LEAST_ROWS or s.exempt for s, rows in zip(self.strata, self.counts, strict=True))
        return passed & judged, failed

    def _floor_outcomes(self, column: int, level: float, rule: Rule, least: int, most: int) -> tuple[Flags, Flags]:
        """For each count of good rows from `least` to `most`. Categories that are alike are bounded once."""
        if (key := (self.counts[column], self.strata[column].repeats, level, rule, least, most)) not in self._floors:
            sums = np.arange(least, most + 1.0)[:, None]
            self._floors[key] = self._settle(sums, sums, [column], level, rule)
        return self._floors[key]

    def _settle(
        self, sums: Array, squares: Array, columns: list[int], level: Array | float, rule: Rule
    ) -> tuple[Flags, Flags]:
        counts, weights = self._counts[columns], self.weights[columns] / self.weights[columns].sum()
        low = sums / np.maximum(counts, 1) @ weights
        high = low + weights[counts == 0].sum()
        levels = np.broadcast_to(level, low.shape)
        passed, failed = low >= levels - ROUNDING, high < levels - ROUNDING
        worth = row_worth(counts, np.array([self.strata[column].repeats for column in columns]))
        worth = np.minimum(worth, 1 / (1 + counts.sum() * self.effect_per_row))
        sums, squares, counts = sums * worth, squares * worth, counts * worth
        if rule == "confidence" and (at := np.flatnonzero(passed)).size:
            passed[at] = lower_reaches(sums[at], squares[at], counts, weights, self.alphas.go, levels[at])
        if rule == "confidence" and (at := np.flatnonzero(failed)).size:
            bad = mirrored(sums[at], squares[at], counts)
            failed[at] = lower_reaches(*bad, counts, weights, self.alphas.no_go, 1 - levels[at])
        return passed, failed

    @cached_property
    def _counts(self) -> Array:
        return np.array(self.counts, dtype=float)

    @cached_property
    def weights(self) -> Array:
        return np.array([float(share) for share in traffic_shares(self.strata).values()])


@lru_cache(maxsize=1024)
def _quantiles(rows: int, rate: float, draws: int) -> Array:
    """Binomial counts at evenly spaced quantiles. Shuffled, they are steadier than as many random ones."""
    return np.searchsorted(bdtr(np.arange(rows), rows, rate), (np.arange(draws) + 0.5) / draws).astype(float)


def baseline_of(config: Config, sample: Sample, metric: str) -> Series | None:
    """How people's answers in the history score on the sampled rows, if it has a baseline column."""
    if not config.settings.history.columns.baseline:
        return None
    return Series.of(sample, score_baseline(sample, config.alias_keys).values(metric))


def conversion_of(config: Config, sample: Sample) -> Conversion | None:
    """From a match rate to money, over the baseline that the verdict will use."""
    if (value := config.settings.value) is None:
        return None
    people = baseline_of(config, sample, "match")
    baseline = people.mean(HIGH) if people else exact(value.baseline or 0)
    return Conversion(settings=value, baseline=baseline, second_trips=second_trips_per_week(value, sample.census))


def _is_simulated(goal: Goal, config: Config) -> bool:
    """A review marks only some rows, so the sample's size says nothing of its power. Nor do people mark in waves."""
    metric = goal.bar.metric
    return not (metric.reviewed if config.settings.sample.allocation == "waves" else config.awaits_review(metric.name))
