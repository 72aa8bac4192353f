"""The conditions that are numbers, with what they leave out taken from `value`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from orchestrator.common.text import canonical
from orchestrator.config.keys.criterion_keys import PilotCondition
from orchestrator.config.keys.value_keys import ValueSettings
from orchestrator.config.schema import Location
from orchestrator.config.settings import Settings

ARM, CASES = "arm", "cases"
"""The columns of a pilot's file, beside one for each outcome."""


@dataclass(frozen=True, kw_only=True)
class PilotDesign:
    """The design of a pilot. All of it is signed, so nothing in it can be fitted to the pilot's results."""

    outcome: str
    falls_by: float
    expected_fall: float
    rate_today: float
    cases_per_week: float
    comparison_weeks: float | None
    alpha: float


def pilot_designs(settings: Settings) -> list[PilotDesign]:
    return [
        PilotDesign(
            outcome=condition.outcome,
            falls_by=condition.falls_by,
            expected_fall=condition.expected_fall or 0,
            rate_today=condition.rate_today or 0,
            cases_per_week=condition.cases_per_week or 0,
            comparison_weeks=condition.comparison_weeks,
            alpha=settings.criterion.alpha,
        )
        for condition in _filled(settings).values()
        if settings.criterion
    ]


def condition_problems(settings: Settings) -> Iterator[tuple[Location, str]]:
    taken = [ARM, CASES]
    for index, condition in _filled(settings).items():
        where = ("criterion", "conditions", index)
        if canonical(condition.outcome) in taken:
            yield (*where, "outcome"), f'is "{condition.outcome}", which names another column of the pilot\'s file.'
        taken.append(canonical(condition.outcome))
        if unset := [
            key for key in ("rate_today", "expected_fall", "cases_per_week") if getattr(condition, key) is None
        ]:
            yield where, f"needs {' and '.join(f'`{key}`' for key in unset)}, to size the pilot."
        elif (condition.expected_fall or 0) <= condition.falls_by:
            yield where, "needs an `expected_fall` above its `falls_by`: no pilot can show more than is there."
        elif (condition.rate_today or 0) * (1 - condition.falls_by) >= 1:
            yield (*where, "falls_by"), "allows the outcome in every case, so no pilot could miss it."


def _filled(settings: Settings) -> dict[int, PilotCondition]:
    """By place in the list. The first is taken to count the misses that `value` prices."""
    signed = settings.criterion.conditions if settings.criterion else ()
    numeric = {index: condition for index, condition in enumerate(signed) if isinstance(condition, PilotCondition)}
    if not (value := settings.value):
        return numeric
    return {
        index: replace(
            _as_misses(condition, value) if index == min(numeric) else condition,
            cases_per_week=condition.cases_per_week or value.calls_per_week,
        )
        for index, condition in numeric.items()
    }


def _as_misses(condition: PilotCondition, value: ValueSettings) -> PilotCondition:
    misses, rate, fall = value.misses_per_week, condition.rate_today, condition.expected_fall
    if rate is None and misses and misses < value.calls_per_week:
        rate = misses / value.calls_per_week
    if fall is None and misses and value.investment:
        break_even = value.investment / (misses * value.cost_per_miss * value.weeks_per_year)
        fall = break_even if break_even < 1 else None
    return replace(condition, rate_today=rate, expected_fall=fall)
