"""The conversion from a score to money, as arithmetic that a reader can redo."""

from collections.abc import Iterator
from dataclasses import replace

from orchestrator.common.wording import money, number, percent
from orchestrator.config.keys.value_keys import ONE_FOR_ONE, ValueSettings
from orchestrator.economics.value import stated_calls
from orchestrator.metrics.figures import estimate, figure, interval
from orchestrator.records.readings import Step, Value, Worth


def worded_value(value: Value, settings: ValueSettings) -> Value:
    def worded(worth: Worth) -> Worth:
        return replace(worth, steps=tuple(_steps(worth, settings)))

    return replace(
        value,
        from_match=worded(value.from_match),
        from_missing=value.from_missing and worded(value.from_missing),
        assumption=_assumption(value.from_match, settings),
    )


def _assumption(worth: Worth, settings: ValueSettings) -> str:
    """What the formula takes for granted, and then whatever the user has added."""
    formula = ONE_FOR_ONE
    if worth.scaled_misses is not None:
        each = worth.calls_per_week / stated_calls(settings)
        formula = (
            f"Today's {number(worth.scaled_misses)} misses a week fall in step with wrong answers, so each extra right "
            f"answer avoids {each:.3g} misses, if people act on the draft as it stands. Only a pilot can test that."
        )
    return formula if settings.assumption == ONE_FOR_ONE else f"{formula} {settings.assumption}"


def _steps(worth: Worth, settings: ValueSettings) -> Iterator[Step]:
    metric, currency, lift = worth.metric, settings.currency, worth.lift.estimate or 0
    rising = metric == "match"
    ours = percent(worth.baseline + lift if rising else worth.baseline - lift)
    theirs = (
        f"{percent(worth.baseline)} baseline ({'same rows' if worth.baseline_measured else 'stated, taken as exact'})"
    )
    yield Step(
        label=f"Lift in {metric}",
        working=f"{ours} - {theirs}" if rising else f"{theirs} - {ours}",
        result=estimate(metric, worth.lift, change=True),
    )
    points, weekly = figure(metric, lift, change=True), number(worth.calls_per_week * lift)
    if worth.scaled_misses is not None:
        scaled = percent(1 - worth.baseline if rising else worth.baseline)
        counted = "misses today" if settings.misses_per_week else "second trips, at the history's rate,"
        wrong = f"(100% - {percent(worth.baseline)} baseline = {scaled} wrong today)"
        avoided = f"{number(worth.scaled_misses)} {counted} x {points} / {wrong if rising else f'{scaled} baseline'}"
    else:
        share = f" x {percent(settings.share_of_calls)} of calls" if settings.share_of_calls else ""
        avoided = f"{number(settings.calls_per_week)} calls{share} x {points}"
    yield Step(label="Misses avoided a week", working=avoided, result=weekly)
    yield Step(
        label="Value a year",
        working=f"{weekly} x {money(settings.cost_per_miss, currency)} x {number(settings.weeks_per_year)} weeks",
        result=estimate("annual_value", worth.annual, currency=currency),
    )
    yield Step(
        label="Its 95% bounds",
        working=f"the same, at {interval(metric, worth.lift, change=True)}",
        result=interval("annual_value", worth.annual, currency=currency),
    )
    if worth.break_even is not None and settings.investment:
        working = (
            f"{percent(worth.baseline)} {'+' if rising else '-'} {money(settings.investment, currency)} / "
            f"{money(worth.per_point, currency)} a point"
        )
        yield Step(label=f"Break-even {metric}", working=working, result=percent(worth.break_even))
