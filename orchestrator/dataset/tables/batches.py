"""What every kind of table file is read into: a header, and numbered rows of text."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from itertools import islice
from typing import NamedTuple

import msgspec

from orchestrator.common.errors import InputError

MAX_CELL_CHARACTERS = 131_072  # The csv module's own limit, which therefore holds for every format.
MAX_COLUMNS = 16_384
MAX_TABLE_ROWS = 5_000_000

BATCH_ROWS = 200
CELL_TOO_LONG = f"a cell is longer than the limit of {MAX_CELL_CHARACTERS:,} characters."


@dataclass(frozen=True)
class Header:
    """A file's column names and the count of rows `above` them. Only `delimited` cells can shift."""

    names: Sequence[str]
    above: int = 0
    delimited: bool = False


class Batch(NamedTuple):
    """Rows with their numbers. Checking many at once is what keeps a million of them quick."""

    numbers: Sequence[int]
    rows: Sequence[list[str]]


Batches = Iterator[Batch]
Rows = Iterator[tuple[int, list[str]]]


def batched(rows: Rows) -> Batches:
    while numbered := list(islice(rows, BATCH_ROWS)):
        yield Batch([number for number, _ in numbered], [cells for _, cells in numbered])


def as_cells(values: Iterable[object], name: str, number: int) -> list[str]:
    try:
        cells = [value if type(value) is str and "\r" not in value else _as_text(value) for value in values]
    except RecursionError:
        raise InputError(f"{name}:{number}: a value is nested too deeply.") from None
    if max(map(len, cells), default=0) > MAX_CELL_CHARACTERS:
        raise InputError(f"{name}:{number}: {CELL_TOO_LONG}")
    return cells


def _as_text(value: object) -> str:
    """A typed value as a person would write it. A list becomes a JSON list of texts."""
    match value:
        case None:
            return ""
        case str():
            return value.replace("\r\n", "\n").replace("\r", "\n")
        case bool():
            return str(value).lower()
        case float():
            return "" if math.isnan(value) else repr(value).removesuffix(".0")
        case datetime() if value.time() == time.min and value.tzinfo is None:
            return str(value.date())
        case list() if value and isinstance(value[0], tuple):  # A Parquet map comes as pairs.
            return _as_text(dict(value))
        case list():
            return msgspec.json.encode([_as_text(item) for item in value]).decode()
        case dict():
            return msgspec.json.encode(value).decode()
        case bytes():
            return value.decode("utf-8", errors="backslashreplace")
        case _:  # A spreadsheet's error, such as #N/A, has its text in `value`.
            return str(getattr(value, "value", value))
