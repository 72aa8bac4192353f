"""What is wrong with a criterion before it is signed: it cannot fail, cannot pass, or asks for too little."""

from collections.abc import Iterator

from orchestrator.common.wording import listed, money, percent
from orchestrator.config.config import Config
from orchestrator.decision.checks import Bar, bars_of, turned
from orchestrator.economics.value import stated_baseline
from orchestrator.metrics.figures import figure
from orchestrator.planning.adequacy import thin_categories
from orchestrator.planning.goals import Goal, criterion_of
from orchestrator.planning.history_warnings import history_warnings
from orchestrator.planning.simulation import Simulation, baselines_of
from orchestrator.records.results.plan import Concern
from orchestrator.records.rows import Sample
from orchestrator.scoring.judge_correction import judge_reviews, reviewed_rows
from orchestrator.scoring.replies import best_constant
from orchestrator.stats.measure import exact
from orchestrator.stats.series import HIGH, LOW, Series


def concerns_of(config: Config, sample: Sample, simulation: Simulation) -> list[Concern]:
    """`sample` lends its truths and baseline answers, and `simulation` the shape of the sample to be judged."""
    bars = [bar for bar in bars_of(criterion_of(config), sample.strata) if not bar.regression]
    found = [
        *(Concern(kind="cannot_pass", message=why) for why in _cannot_pass(config, bars, simulation)),
        *(Concern(kind="cannot_pass", message=why) for why in _above_ceiling(sample, simulation)),
        *(Concern(kind="cannot_pass", message=why) for why in _too_few_marks(config, sample, bars, simulation)),
        *(Concern(kind="cannot_fail", message=why) for why in _cannot_fail(config, sample, bars, simulation)),
        *(Concern(kind="below_baseline", message=why) for why in _below_baseline(config, sample, simulation)),
        *(Concern(kind="below_break_even", message=why) for why in _below_break_even(simulation)),
    ]
    return list(dict.fromkeys(found))


def thin_concerns(config: Config, sample: Sample) -> list[Concern]:
    """What the sample and its history lack, whatever the criterion."""
    thin = [
        Concern(kind="cannot_pass" if thin.blocking else "thin_category", message=thin.message)
        for thin in thin_categories(config, sample)
    ]
    warnings = history_warnings(config.settings.history, sample)
    return [*thin, *(Concern(kind="history", message=warning) for warning in warnings)]


def marking_notes(config: Config) -> Iterator[str]:
    for metric, review in judge_reviews(config).items():
        yield (
            f"A GO is final only once people have marked about {review.rows:,} rows (`review export`), which correct "
            f"{metric}. The judge scores every row. These chances are for the marks alone; a good judge adds to them."
        )


def _above_ceiling(sample: Sample, simulation: Simulation) -> Iterator[str]:
    goal, conflicts = _overall(simulation, "match"), sample.census.conflicts
    if goal and conflicts and conflicts.ceiling < goal.level:
        yield (
            f"The bar on match, {percent(float(goal.level))}, is above the {percent(conflicts.ceiling)} that the "
            "history's truths allow. Mend the history, or lower the bar."
        )


def _cannot_pass(config: Config, bars: list[Bar], simulation: Simulation) -> Iterator[str]:
    rule = criterion_of(config).rule
    perfect = simulation.passes(dict.fromkeys(simulation.traits, (1.0,) * len(simulation.strata)), rule)
    for goal in simulation.goals:
        name = goal.bar.metric.name
        if goal.level > 1:
            yield f"{name} needs a match rate of {percent(float(goal.level))}. Lower its bar."
        elif goal.level == 1 and rule == "confidence":
            yield f"No bound can show that {name} is perfect. Leave its bar some room, or use `rule: estimate`."
        elif not perfect[goal] and goal.bar.category is None and not _partly_marked(simulation, name):
            yield f"{name} cannot clear its bar on these rows, even if every one is perfect. Draw more."
    for bar in bars:
        if bar.metric.kind in ("p95", "point") and bar.threshold <= 0:
            yield f"{bar.metric.name} is never at or under {float(bar.threshold):g}. Raise its ceiling."
        if bar.metric.kind == "money" and simulation.conversion and not simulation.conversion.per_unit:
            yield "annual_value is unknown: the baseline has no misses for `value.misses_per_week` to scale."
    unpriced = [
        name
        for name, candidate in config.settings.candidates.items()
        if candidate.model and not candidate.usd_per_million
    ]
    if unpriced and any(bar.metric.name == "cost_per_call" for bar in bars):
        yield f"cost_per_call is unknown for {listed(unpriced)}, and unknown never passes. Set `usd_per_million`."


def _partly_marked(simulation: Simulation, metric: str) -> bool:
    return metric in simulation.marks and simulation.as_marked(metric).counts != simulation.counts


def _too_few_marks(config: Config, sample: Sample, bars: list[Bar], simulation: Simulation) -> Iterator[str]:
    for metric, review in judge_reviews(config).items():
        perfect = Series.of(sample, dict.fromkeys(drawn := reviewed_rows(sample, review.rows), 1), scope=drawn)
        own = (bar for bar in bars if bar.metric.name == metric and len(drawn) < len(sample.rows))
        if any(perfect.only(b.category).mean_bounds(simulation.alphas.go)[LOW] < (b.level or 0) for b in own):
            yield f"{review.rows:,} marks cannot clear every bar on {metric}, even if perfect. Raise `review_rows`."


def _cannot_fail(config: Config, sample: Sample, bars: list[Bar], simulation: Simulation) -> Iterator[str]:
    void = [bar for bar in bars if bar.metric.kind == "mean" and turned(bar.metric, bar.threshold) <= 0]
    for bar in void:
        limit = figure(bar.metric.name, float(bar.threshold))
        yield f"Every result meets {bar.metric.name} {bar.direction.replace('_', ' ')} {limit}."
    checked = (config.row_metrics.get(bar.metric.name, bar.metric) for bar in bars if bar not in void)
    telling = {metric.name: metric.loophole for metric in checked if metric.reads_truth}
    if not telling and config.settings.history.free_text:
        if not judge_reviews(config):
            yield "No check asks whether an answer is right. Add a bar on a judge's metric or on `human.<name>`."
    elif not telling:
        yield "No check compares an answer with the truth, so wrong answers would pass. Add a bar on `match`."
    elif len(telling) == 1 and (loophole := telling[metric := min(telling)]):
        yield f"Only {metric} is held against the truth. {loophole} Add a bar on `match` or `f1`."
    if (goal := _overall(simulation, "match")) and goal.level > 0 and sample.rows:
        constant = best_constant(sample, config.alias_keys)
        if constant.match >= float(goal.level):
            yield (
                f"Giving the commonest answer every time would match {percent(constant.match)} of the traffic, "
                f"which meets the bar of {percent(float(goal.level))}. Raise it."
            )


def _below_baseline(config: Config, sample: Sample, simulation: Simulation) -> Iterator[str]:
    names = [metric.name for metric in config.answer_metrics if not metric.reads_reply]
    goals = {name: goal for name in names if (goal := _overall(simulation, name))}
    baselines = baselines_of(config, sample, goals)
    for name, goal in goals.items():
        metric, people = goal.bar.metric, baselines.get(name)
        stated = stated_baseline(config.settings.value, name)
        # A row without a baseline answer counts against people, so that the warning is never a false alarm.
        rate = people.mean(LOW if metric.higher_is_better else HIGH) if people else stated
        if rate is not None and turned(metric, exact(float(rate))) > goal.level:
            yield (
                f"The bar on {name}, {figure(name, float(goal.bar.threshold))}, is worse than people do today "
                f"({figure(name, float(rate))}), so it would pass a step backwards."
            )


def _below_break_even(simulation: Simulation) -> Iterator[str]:
    if not (conversion := simulation.conversion) or not (investment := conversion.settings.investment):
        return
    if (break_even := conversion.rate_worth(investment)) is None:
        return
    goal, cost = _overall(simulation, "match"), money(investment, conversion.settings.currency)
    guarded = any(g.bar.metric.kind == "money" and g.bar.threshold >= exact(investment) for g in simulation.goals)
    point = f"{percent(break_even)}, at which a year repays {cost}"
    if goal and float(goal.level) < break_even:
        advice = "The annual_value check is the real bar." if guarded else "Raise it, or add a check on annual_value."
        yield f"The bar on match, {percent(float(goal.level))}, is below the break-even of {point}. {advice}"
    elif not goal and not guarded:
        yield f"No check asks for the break-even match rate of {point}. Add a bar on `match` or annual_value."


def _overall(simulation: Simulation, metric: str) -> Goal | None:
    """The strictest bar on a metric over all the traffic."""
    goals = [goal for goal in simulation.goals if (goal.bar.metric.name, goal.bar.category) == (metric, None)]
    return max(goals, key=lambda goal: goal.level, default=None)
