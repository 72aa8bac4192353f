"""Dates as exports spell them. The day is taken as written, whatever time or zone follows it."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cached_property, lru_cache

lazy from dateutil import parser

from orchestrator.config.keys.history_keys import DateOrder
from orchestrator.dataset.history.cells import CellError

YEARS = range(1900, 2200)

_TIME = re.compile(r"(?:T|\b)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm])?(?: ?(?:[+-]\d\d:?\d\d|[A-Z]{1,5}\b))*")
_THREE_NUMBERS = re.compile(r"\b(\d\d?)([/. -]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b")
_LAYOUTS: dict[DateOrder, tuple[str, ...]] = {
    "day_first": ("%d %m %Y", "%d %m %y"),
    "month_first": ("%m %d %Y", "%m %d %y"),
    "year_first": ("%y %m %d",),
}
_COUNTS = {
    5: (date(1899, 12, 30), timedelta(days=1)),
    10: (date(1970, 1, 1), timedelta(seconds=1)),
    13: (date(1970, 1, 1), timedelta(milliseconds=1)),
}
"""By the digits of a bare number: a spreadsheet's serial day, and Unix time."""


def readings(cell: str) -> dict[DateOrder, date]:
    """The day that a cell means under each order in which it can be read. Empty if it is no date."""
    return _readings(_without_time(cell))


def possible_orders(cells: Iterable[str]) -> list[DateOrder]:
    """The orders that fit a column: one if its cells settle it or it makes no difference. Other text is passed over."""
    orders, differ = list(_LAYOUTS), False
    for found in map(readings, cells):
        if fitting := [order for order in orders if order in found]:
            orders, differ = fitting, differ or len({found[order] for order in fitting}) > 1
        if len(orders) == 1:
            break
    return orders if differ else orders[:1]


class Dates:
    """Reads one column. `whole_column` is called only if a cell needs an order and none is stated."""

    def __init__(self, column: str, order: DateOrder | None, whole_column: Callable[[], Iterable[str]]) -> None:
        self._column, self._stated, self._whole_column = column, order, whole_column
        self._day = lru_cache(maxsize=50_000)(self._read)

    def read(self, cell: str) -> date:
        return self._day(_without_time(cell))

    def _read(self, text: str) -> date:
        found, problem = _readings(text), f'"{self._column}" is "{text[:80]}"'
        if not found:
            raise CellError(
                f"{problem}, but must be a date such as 2027-01-31, or blank. If it means unknown, add it to "
                "`history.missing_values`."
            )
        if len(found) == len(_LAYOUTS) and len(set(found.values())) == 1:
            return found["day_first"]
        if len(self._orders) > 1:
            raise CellError(
                f"{problem}, and no date in that column shows which number is the day. Set `history.date_order` to "
                f"{' or '.join(f'`{order}`' for order in self._orders)}."
            )
        if (order := self._orders[0]) not in found:
            source = "`history.date_order` is" if self._stated else "other dates there are"
            raise CellError(f"{problem}, but {source} {order}. Write the whole column one way.")
        return found[order]

    @cached_property
    def _orders(self) -> list[DateOrder]:
        return [self._stated] if self._stated else possible_orders(self._whole_column())


def _without_time(cell: str) -> str:
    """What is left repeats from row to row, so it is read once."""
    if cell[4:5] == cell[7:8] == "-" and cell[10:11] in "T ":
        return cell[:10]
    return _TIME.sub("", cell[:80]).strip(" ,")


@lru_cache(maxsize=50_000)
def _readings(text: str) -> dict[DateOrder, date]:
    found: dict[DateOrder, date] = {}
    if numbers := _THREE_NUMBERS.search(text):
        for order, layouts in _LAYOUTS.items():
            for layout in layouts:
                with suppress(ValueError):
                    found[order] = date.strptime(" ".join(numbers.group(1, 3, 4)), layout)
    else:
        with suppress(ValueError, ArithmeticError):
            found = dict.fromkeys(_LAYOUTS, _plain_date(text))
    return {order: day for order, day in found.items() if day.year in YEARS}


def _plain_date(text: str) -> date:
    """A date that can be read in one way only. One that names no year gets the year 1."""
    if number := re.fullmatch(r"(\d+)(\.\d+)?", text):
        if len(number[1]) not in _COUNTS:
            return date.fromisoformat(text)
        start, unit = _COUNTS[len(number[1])]
        return start + unit * int(number[1])
    return parser.parse(text, default=datetime(1, 1, 1, tzinfo=UTC), ignoretz=True).date()
