"""CSV and its like: text with a separator between cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, pairwise
from typing import TextIO

from orchestrator.common.errors import InputError
from orchestrator.config.keys.history_keys import TableSettings
from orchestrator.dataset.tables.batches import (
    BATCH_ROWS,
    CELL_TOO_LONG,
    MAX_COLUMNS,
    Batch,
    Batches,
    Header,
)
from orchestrator.dataset.tables.headers import HEAD_ROWS, TableHead, filled, find_headers
from orchestrator.dataset.tables.text_files import MAX_LINE_CHARACTERS, lines_of

SEPARATORS = (",", ";", "\t", "|")
_QUOTING = 'A cell that holds a quote must be in quotes, with each inner quote doubled: "a 2"" hose".'
_SWALLOWED = f"and seems to hold whole rows. {_QUOTING} If it is right, save the table as .xlsx or JSONL."


def read_delimited(file: TextIO, name: str, settings: TableSettings, wanted: Sequence[str]) -> tuple[Header, Batches]:
    """CSV or TSV. Rows are numbered by the line on which they start."""
    if settings.separator in ('"', "\r", "\n"):
        raise InputError(f"The `separator` of {name} cannot be a quote or a line end.")
    head = _head(file)
    separators = [settings.separator] if settings.separator else SEPARATORS
    readings = {way: TableHead(way, list(_loose_rows(head, way))) for way in separators}
    if head and not any(reading.rows for reading in readings.values()):
        raise InputError(f"{name}:1: {CELL_TOO_LONG}")
    separator, above = find_headers(name, list(readings.values()), wanted)[0]
    names = readings[separator].rows[above]
    file.seek(0)
    batches = _strict_batches(file, name, separator, above, len(names))
    # Some exports end every line with a separator, but not the header's.
    body = [cells for cells in readings[separator].rows[above + 1 :] if len(filled(cells)) > 1]
    if len(body) > 1 and all(len(cells) == len(names) + 1 and not cells[-1].strip() for cells in body):
        names = [*names, ""]
    return Header(names, above, delimited=True), batches


def _head(file: TextIO) -> list[str]:
    return file.read(MAX_LINE_CHARACTERS // 4).split("\n")[: HEAD_ROWS * 10]


def _loose_rows(lines: Sequence[str], separator: str) -> Iterator[list[str]]:
    """What can be read under a separator that may be the wrong one."""
    try:
        reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
        for cells in islice(reader, HEAD_ROWS):
            yield cells[:MAX_COLUMNS]
    except csv.Error:
        return


def _strict_batches(file: TextIO, name: str, separator: str, above: int, width: int) -> Batches:
    lines = lines_of(file, name)
    title = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    start = 1
    try:
        list(islice(title, above + 1))
        while True:
            rows, start = [], title.line_num + reader.line_num + 1
            for cells in islice(reader, BATCH_ROWS):
                if len(cells) > MAX_COLUMNS:
                    line = _starting_lines(rows, start)[-1]
                    raise InputError(f"{name}:{line}: this row is over the limit of {MAX_COLUMNS:,} columns.")
                rows.append(cells)
            if not rows:
                return
            numbers: Sequence[int] = range(start, title.line_num + reader.line_num + 1)
            if len(numbers) > len(rows):
                *numbers, _ = edges = _starting_lines(rows, start)
                for cells, (first, after) in zip(rows, pairwise(edges), strict=True):
                    if after - first > 1 and _swallows_rows(cells, separator, width):
                        raise InputError(
                            f"{name}:{first}: a quote opens a cell that runs to line {after - 1} {_SWALLOWED}"
                        )
            yield Batch(numbers, rows)
    except csv.Error as error:
        where = f"{name}:{_starting_lines(rows, start)[-1]}"
        if "field limit" in str(error):
            raise InputError(f"{where}: {CELL_TOO_LONG} Is a quote left open?") from None
        raise InputError(f"{where}: a quote is not closed where its cell ends. {_QUOTING}") from None


def _starting_lines(rows: Sequence[Sequence[str]], start: int) -> list[int]:
    """The line on which each row starts, and then the line after the last."""
    return list(accumulate(("".join(cells).count("\n") + 1 for cells in rows), initial=start))


def _swallows_rows(cells: Sequence[str], separator: str, width: int) -> bool:
    """Two stray quotes make valid CSV of all the rows between them.

    Then each line has a row's worth of separators, and not as prose has them: before a space, or in 1,000.
    """
    if any(line.strip(" ") and line.count(separator) < width - 1 for line in separator.join(cells).split("\n")):
        return False
    bare = re.compile(rf"{re.escape(separator)}(?![ \n]|(?<=\d,)\d{{3}}\b)")
    return any(len(bare.findall(cell)) >= max(width - 2, 1) for cell in cells if "\n" in cell)
