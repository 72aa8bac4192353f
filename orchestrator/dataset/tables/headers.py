"""Finding a table's header: the row, separator and sheet under which the wanted columns appear."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from orchestrator.common.errors import InputError, suggestion
from orchestrator.common.text import canonical

HEAD_ROWS = 100
"""How far down a file the header is looked for."""


class MissingColumnError(InputError):
    """A table lacks `column`. A caller that knows which setting named it can say so before `advice`."""

    def __init__(self, table: str, column: str, header: Sequence[str]) -> None:
        self.table, self.column = table, column
        self.advice = suggestion(column, [name[:80] for name in header if name])
        super().__init__(f'{table} has no column "{column}". {self.advice}')


@dataclass(frozen=True)
class TableHead:
    """One way to read the top of a file: one sheet, or its lines split by one separator."""

    way: str
    rows: Sequence[Sequence[str]]


def filled(cells: Sequence[str]) -> list[str]:
    """The cells that hold more than spaces."""
    return [cell for cell in map(str.strip, cells) if cell]


def find_headers(table: str, readings: Sequence[TableHead], wanted: Sequence[str]) -> list[tuple[str, int]]:
    """Each way that has a header, with the header's index among its rows; the likeliest first.

    With no `wanted` columns to go by, the header is the first row that is as full as the usual row.
    """
    guesses = sorted(
        ((reading, _guess(reading.rows)) for reading in readings if any(map(filled, reading.rows))),
        key=lambda guess: _regularity(guess[0].rows, guess[1]),
        reverse=True,
    )
    if not guesses:
        raise InputError(f"{table} is empty, or at least its first {HEAD_ROWS} rows are.")
    if not wanted:
        return [(reading.way, index) for reading, index in guesses]

    keys = set(map(canonical, wanted))
    found = []
    nearest, most = guesses[0][0].rows[guesses[0][1]], 0
    for reading, _ in guesses:
        for index, cells in enumerate(reading.rows):
            present = len(keys.intersection(map(canonical, cells)))
            if present == len(keys):
                found.append((reading.way, index))
                break
            if present > most:
                nearest, most = cells, present
    if not found:
        absent = next(name for name in wanted if canonical(name) not in map(canonical, nearest))
        raise MissingColumnError(table, absent, filled(nearest))
    return found


def _guess(rows: Sequence[Sequence[str]]) -> int:
    fullness = [len(filled(cells)) for cells in rows]
    counts = Counter(count for count in fullness if count > 1) or Counter([1])
    usual = max(counts, key=lambda count: (counts[count], count))
    # A data frame's index is saved under a blank first heading.
    return next(
        index
        for index, count in enumerate(fullness)
        if count >= usual or (count == usual - 1 > 1 and not rows[index][0].strip())
    )


def _regularity(rows: Sequence[Sequence[str]], header: int) -> tuple[float, int]:
    """How well a header fits the rows: a wrong separator gives one column, or rows of many widths."""
    width = len(rows[header])
    widths = [len(cells) for cells in rows if filled(cells)]
    # Rows that leave off their last cells fit a first line a little better than no separator at all does.
    short = sum(1 < cells < width for cells in widths) if header == 0 else 0
    share = (widths.count(width) + short / 3) / len(widths)
    return (share if width > 1 else share / 4, width)
