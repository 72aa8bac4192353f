"""The waves, simulated on many samples at once with the verdict's own sizes, alphas, bounds and stopping rules."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from orchestrator.config.config import Config
from orchestrator.decision.waves.stopping import Flags, OpenChecks, good_among, hoped_rate
from orchestrator.decision.waves.wave_sizes import LEAST_FOR_GO, Wave, waves_for
from orchestrator.planning.goals import Goal, GoalGroup, Trait, criterion_of, grouped
from orchestrator.planning.simulation import SEED, Simulation, Truth
from orchestrator.records.results.plan import Chances
from orchestrator.records.rows import Sample
from orchestrator.records.verdict import Rule
from orchestrator.stats.bounds import Array

FEWER_DRAWS = 2
"""Each sample is tested several times, so there are this many times fewer than for a fixed sample."""

type Good = dict[Trait, Array]
"""The good rows so far, by sample and category."""


@dataclass(frozen=True, kw_only=True)
class Courses:
    """For each imagined sample: its verdict, and the rows bought from each source of calls and each kind of job."""

    go: Flags
    no_go: Flags
    call_rows: Array
    job_rows: Array


class _Stage(NamedTuple):
    """The goals that rest on calls, or those on jobs; the categories that each reads; and the sample at each wave."""

    groups: list[GoalGroup]
    covers: Flags
    waves: list[Simulation]


@dataclass(frozen=True, kw_only=True)
class WaveSimulation(Simulation):
    """A simulation that buys its rows in waves.

    `counts` are the cap's. The estimate rule has no waves, and is simulated on all of those rows.

    A judge whose metrics are corrected by `marks` scores every row, once all the other checks have passed.

    Calls (False) and jobs (True) go on to the last row if they are among `whole_if_passed` and their own checks pass,
    or among `whole_if_go` and all do. Where `jobs_borrow` their answers, each row of a job is also a call.
    """

    job_metrics: frozenset[str] = frozenset()
    whole_if_passed: frozenset[bool] = frozenset()
    whole_if_go: frozenset[bool] = frozenset()
    jobs_borrow: bool = False
    _courses: dict[object, Courses] = field(default_factory=dict, init=False, compare=False)

    def chances(self, truth: Truth, rule: Rule) -> Chances:
        if rule == "estimate":
            return super().chances(truth, rule)
        courses = self.courses(truth)
        go, no_go = float(courses.go.mean()), float(courses.no_go.mean())
        return Chances(go=go, no_go=no_go, inconclusive=round(abs(1 - go - no_go), 12))

    def reaches(self, power: float, truth: Truth, rule: Rule) -> bool:
        return self.chances(truth, rule).go >= power

    def passes(self, truth: Truth, rule: Rule) -> dict[Goal, float]:
        """At the last wave, which for marks is the only one."""
        marked = {trait: rates for trait, rates in truth.items() if trait.metric in self.marks}
        others = {trait: rates for trait, rates in truth.items() if trait not in marked}
        return self._stages[False].waves[-1].passes(others, rule) | super().passes(marked, rule)

    def courses(self, truth: Truth) -> Courses:
        if (key := tuple(truth.items())) not in self._courses:
            random = np.random.default_rng(SEED)
            draws = self.draws // FEWER_DRAWS
            calls_pass, calls_fail, call_rows = self._stage(truth, random, draws, jobs=False)
            jobs_pass, jobs_fail, job_rows = self._stage(truth, random, draws, jobs=True)
            courses = Courses(
                go=calls_pass & jobs_pass,
                no_go=calls_fail | (calls_pass & jobs_fail),
                call_rows=call_rows,
                job_rows=job_rows * calls_pass,
            )
            for metric in self.marks:
                courses = self._once_marked(courses, metric, truth, random, reached=calls_pass & jobs_pass)
            self._courses[key] = self._completed(courses)
        return self._courses[key]

    def _once_marked(
        self, so_far: Courses, metric: str, truth: Truth, random: np.random.Generator, *, reached: Flags
    ) -> Courses:
        goals = [goal for goal in self.goals if goal.bar.metric.name == metric]
        marked = Simulation(**_shared_fields(self)).as_marked(metric)
        good = random.binomial(marked.counts, truth[Trait(metric)], (len(reached), len(self.counts))).astype(float)
        asked = np.outer(reached, np.ones(len(goals), dtype=bool))
        passes, fails = _outcomes(marked, list(grouped(goals, self.columns)), lambda _, at: good[at], asked, random)
        return Courses(
            go=so_far.go & passes.all(axis=-1),
            no_go=so_far.no_go | fails.any(axis=-1),
            call_rows=np.where(reached, sum(self.counts), so_far.call_rows),
            job_rows=np.where(reached, sum(self.counts), so_far.job_rows),
        )

    def _completed(self, courses: Courses) -> Courses:
        calls, jobs = (
            np.where(courses.go & (stage in self.whole_if_go), sum(self.counts), rows)
            for stage, rows in ((False, courses.call_rows), (True, courses.job_rows))
        )
        return replace(courses, call_rows=np.maximum(calls, jobs) if self.jobs_borrow else calls, job_rows=jobs)

    def _stage(
        self, truth: Truth, random: np.random.Generator, draws: int, *, jobs: bool
    ) -> tuple[Flags, Flags, Array]:
        groups, covers, waves = self._stages[jobs]
        checks = OpenChecks.all(draws, len(covers))
        bought, counts = np.zeros((draws, len(self.counts))), np.zeros(len(self.counts), dtype=int)
        good: Good = {group.first.trait: np.zeros_like(bought) for group in groups}
        for now in waves if groups else ():
            for trait, so_far in good.items():
                so_far += random.binomial(now.counts - counts, truth[trait], so_far.shape)
            counts = np.array(now.counts)
            if not checks.open.any():
                continue
            bought = np.where(checks.drawn(covers), counts, bought)
            passes, fails = _outcomes(now, groups, lambda group, at: good[group.first.trait][at], checks.open, random)
            checks = checks.after(
                passes,
                fails,
                could_pass=partial(_foreseen, now, waves[-1], groups, good, random, hopeful=True),
                would_fail=partial(_foreseen, now, waves[-1], groups, good, random, hopeful=False),
            )
        passed = checks.passed.all(axis=-1)
        least = np.outer(
            passed, [cap if jobs in self.whole_if_passed else LEAST_FOR_GO.rows(cap) for cap in self.counts]
        )
        return passed, checks.failed.any(axis=-1), np.maximum(bought, least).sum(axis=-1)

    @cached_property
    def _stages(self) -> dict[bool, _Stage]:
        """Of the calls, and (True) of the jobs."""
        return {jobs: self._plan_stage(jobs=jobs) for jobs in (False, True)}

    def _plan_stage(self, *, jobs: bool) -> _Stage:
        in_waves = [goal for goal in self.goals if goal.bar.metric.name not in self.marks]
        goals = [goal for goal in in_waves if (goal.bar.metric.name in self.job_metrics) == jobs]
        groups, waves = list(grouped(goals, self.columns)), waves_for(jobs=jobs)
        covers = np.ones((len(goals), len(self.strata)), dtype=bool)
        for group in (group for group in groups if group.columns):
            covers[group.places] = np.equal.outer(group.columns, range(len(self.strata)))
        return _Stage(groups, covers, [self._at(wave, waves) for wave in waves])

    def _at(self, wave: Wave, waves: Sequence[Wave]) -> Simulation:
        """A fixed sample with the rows and alphas of one wave."""
        fixed = Simulation(**_shared_fields(self))
        return replace(fixed, counts=tuple(map(wave.rows, self.counts)), alphas=wave.alphas(self.alphas, len(waves)))


def simulation_of(config: Config, sample: Sample, *, k: int | None = None) -> Simulation:
    """Of the allocation that the configuration names."""
    fixed = Simulation.of(config, sample, k=k)
    return with_allocation(fixed, config)


def with_allocation(simulation: Simulation, config: Config) -> Simulation:
    if config.settings.sample.allocation != "waves":
        return Simulation(**_shared_fields(simulation))
    checks, first = criterion_of(config).checks, next(iter(config.settings.candidates))
    reviewed = [check for check in checks if config.awaits_review(check.metric)]
    bought = [check for check in checks if check not in reviewed]
    of_jobs = frozenset(c.metric for c in bought if config.waits_for_jobs(config.source_of(c.metric, first), first))
    # With a hold-out, it is the run on that which completes the gate's reference.
    completed = [check for check in bought if check.no_regression and not config.settings.sample.holdout]
    return WaveSimulation(
        **_shared_fields(simulation),
        job_metrics=of_jobs,
        whole_if_passed=frozenset(check.metric in of_jobs for check in bought if check.margin),
        whole_if_go=frozenset((False, True) if reviewed else (check.metric in of_jobs for check in completed)),
        jobs_borrow=any(job.runs_as_job and job.borrows_answers(config, first) for job in config.sources_for(first)),
    )


def _shared_fields(simulation: Simulation) -> dict[str, Any]:
    return {each.name: getattr(simulation, each.name) for each in fields(Simulation) if each.init}


def _outcomes(
    fixed: Simulation,
    groups: Sequence[GoalGroup],
    good_rows: Callable[[GoalGroup, Flags], Array],
    asked: Flags,
    random: np.random.Generator,
) -> tuple[Flags, Flags]:
    """Where each goal passes and fails, in the samples of which its group is `asked`."""
    passes, fails = np.zeros_like(asked), np.zeros_like(asked)
    for group in groups:
        if (at := asked[:, group.places].any(axis=-1)).any():
            outcomes = fixed.outcomes(group, good_rows(group, at), "confidence", random)
            passes[at, group.places], fails[at, group.places] = outcomes
    return passes, fails


def _foreseen(
    now: Simulation,
    last: Simulation,
    groups: Sequence[GoalGroup],
    good: Good,
    random: np.random.Generator,
    asked: Flags,
    *,
    hopeful: bool,
) -> Flags:
    """Whether each goal could pass the last wave; or, without hope, whether it would fail there."""
    if now.counts == last.counts and now.alphas == last.alphas:
        return asked
    counts, goals = np.array(now.counts), [group.first for group in groups]

    def imagined(group: GoalGroup, at: Flags) -> Array:
        trait = group.first.trait
        so_far = good[trait][at]
        rates = np.where(counts > 0, so_far / np.maximum(counts, 1), 1)
        if hopeful:
            levels = [float(g.level) for g in goals if g.trait.metric == trait.metric and g.bar.level is not None]
            present = rates if group.columns else (rates @ now.weights)[:, None]
            rates = hoped_rate(present, max(levels, default=math.inf))
        return so_far + good_among(last.counts - counts, rates)

    foreseeable = np.zeros(asked.shape[-1], dtype=bool)
    for group in groups:
        foreseeable[group.places] = group.first.bar.level is not None
    passes, fails = _outcomes(last, groups, imagined, asked & foreseeable, random)
    return passes | ~foreseeable if hopeful else fails
