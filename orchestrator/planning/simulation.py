"""The verdict simulated on many imagined samples at once, with the bounds and alphas of the real one.

Every row is good or bad, none is unscored, and traits are independent of each other. That lets each trait
be drawn alone and the chances be multiplied.
"""

import itertools
import math
import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import bdtr

from orchestrator.config.config import Config
from orchestrator.decision.checks import LEAST_ROWS, Alphas, bars_of
from orchestrator.economics.value import Conversion, second_trips_per_week
from orchestrator.planning.goals import Goal, GoalGroup, Sizes, Trait, criterion_of, goals_of, grouped, planned_alphas
from orchestrator.records.results.plan import Chances
from orchestrator.records.rows import Sample, Stratum, traffic_shares
from orchestrator.records.verdict import Rule
from orchestrator.scoring.judge_correction import judge_reviews, reviewed_among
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

BLOCK_CELLS = 30_000
"""Samples are bounded in blocks that stay in the processor's cache, which is about three times as quick."""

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
    `marks` has the size of the review that corrects a judge's metric. Nothing is known of the judge beforehand, so
    it is taken to add nothing to them.
    """

    strata: tuple[Stratum, ...]
    counts: tuple[int, ...]
    goals: tuple[Goal, ...]
    alphas: Alphas
    conversion: Conversion | None = None
    people: tuple[float, ...] | None = None
    effect_per_row: float = 0
    marks: Mapping[str, int] = frozendict()
    draws: int = DRAWS
    _known: dict[object, PassRates] = field(default_factory=dict, init=False, compare=False)

    @classmethod
    def of(cls, config: Config, sample: Sample, *, k: int | None = None) -> Self:
        people = baselines_of(config, sample, ["match"]).get("match")
        conversion = _conversion(config, sample, people)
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
            marks={metric: review.rows for metric, review in judge_reviews(config).items()},
            effect_per_row=assumed_effect_per_row(sample.rows),
            people=tuple(float(people.only(c).mean(HIGH)) for c in sample.shares) if people else None,
            draws=max(min(DRAWS, 5 * DRAWS // len(sample.strata)), LEAST_DRAWS),
        )

    @cached_property
    def traits(self) -> dict[Trait, list[Goal]]:
        traits: dict[Trait, list[Goal]] = {}
        for goal in self.goals:
            traits.setdefault(goal.trait, []).append(goal)
        return traits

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

    def as_marked(self, metric: str) -> Self:
        """The rows that people mark to correct a judge's metric, as a sample of their own."""
        marked = (reviewed_among(rows, size=self.marks[metric], whole=sum(self.counts)) for rows in self.counts)
        return replace(self, counts=tuple(marked), marks={})

    def _pass_rates(self, trait: Trait, rates: tuple[float, ...], rule: Rule) -> PassRates:
        if trait.metric not in self.marks:
            return self.rates_on_all_rows(trait, rates, rule)
        # Under either rule, a GO that rests on marks is final only if their bound clears.
        marked = self.as_marked(trait.metric)
        final = marked.rates_on_all_rows(trait, rates, "confidence")
        return replace(final, none_fail=marked.rates_on_all_rows(trait, rates, rule).none_fail)

    def rates_on_all_rows(self, trait: Trait, rates: tuple[float, ...], rule: Rule) -> PassRates:
        if (key := (trait, rates, rule)) not in self._known:
            random = np.random.default_rng(SEED)
            good = random.permuted([*map(_quantiles, self.counts, rates, itertools.repeat(self.draws))], axis=1).T
            goals = self.traits[trait]
            outcomes = [self.outcomes(group, good, rule, random) for group in grouped(goals, self.columns)]
            passed, failed = map(np.hstack, zip(*outcomes, strict=True))
            self._known[key] = PassRates(
                all_pass=float(passed.all(axis=-1).mean()),
                none_fail=1 - float(failed.any(axis=-1).mean()),
                passes=dict(zip(goals, passed.mean(axis=0).tolist(), strict=True)),
            )
        return self._known[key]

    def outcomes(self, group: GoalGroup, good: Array, rule: Rule, random: np.random.Generator) -> tuple[Flags, Flags]:
        """By sample and goal: where it passes, and where it fails. In the rest it is open."""
        goal, counts, level = group.first, self._counts, float(group.first.level)
        if group.columns:
            return self._floor_outcomes(np.array(group.columns), good, level, rule)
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
            passed, failed = self._settle_whole(sums, squares, (lift + 1) / 2, rule)
        else:
            passed, failed = self._settle_whole(good, good, np.full(len(good), level), rule)
        judged = all(rows >= LEAST_ROWS or s.exempt for s, rows in zip(self.strata, self.counts, strict=True))
        return (passed & judged)[:, None], failed[:, None]

    def _settle_whole(self, sums: Array, squares: Array, levels: Array, rule: Rule) -> tuple[Flags, Flags]:
        everything, blocks = np.arange(len(self.counts)), math.ceil(sums.size / BLOCK_CELLS)
        parts = zip(*(np.array_split(each, blocks) for each in (sums, squares, levels)), strict=True)
        passed, failed = np.hstack([self._settle(s, q, everything, level, rule) for s, q, level in parts])
        return passed, failed

    def _floor_outcomes(self, columns: Sizes, good: Array, level: float, rule: Rule) -> tuple[Flags, Flags]:
        """A category has few different counts of good rows, so each is settled once and then looked up."""
        hits = good[:, columns].astype(int)
        least, most = hits.min(axis=0), hits.max(axis=0)
        lengths = most - least + 1
        offsets = lengths.cumsum() - lengths - least
        sums = (np.arange(lengths.sum(), dtype=float) - offsets.repeat(lengths))[:, None]
        owners = columns.repeat(lengths)
        passed, failed = self._settle(sums, sums, owners[:, None], level, rule)
        passed &= self._counts[owners] >= LEAST_ROWS
        hits += offsets
        return passed[hits], failed[hits]

    def _settle(
        self, sums: Array, squares: Array, columns: Sizes, level: Array | float, rule: Rule
    ) -> tuple[Flags, Flags]:
        """`columns` are the categories behind `sums`: one list for every sample, or a list for each."""
        counts, weights = self._counts[columns], self.weights[columns]
        weights = weights / weights.sum(axis=-1, keepdims=True)
        low = np.vecdot(sums / np.maximum(counts, 1), weights)
        high = low + np.vecdot(counts == 0, weights)
        levels = np.broadcast_to(level, low.shape)
        passed, failed = low >= levels - ROUNDING, high < levels - ROUNDING
        if rule == "estimate":
            return passed, failed
        worth = row_worth(counts, self._repeats[columns])
        worth = np.minimum(worth, 1 / (1 + counts.sum(axis=-1, keepdims=True) * self.effect_per_row))
        tallies = sums * worth, squares * worth, counts * worth, weights

        def of(samples: Flags) -> list[Array]:
            return [each[samples] if each.ndim > 1 else each for each in tallies]

        if passed.any():
            sums, squares, counts, weights = of(passed)
            passed[passed] = lower_reaches(sums, squares, counts, weights, self.alphas.go, levels[passed])
        if failed.any():
            sums, squares, counts, weights = of(failed)
            bad = mirrored(sums, squares, counts)
            failed[failed] = lower_reaches(*bad, counts, weights, self.alphas.no_go, 1 - levels[failed])
        return passed, failed

    @cached_property
    def _repeats(self) -> Array:
        return np.array([stratum.repeats for stratum in self.strata])

    @cached_property
    def _counts(self) -> Array:
        return np.array(self.counts, dtype=float)

    @cached_property
    def weights(self) -> Array:
        return _weights(self.strata)


@lru_cache(maxsize=1)
def _weights(strata: tuple[Stratum, ...]) -> Array:
    return np.array([float(share) for share in traffic_shares(strata).values()])


@lru_cache(maxsize=1024)
def _quantiles(rows: int, rate: float, draws: int) -> Array:
    """Binomial counts at evenly spaced quantiles. Shuffled, they are steadier than as many random ones."""
    return np.searchsorted(bdtr(np.arange(rows), rows, rate), (np.arange(draws) + 0.5) / draws).astype(float)


def baselines_of(config: Config, sample: Sample, metrics: Iterable[str]) -> dict[str, Series]:
    """How people's answers in the history score on the sampled rows. Empty without a baseline column."""
    if not config.settings.history.columns.baseline:
        return {}
    scored = score_baseline(sample, config.alias_keys)
    return {metric: Series.of(sample, scored.values(metric)) for metric in metrics}


def _conversion(config: Config, sample: Sample, people: Series | None) -> Conversion | None:
    """From a match rate to money, over the baseline that the verdict will use."""
    if (value := config.settings.value) is None:
        return None
    baseline = people.mean(HIGH) if people else exact(value.baseline or 0)
    return Conversion(settings=value, baseline=baseline, second_trips=second_trips_per_week(value, sample.census))


def _is_simulated(goal: Goal, config: Config) -> bool:
    """A review marks only some rows, so the sample's size says nothing of its power. Nor do people mark in waves."""
    metric = goal.bar.metric
    return not (metric.reviewed if config.settings.sample.allocation == "waves" else config.awaits_review(metric.name))
