"""What a sample can decide: the chance of each verdict, and the rows that a likely GO needs."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

from orchestrator.common.errors import InputError, suggestion
from orchestrator.common.wording import chance, listed, number, percent
from orchestrator.config.config import Config
from orchestrator.decision.checks import turned
from orchestrator.metrics.figures import figure
from orchestrator.metrics.metric_table import metric_named
from orchestrator.planning.allocation import BLIND, Rates
from orchestrator.planning.goals import Goal, Trait, criterion_of
from orchestrator.planning.needs import POWER, SizeSearch
from orchestrator.planning.simulation import Simulation, Truth
from orchestrator.planning.wave_simulation import FEWER_DRAWS, WaveSimulation, simulation_of
from orchestrator.records.results.plan import Allocation, MeanRows, Outlook, Scenario
from orchestrator.records.rows import Sample
from orchestrator.records.verdict import Rule
from orchestrator.stats.measure import exact

RULES: tuple[Rule, ...] = ("estimate", "confidence")
ALLOCATIONS: tuple[Allocation, ...] = ("proportional", "decisive")
_WITH_WAVES: tuple[tuple[Rule, Allocation], ...] = (("confidence", "waves"), ("confidence", "proportional"))

JUST_UNDER = 0.001
CLEARLY_SHORT = 0.2

FLOORS_TRIED = 8
"""Of a metric's floors, only this many are put just under: those most likely to let it slip through."""


@dataclass(frozen=True, kw_only=True)
class ErrorRates:
    """The two ways in which the signed rule can be wrong about one candidate. None if no check is simulated."""

    rule: Rule
    false_go: float | None
    missed_go: float | None
    worst_check: str | None
    comfortable: str
    candidates: int
    left_out: tuple[str, ...]

    @property
    def sentences(self) -> tuple[str, str]:
        if self.missed_go is None:
            why = f"unknown: it cannot be worked out beforehand for {listed(list(self.left_out))}."
            return f"The chance of a false GO is {why}", f"The chance of a missed GO is {why}"
        missed = [
            f"Missed GO: {chance(self.missed_go)}. This is the chance that a good candidate gets no GO.",
            f"Good means halfway from each bar to perfect: {self.comfortable}.",
        ]
        if self.left_out:
            missed.append(f"Both chances leave out the checks on {listed(list(self.left_out))}.")
        return "\n  ".join(self._false_go_lines()), "\n  ".join(missed)

    def _false_go_lines(self) -> Iterator[str]:
        if self.false_go is None:
            yield "No candidate can be under these bars, so a GO would say nothing."
            return
        yield f"False GO: {chance(self.false_go)}. This is the chance that a narrowly failing candidate gets a GO."
        yield f"Narrowly means {JUST_UNDER * 100:g} of a point under the bar on {self.worst_check}, and good otherwise."
        yield "No other bar is easier to slip past."
        if self.candidates > 1:
            either = chance(1 - (1 - self.false_go) ** self.candidates)
            yield f"With {self.candidates} such candidates, the chance that one gets through is {either}."


def error_rates(config: Config, sample: Sample) -> ErrorRates:
    """Under the criterion's own rule, for a sample of this shape."""
    rule, simulation = criterion_of(config).rule, simulation_of(config, sample)
    good = comfortable(simulation, {})
    slips = {goal: simulation.chances(just_under(simulation, good, goal), rule).go for goal in _tried(simulation, rule)}
    worst = max(slips, key=slips.__getitem__, default=None)
    return ErrorRates(
        rule=rule,
        false_go=slips[worst] if worst else None,
        missed_go=1 - simulation.chances(good, rule).go if simulation.goals else None,
        worst_check=worst.name if worst else None,
        comfortable=_in_words(good),
        candidates=len(config.settings.candidates),
        left_out=_left_out(config, simulation),
    )


def outlook_of(
    config: Config, simulation: Simulation, *, expected: Mapping[str, float] | None = None, rates: Rates | None = None
) -> Outlook | None:
    """Both rules' chances and needs; None if no check can be simulated.

    `expected` gives a metric's comfortable rate in place of the default, and `rates` guides `decisive`.
    """
    rule, good = criterion_of(config).rule, comfortable(simulation, expected or {})
    if not simulation.goals:
        return None

    def scenario(name: str | None, truth: Truth, words: str) -> Scenario:
        chances = {r: simulation.chances(truth, r) for r in RULES}
        return Scenario(just_under=name, truth=words, chances=chances, rows=_mean_rows(simulation, truth))

    scenarios = [scenario(None, good, _in_words(good))] + [
        scenario(goal.name, just_under(simulation, good, goal), _rate_in_words(goal.trait, _under(goal)))
        for goal in _tried(simulation, rule)
    ]
    power = scenarios[0].chances["confidence"].go
    in_waves = isinstance(simulation, WaveSimulation)
    options = _WITH_WAVES if in_waves else tuple(itertools.product(RULES, ALLOCATIONS))
    searches = {a: SizeSearch.of(config, simulation, allocation=a, rates=rates) for _, a in options}
    needs = tuple(searches[a].need(good, r) for r, a in options)
    if power < POWER and any(_too_few_marks(simulation, good, metric) for metric in simulation.marks):
        advice = f"A good candidate gets a final GO {chance(power)} of the time, or more often with a good judge. "
        advice += "Raise `review_rows`: more rows do not help until people mark more."
    elif in_waves:
        advice = f"A good candidate gets its GO {chance(power)} of the time."
        if power < POWER:
            advice += " Raise `sample.size`: it is a cap, so only a candidate that needs the rows is charged for them."
    elif power >= POWER:
        advice = f"Use `rule: confidence`: it gives a good candidate its GO {chance(power)} of the time."
    else:
        advice = (
            f"`rule: confidence` would give a good candidate its GO only {chance(power)} of the time. "
            "Draw more rows. With `allocation: waves`, only a candidate that needs them is charged for them."
        )
    return Outlook(
        rule=rule,
        scenarios=tuple(scenarios),
        needs=needs,
        recommended_rule="confidence" if power >= POWER or in_waves else "estimate",
        clearly_short=_clearly_short(simulation, good),
        recommendation=advice,
        left_out=_left_out(config, simulation),
        assumptions=tuple(_assumptions(simulation, len(scenarios) - 1)),
    )


def _too_few_marks(simulation: Simulation, good: Truth, metric: str) -> bool:
    marked, trait = simulation.as_marked(metric), Trait(metric)
    enough = marked.rates_on_all_rows(trait, good[trait], "confidence").all_pass >= POWER
    return not enough and marked.counts != simulation.counts


def _clearly_short(simulation: Simulation, good: Truth) -> Scenario | None:
    """Under waves, a candidate far under its first bar: it shows what an early stop saves."""
    if not isinstance(simulation, WaveSimulation):
        return None
    goal = simulation.goals[0]
    rate = min(max(float(goal.level) - CLEARLY_SHORT, 0), 1)
    truth = {**good, goal.trait: (rate,) * len(simulation.strata)}
    return Scenario(
        just_under=goal.name,
        truth=_rate_in_words(goal.trait, rate),
        chances={"confidence": simulation.chances(truth, "confidence")},
        rows=_mean_rows(simulation, truth),
    )


def _mean_rows(simulation: Simulation, truth: Truth) -> MeanRows | None:
    if not isinstance(simulation, WaveSimulation):
        return None
    courses = simulation.courses(truth)
    return MeanRows(calls=float(courses.call_rows.mean()), jobs=float(courses.job_rows.mean()))


def comfortable(simulation: Simulation, expected: Mapping[str, float]) -> Truth:
    """Every category halfway from each trait's highest bar to perfect, or at the rate that is `expected`."""
    highest = {trait: min(max(g.level for g in goals), Fraction(1)) for trait, goals in simulation.traits.items()}
    rates = {trait: float(level + exact(BLIND) * (1 - level)) for trait, level in highest.items()}
    means = [trait.metric for trait in rates if trait.within is None]
    for name, value in expected.items():
        if name not in means:
            raise InputError(f'"{name}" is not a rate or score that the criterion checks. {suggestion(name, means)}')
        rate = turned(metric_named(name), exact(value)) if math.isfinite(value) else math.nan
        if not highest[Trait(name)] < rate <= 1:
            bar = _rate_in_words(Trait(name), float(highest[Trait(name)]))
            raise InputError(f"Expect a {name} between its bar ({bar}) and perfect, not {value:g} (92% is 0.92).")
        rates[Trait(name)] = float(rate)
    return {trait: (max(rate, 0),) * len(simulation.strata) for trait, rate in rates.items()}


def just_under(simulation: Simulation, good: Truth, goal: Goal) -> Truth:
    """`good`, but for one goal: a floor's category is just under it, or for an overall bar every category."""
    rates = tuple(
        _under(goal) if goal.bar.category in (None, category) else rate
        for category, rate in zip(simulation.columns, good[goal.trait], strict=True)
    )
    return {**good, goal.trait: rates}


def _under(goal: Goal) -> float:
    return min(max(float(goal.level) - JUST_UNDER, 0), 1)


def _tried(simulation: Simulation, rule: Rule) -> list[Goal]:
    """The goals to put just under their bars, in the criterion's order."""
    skipped = {goal for goal in simulation.goals if goal.level <= 0}
    floors: dict[tuple[Trait, Fraction], list[Goal]] = {}
    for goal in simulation.goals:
        if goal.bar.category is not None:
            floors.setdefault((goal.trait, goal.level), []).append(goal)
    for (trait, _), goals in floors.items():
        if len(goals) > FLOORS_TRIED:
            under = simulation.passes({trait: (_under(goals[0]),) * len(simulation.strata)}, rule)
            over = simulation.passes({trait: comfortable(simulation, {})[trait]}, rule)
            slips = {goal: under[goal] / (over[goal] or 1) for goal in goals}
            skipped.update(sorted(slips, key=slips.__getitem__)[:-FLOORS_TRIED])
    return [goal for goal in simulation.goals if goal not in skipped]


def _in_words(truth: Truth) -> str:
    return ", ".join(_rate_in_words(trait, rates[0]) for trait, rates in truth.items())


def _rate_in_words(trait: Trait, good: float) -> str:
    """Such as "missing 2.00%", or "2.50% of calls over 6 s"."""
    if trait.within is not None:
        what = "first tokens" if trait.metric == "ttft_p95" else "calls"
        return f"{percent(1 - good)} of {what} over {number(float(trait.within))} s"
    metric = metric_named(trait.metric)
    return f"{trait.metric} {figure(trait.metric, metric.top * (good if metric.higher_is_better else 1 - good))}"


def _left_out(config: Config, simulation: Simulation) -> tuple[str, ...]:
    covered = {goal.bar.metric.name for goal in simulation.goals}
    checks = criterion_of(config).checks
    regressions = [f"change in {check.metric}" for check in checks if check.no_regression]
    with_bars = [
        check.metric
        for check in checks
        if {check.at_least, check.at_most, check.each_category_at_least, check.each_category_at_most} != {None}
    ]
    return tuple(dict.fromkeys([*(metric for metric in with_bars if metric not in covered), *regressions]))


def _assumptions(simulation: Simulation, tried: int) -> Iterator[str]:
    draws = simulation.draws // (FEWER_DRAWS if isinstance(simulation, WaveSimulation) else 1)
    yield f"Chances are for one candidate, from {draws:,} seeded samples of this shape."
    yield "Rows are independent, their truths are right, and every row gets a score."
    if len(simulation.traits) > 1:
        yield "Metrics are independent. Where they move together, as match and missing do, a GO is a little likelier."
    if scores := [t.metric for t in simulation.traits if metric_named(t.metric).unit == "score"]:
        yield f"Each row scores all or nothing on {listed(scores)}. Part marks spread less and are settled sooner."
    checks_value = any(goal.bar.metric.kind == "money" for goal in simulation.goals)
    if checks_value:
        yield "annual_value is simulated from match. Where the value from missing is lower, a GO is less likely."
    if simulation.people and checks_value:
        yield (
            "For annual_value, people's true rates are those of this sample, and they err on rows unrelated to the "
            "model's. If both find the same rows hard, it is settled sooner."
        )
    if tried < sum(goal.level > 0 for goal in simulation.goals):
        yield f"Of each metric's floors, only the {FLOORS_TRIED} most likely to give a false GO are shown."
