"""One reader for every table: history, catalogue, side file, review sheet. Every cell is text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from operator import itemgetter
from pathlib import Path

from orchestrator.common.errors import InputError
from orchestrator.common.text import canonical, counted
from orchestrator.config.config import locate
from orchestrator.config.keys.history_keys import TableSettings
from orchestrator.dataset.tables.batches import MAX_TABLE_ROWS, Batches, Header
from orchestrator.dataset.tables.delimited import read_delimited
from orchestrator.dataset.tables.headers import MissingColumnError, filled
from orchestrator.dataset.tables.json_tables import read_json
from orchestrator.dataset.tables.parquet import read_parquet
from orchestrator.dataset.tables.text_files import open_text
from orchestrator.dataset.tables.workbooks import read_workbook

MAX_TABLE_BYTES = 4_000_000_000
MAX_FOOTER_ROWS = 5

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON = (".jsonl", ".ndjson", ".json")
PARQUET = (".parquet", ".pq")

_TOTAL = re.compile(r"((grand|sub)[ -]?)?(totals?|sum)\b[\W\d]*(rows|records)?\W*", re.IGNORECASE)
_FIGURE = re.compile(r"[\W\d]+|=.*")


class TableReader:
    """Iterates once over `(line or row number, cells)`, with exactly one cell under each name in `header`.

    Rows that are no data are counted by reason in `skipped`, which is whole once the iteration ends.
    """

    def __init__(self, name: str, header: Header, batches: Batches, *, pad: bool, skip_shifted: bool) -> None:
        names = [" ".join(cell.split()) for cell in header.names]
        while names and not names[-1]:
            names.pop()
        self.name = name
        self.header = tuple(names)
        self.skipped = Counter({"above the header": header.above} if header.above else {})
        self._source, self._batches, self._pad, self._skip_shifted = header, batches, pad, skip_shifted
        self._held: list[tuple[int, list[str], str]] = []

    def column(self, name: str) -> int:
        """The position of a column, case and spacing aside."""
        places = [index for index, heading in enumerate(self.header) if canonical(heading) == canonical(name)]
        if not places:
            raise MissingColumnError(self.name, name, self.header)
        if len(places) > 1:
            raise InputError(f'{self.name} has {len(places)} columns called "{name}". Rename all but one.')
        return places[0]

    def __iter__(self) -> Iterator[tuple[int, Sequence[str]]]:
        return chain.from_iterable(self._data())

    def _data(self) -> Iterator[Iterable[tuple[int, Sequence[str]]]]:
        width, heading, read = len(self.header), list(self._source.names), 0
        for numbers, rows in self._batches:
            if (read := read + len(rows)) > MAX_TABLE_ROWS:
                raise InputError(f"{self.name} has more than the limit of {MAX_TABLE_ROWS:,} rows.")
            all_data = (
                set(map(len, rows)) == {width}
                and all(map(str.strip, map(itemgetter(0), rows)))
                and heading not in rows
                and not (self._held or any(map(self._footer, rows[-MAX_FOOTER_ROWS:])))
            )
            numbered = zip(numbers, rows, strict=True)
            yield numbered if all_data else self._sifted(numbered)
        self.skipped.update(reason for _, _, reason in self._held)

    def _sifted(self, rows: Iterable[tuple[int, list[str]]]) -> Iterator[tuple[int, Sequence[str]]]:
        """The data among `rows`. A total or a note is known for one only when no data follows, so is held."""
        for number, cells in rows:
            if not any(map(str.strip, cells)):
                self.skipped["empty row"] += 1
            elif cells == self._source.names:
                self.skipped["repeated header"] += 1
            elif len(self._held) < MAX_FOOTER_ROWS and (reason := self._footer(cells)):
                self._held.append((number, cells, reason))
            else:
                for place, row, _ in (*self._held, (number, cells, "")):
                    if fitted := self._fit(place, row):
                        yield place, fitted
                self._held.clear()

    def _footer(self, cells: Sequence[str]) -> str | None:
        """Why this row would be no data, were it at the foot of the table."""
        first, *rest = filled(cells)
        if _TOTAL.fullmatch(first) and all(map(_FIGURE.fullmatch, rest)):
            return "totals row"
        if (self._held and not rest) or (len(cells) == 1 < len(self.header) and not self._pad):
            return "note below the table"
        return None

    def _fit(self, number: int, cells: list[str]) -> list[str] | None:
        """The row at the header's width; None if it is set aside. Cells are never moved or lost unseen."""
        width = len(self.header)
        if len(cells) == width or not self._source.delimited:
            return cells[:width]
        where = f"{self.name}:{number}: this row has {counted(len(cells), 'cell')}, and the header {width}."
        if len(cells) < width:
            if self._pad:
                return cells + [""] * (width - len(cells))
            raise InputError(
                f"{where} Put a cell with a line break in quotes. If rows just leave off their blank last "
                "cells, set `pad_short_rows: true`, or pass --pad-short-rows to `init`."
            )
        # Even a blank surplus cell may be a blank last cell that an unquoted separator pushed along.
        if len(cells) <= len(self._source.names):
            if not filled(cells[width:]):
                return cells[:width]
            if self._skip_shifted:
                self.skipped["cells shifted past the last heading"] += 1
                return None
        raise InputError(f"{where} Put a cell that holds the separator in quotes, or name every column.")


@contextmanager
def open_table(
    root: Path, settings: TableSettings, wanted: Sequence[str] = (), *, skip_shifted: bool = False
) -> Iterator[TableReader]:
    """The table whose header has every `wanted` column. The file's suffix gives its format.

    A row that spills into a column with no heading is refused, or with `skip_shifted` counted and left out.
    """
    path = locate(root, settings.path)
    with ExitStack() as stack:
        header, batches = _start(path, settings, wanted, stack)
        table = TableReader(
            path.name,
            header,
            _guarded(batches, path, settings),
            pad=settings.pad_short_rows,
            skip_shifted=skip_shifted,
        )
        for name in wanted:
            table.column(name)
        yield table


def _start(path: Path, settings: TableSettings, wanted: Sequence[str], stack: ExitStack) -> tuple[Header, Batches]:
    with _explained(path, settings):
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"{path.name} is larger than the limit of {MAX_TABLE_BYTES:,} bytes.")
        if not path.is_file():
            raise InputError(f"{path} is not a file.")
        suffix = path.suffix.lower()
        if suffix in WORKBOOKS:
            return read_workbook(path, path.name, settings, wanted)
        if suffix in PARQUET:
            return read_parquet(path, path.name)
        file, suffix = open_text(path, settings.encoding, stack)
        if suffix in (*WORKBOOKS, *PARQUET):
            raise InputError(f"{path.name} holds a {suffix} file, and only text can be read compressed. Unpack it.")
        if suffix in JSON:
            return read_json(file, path.name, wanted)
        return read_delimited(file, path.name, settings, wanted)


def _guarded(batches: Batches, path: Path, settings: TableSettings) -> Batches:
    with _explained(path, settings):
        yield from batches


@contextmanager
def _explained(path: Path, settings: TableSettings) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise InputError(
            f"{path.name} is not {settings.encoding} text. Set its `encoding`, or a command's --encoding (Excel "
            "writes cp1252 for CSV), or save it as CSV UTF-8. A workbook or a compressed file needs its own suffix."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
