"""Each kind of table file as numbered rows of text, from its header down."""

import csv
import math
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, time
from itertools import accumulate, islice, pairwise
from pathlib import Path
from typing import NamedTuple, TextIO

import msgspec
lazy from arro3 import io as arrow
lazy from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from orchestrator.common.errors import InputError, suggestion
from orchestrator.common.text import canonical
from orchestrator.config.keys.history_keys import TableSettings
from orchestrator.dataset.tables.headers import HEAD_ROWS, TableHead, filled, find_headers

MAX_CELL_CHARACTERS = 131_072  # The csv module's own limit, which therefore holds for every format.
MAX_LINE_CHARACTERS = 4_000_000
MAX_COLUMNS = 16_384
MAX_WORKBOOK_BYTES = 500_000_000

BATCH_ROWS = 200
SEPARATORS = (",", ";", "\t", "|")
_PARQUET_END = b"PAR1"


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


def _batched(rows: Rows) -> Batches:
    while numbered := list(islice(rows, BATCH_ROWS)):
        yield Batch([number for number, _ in numbered], [cells for _, cells in numbered])


def read_delimited(file: TextIO, name: str, settings: TableSettings, wanted: Sequence[str]) -> tuple[Header, Batches]:
    """CSV or TSV. Rows are numbered by the line on which they start."""
    if settings.separator in ('"', "\r", "\n"):
        raise InputError(f"The `separator` of {name} cannot be a quote or a line end.")
    head = _head(file)
    separators = [settings.separator] if settings.separator else SEPARATORS
    readings = {way: TableHead(way, list(_loose_rows(head, way))) for way in separators}
    if head and not any(reading.rows for reading in readings.values()):
        raise InputError(f"{name}:1: {_CELL_TOO_LONG}")
    separator, above = find_headers(name, list(readings.values()), wanted)[0]
    names = readings[separator].rows[above]
    file.seek(0)
    batches = _strict_batches(file, name, separator, above, len(names))
    # Some exports end every line with a separator, but not the header's.
    body = [cells for cells in readings[separator].rows[above + 1 :] if len(filled(cells)) > 1]
    if len(body) > 1 and all(len(cells) == len(names) + 1 and not cells[-1].strip() for cells in body):
        names = [*names, ""]
    return Header(names, above, delimited=True), batches


def _lines(file: TextIO, name: str) -> Iterator[str]:
    """Refuses a line past the limit without reading it whole."""
    while line := file.readline(MAX_LINE_CHARACTERS + 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise InputError(f"{name} has a line over the limit of {MAX_LINE_CHARACTERS:,} characters.")
        yield line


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


_CELL_TOO_LONG = f"a cell is longer than the limit of {MAX_CELL_CHARACTERS:,} characters."
_QUOTING = 'A cell that holds a quote must be in quotes, with each inner quote doubled: "a 2"" hose".'
_SWALLOWED = f"and seems to hold whole rows. {_QUOTING} If it is right, save the table as .xlsx or JSONL."


def _strict_batches(file: TextIO, name: str, separator: str, above: int, width: int) -> Batches:
    lines = _lines(file, name)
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
            raise InputError(f"{where}: {_CELL_TOO_LONG} Is a quote left open?") from None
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


def read_json_lines(file: TextIO, name: str, wanted: Sequence[str]) -> tuple[Header, Batches]:
    """One object a line. The columns are the keys of the first objects, and any wanted key further down."""
    names: dict[str, str] = {}
    keys = set(map(canonical, wanted))
    for count, (number, record) in enumerate(_objects(file, name)):
        if count >= HEAD_ROWS and keys <= names.keys():
            break
        for key in record:
            names.setdefault(canonical(key), key)
        if len(names) > MAX_COLUMNS:
            raise InputError(f"{name}:{number}: there are more than {MAX_COLUMNS:,} different keys.")
    file.seek(0)
    if not names:
        raise InputError(f"{name} is empty.")
    return Header(list(names.values())), _batched(_json_rows(file, name, names))


def _objects(file: TextIO, name: str) -> Iterator[tuple[int, dict[str, object]]]:
    decoder = msgspec.json.Decoder(dict[str, object], float_hook=str)  # 1.50 stays "1.50".
    for number, line in enumerate(_lines(file, name), 1):
        try:
            yield number, decoder.decode(line) if line.strip() else {}
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{name}:{number}: each line must be one JSON object ({error}).") from None


def _json_rows(file: TextIO, name: str, names: dict[str, str]) -> Rows:
    spellings = set(names.values())
    for number, record in _objects(file, name):
        if not spellings.issuperset(record):
            record = {names.get(canonical(key), ""): value for key, value in record.items()}
        yield number, _as_cells(map(record.get, names.values()), name, number)


def read_workbook(path: Path, name: str, settings: TableSettings, wanted: Sequence[str]) -> tuple[Header, Batches]:
    """The one visible sheet that has the wanted columns. Rows have the numbers that Excel shows."""
    merges = path.suffix.lower() != ".ods"  # The library cannot tell them there.

    def rows(sheet: str) -> Rows:
        return _sheet_rows(sheets[sheet], name, merges=merges)

    try:
        if _unpacked_size(path) > MAX_WORKBOOK_BYTES:
            raise InputError(f"{name} unpacks to more than {MAX_WORKBOOK_BYTES:,} bytes. Save it as CSV.")
        with CalamineWorkbook.from_path(path) as book:
            shown = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
            ]
            chosen = [_sheet_named(settings.sheet, book.sheet_names, name)] if settings.sheet else shown
            sheets = {sheet: book.get_sheet_by_name(sheet, load_merged_cells=merges) for sheet in chosen}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {name} as a workbook: {error}.") from None
    heads = {sheet: [cells for _, cells in islice(rows(sheet), HEAD_ROWS)] for sheet in sheets}
    found = find_headers(name, [TableHead(*head) for head in heads.items()], wanted)
    if not wanted:  # A sheet of notes has one column, and is no rival to a table.
        found = [(way, index) for way, index in found if len(filled(heads[way][index])) > 1] or found
    if len(found) > 1:
        rivals = ", ".join(f'"{sheet}"' for sheet, _ in found)
        raise InputError(f"{name} has such a table on several sheets: {rivals}. Choose one with `sheet`.")
    sheet, above = found[0]
    return Header(heads[sheet][above], above), _batched(islice(rows(sheet), above + 1, None))


def _sheet_rows(sheet: CalamineSheet, name: str, *, merges: bool) -> Rows:
    """A cell that is merged down several rows is the cell of each, as it looks on screen."""
    if sheet.start is None:
        return
    starts: dict[int, list[tuple[int, int]]] = {}
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        if 0 <= (column := left - sheet.start[1]) < sheet.width:
            starts.setdefault(top, []).append((column, bottom))
    merged: dict[int, tuple[int, str]] = {}
    values: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for index, row in enumerate(values):
        cells = _as_cells(row, name, index + 1)
        merged.update({column: (bottom, cells[column]) for column, bottom in starts.get(index, ())})
        # A row that is empty but for a merged cell only makes the row above it taller.
        for column, (bottom, cell) in merged.items() if filled(cells) else ():
            if index <= bottom:
                cells[column] = cell
        yield index + 1, cells


def _unpacked_size(path: Path) -> int:
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def _sheet_named(sheet: str, sheets: Sequence[str], name: str) -> str:
    for candidate in sheets:
        if canonical(candidate) == canonical(sheet):
            return candidate
    raise InputError(f'`sheet` is "{sheet}", but {name} has no such sheet. {suggestion(sheet, sheets)}')


def read_parquet(path: Path, name: str) -> tuple[Header, Batches]:
    """Read a batch at a time, so that memory does not grow with the file."""

    def rows() -> Rows:
        number = 0
        with _parquet_errors(name):
            for batch in batches:
                for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    number += 1
                    yield number, _as_cells(values, name, number)

    with path.open("rb") as file:  # The library would print a panic for a file that is no Parquet, or is cut short.
        file.seek(max(path.stat().st_size - len(_PARQUET_END), 0))
        if file.read() != _PARQUET_END:
            raise InputError(f"Cannot read {name} as Parquet: it is another format, or cut short. Export it again.")
    with _parquet_errors(name):
        batches = arrow.read_parquet(path)
    return Header(batches.schema.names), _batched(rows())


@contextmanager
def _parquet_errors(name: str) -> Iterator[None]:
    """The library has no exception class of its own, and its panics are not even an `Exception`."""
    try:
        yield
    except InputError, KeyboardInterrupt, SystemExit, GeneratorExit:
        raise
    except BaseException as error:
        raise InputError(f"Cannot read {name} as Parquet: {error}. Export it again.") from None


def _as_cells(values: Iterable[object], name: str, number: int) -> list[str]:
    try:
        cells = [value if type(value) is str and "\r" not in value else _as_text(value) for value in values]
    except RecursionError:
        raise InputError(f"{name}:{number}: a value is nested too deeply.") from None
    if max(map(len, cells), default=0) > MAX_CELL_CHARACTERS:
        raise InputError(f"{name}:{number}: {_CELL_TOO_LONG}")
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
