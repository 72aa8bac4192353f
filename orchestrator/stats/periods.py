"""A sample's dates as a few periods with about as many rows each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from orchestrator.records.rows import Row

MOST_PERIODS, LEAST_PERIOD_ROWS = 12, 20
LEAST_MONTHS = 4
"""With dates in this many months or more, a period is made of whole months."""


@dataclass(frozen=True)
class Period:
    """From the day of its first row to the day of its last."""

    first: date
    last: date

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"


def periods_of(rows: Sequence[Row]) -> list[Period]:
    """Newest first, and counted from there so that the newest is never a remnant. Empty without dates."""
    days = Counter(row.date for row in rows if row.date)
    by_month = len({day.replace(day=1) for day in days}) >= LEAST_MONTHS
    steps: dict[date, list[date]] = {}
    for day in sorted(days, reverse=True):
        steps.setdefault(day.replace(day=1) if by_month else day, []).append(day)
    enough = max(days.total() / MOST_PERIODS, min(LEAST_PERIOD_ROWS, days.total() / 2))
    periods: list[Period] = []
    left, filled = days.total(), enough
    for step in steps.values():
        if filled >= enough and 2 * left >= enough:
            periods.append(Period(step[-1], step[0]))
            filled = 0
        else:
            periods[-1] = Period(step[-1], periods[-1].last)
        count = sum(days[day] for day in step)
        left, filled = left - count, filled + count
    return periods
