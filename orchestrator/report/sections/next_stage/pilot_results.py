"""What the pilot showed of the signed conditions, and what it cannot show."""

from collections.abc import Callable, Iterator

from orchestrator.common.text import counted
from orchestrator.common.wording import money, number, percent
from orchestrator.config.keys.value_keys import ValueSettings
from orchestrator.config.settings import Settings
from orchestrator.decision.pilot_outcome import LONGEST
from orchestrator.records.results.pilots import ConditionResult, Gain, Pilot, PilotValue, Tally
from orchestrator.report.blocks import Cell, Notes, Section, Table, details, section
from orchestrator.report.run_report import Report
from orchestrator.report.wording.pilot_wording import required_change

_LIMITS = (
    (
        "A before-and-after comparison cannot show that the model caused the change. The season, the mix of cases, "
        "the staff, being watched, or a pilot begun after a bad spell can each do the same. Only cases assigned to "
        "the arms by chance, over the same weeks, rule those out."
    ),
    "The bounds take cases as independent, and say nothing of other sites or of how long the change lasts.",
)


def pilot_section(report: Report) -> Section:
    if (pilot := report.findings.pilot) is None:
        return section("pilot", "The pilot")
    settings = report.findings.run.config.settings
    assert settings.criterion
    table = Table(
        title="",
        columns=("Outcome", "Must show", "Comparison", "Pilot", "Fall", "Condition"),
        rows=tuple(map(_row, pilot.conditions)),
        kind="text",
        note=f"From {pilot.file}, read on {pilot.at:%Y-%m-%d}. Each bound holds with "
        f"{number(100 - 100 * settings.criterion.alpha)}% confidence, however often the pilot is checked.",
    )
    title = f"The pilot: {pilot.state}"
    return section("pilot", title, table, Notes("", tuple(_notes(pilot, settings))), Notes("Its limits", _LIMITS))


def _row(result: ConditionResult) -> tuple[Cell, ...]:
    return (
        Cell(result.outcome),
        Cell(required_change(result.falls_by)),
        _rate(result.arms.comparison),
        _rate(result.arms.pilot),
        Cell(_with_bounds(result.fall, lambda share: percent(share, 1))),
        Cell(result.state),
    )


def _rate(tally: Tally) -> Cell:
    unknown = f"{tally.unknown:,} unknown" if tally.unknown else None
    return Cell(percent(tally.events / tally.cases), details(f"{tally.events:,} of {tally.cases:,}", unknown))


def _with_bounds(gain: Gain, shown: Callable[[float], str]) -> str:
    estimate = "unknown" if gain.estimate is None else shown(gain.estimate)
    if gain.lower is None or gain.upper is None:
        return f"{estimate} (too few cases for bounds)"
    return f"{estimate} ({shown(gain.lower)} to {shown(gain.upper)})"


def _notes(pilot: Pilot, settings: Settings) -> Iterator[str]:
    for result in pilot.conditions:
        planned = f"the {counted(result.planned_cases, 'case')} planned"
        if result.ran_out:
            yield f"{result.outcome}: the pilot has had {LONGEST} times {planned}, and has not shown the change."
        elif result.state == "too early":
            yield f"{result.outcome}: the pilot has had {result.arms.pilot.cases:,} of {planned}."
    if any(result.arms.pilot.unknown or result.arms.comparison.unknown for result in pilot.conditions):
        yield "An unknown outcome counts against the pilot, except in the upper bound. Fill them in to narrow it."
    if pilot.value and settings.value:
        yield _value_sentence(pilot.value, settings.value)
    if settings.criterion and len(settings.criterion.conditions) > len(pilot.conditions):
        yield "The conditions that were signed in words are not tested here. People must judge those."
    if not pilot.final_go:
        yield f"Run {pilot.run} has no final GO, and a pilot does not stand in for one."


def _value_sentence(value: PilotValue, settings: ValueSettings) -> str:
    annual = _with_bounds(value.annual, lambda amount: money(amount, value.currency))
    working = (
        f"the fall x {number(value.misses_per_week)} misses a week x {money(settings.cost_per_miss, value.currency)} "
        f"x {number(settings.weeks_per_year)} weeks"
    )
    repay = f" It must repay {money(settings.investment, value.currency)}." if settings.investment else ""
    return f"At the measured rate a year is worth {annual}: {working}.{repay}"
