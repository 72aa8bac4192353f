"""One case from all the rows that share an id, as in an export with a row for each part."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict

import msgspec

from orchestrator.common.errors import InputError
from orchestrator.common.text import canonical
from orchestrator.config.keys.history_keys import HistorySettings
from orchestrator.dataset.history.cells import CellError, Cells
from orchestrator.dataset.history.dates import Dates
from orchestrator.dataset.prompts.attached_files import paths_in
from orchestrator.dataset.tables.reader import TableReader

Numbered = tuple[int, list[str]]

_pack = msgspec.msgpack.Encoder().encode
_unpack = msgspec.msgpack.Decoder(Numbered).decode


def combined_rows(
    table: TableReader, history: HistorySettings, read: Cells, dates: Dates, folded: Counter[str]
) -> Iterator[Numbered]:
    """Each id's first row, with what its later rows add. Those are counted in `folded`, and may lie anywhere."""
    at = {role: table.column(name) for role, name in asdict(history.columns).items() if name}
    others = (*history.context.values(), *history.fields.values(), *(rule.column for rule in history.categories.rules))
    used = {*at.values(), *(table.column(name) for name in others if name)}
    joins: dict[str, Callable[[Sequence[str]], str]] = {
        "truth": read.all_labels,
        "baseline": read.all_labels,
        "second_trip": lambda flags: next(filter(read.second_trip, flags), flags[0]),
        "date": lambda days: min(days, key=dates.read),
        "images": _all_paths,
        "documents": _all_paths,
    }
    join_at = {at[role]: join for role, join in joins.items() if role in at}
    first, later = _by_id(table, at["id"], used, read)
    for row_id, packed in first.items():
        number, cells = _unpack(packed)
        if row_id in later:
            rows = [(number, cells), *map(_unpack, later.pop(row_id))]
            folded["combined with an earlier row"] += len(rows) - 1
            for index in used:
                given = [(line, cell) for line, row in rows if (cell := read.plain(row[index]))]
                try:
                    if len(given) > 1 and index in join_at:
                        cells[index] = join_at[index]([cell for _, cell in given])
                    elif given:
                        cells[index] = _agreed(table.header[index], given)
                except CellError as error:
                    raise InputError(f'{table.name}:{number}: in the rows of "{row_id[:80]}", {error}') from None
        yield number, cells


def _all_paths(cells: Sequence[str]) -> str:
    return json.dumps([path for cell in cells for path in paths_in(cell)])


def _by_id(
    table: TableReader, id_at: int, used: set[int], read: Cells
) -> tuple[dict[str, bytes], dict[str, list[bytes]]]:
    """Every case waits for the end of the file, so rows are packed, without the cells that add nothing."""
    first: dict[str, bytes] = {}
    later: dict[str, list[bytes]] = {}
    for number, row in table:
        cells = [cell if index in used else "" for index, cell in enumerate(row)]
        if not (row_id := read.plain(cells[id_at])):
            raise InputError(
                f"{table.name}:{number}: the id is blank, and `history.combine_rows` joins rows by it. "
                "If this row belongs with the one above, fill the ids down."
            )
        if row_id in first:
            known = _unpack(first[row_id])[1]
            added = ["" if cell == same else cell for cell, same in zip(cells, known, strict=True)]
            later.setdefault(row_id, []).append(_pack((number, added)))
        else:
            first[row_id] = _pack((number, cells))
    return first, later


def _agreed(column: str, given: Sequence[tuple[int, str]]) -> str:
    (first_line, first), *rest = given
    for line, cell in rest:
        if canonical(cell) != canonical(first):
            raise CellError(
                f'"{column}" is "{first[:60]}" on line {first_line} and "{cell[:60]}" on line {line}. Rows that are '
                "combined may differ only in their answers, dates and files. Make them agree, give separate "
                "cases separate ids, or do not use that column."
            )
    return first
