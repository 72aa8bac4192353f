"""How far each sheet of a workbook reaches, found without building its cells."""

import re
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO
lazy from xml.parsers import expat

lazy import olefile

_CHUNK_BYTES = 1_000_000
_XLSX_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>]*><(?:\w+:)?(?:v|is|f)\b')

# The kinds of record, from Microsoft's [MS-XLSB] and [MS-XLS].
_XLSB_ROW, _XLSB_CELLS = 0, frozenset((*range(2, 12), 62))
_XLS_SHEET, _XLS_PASSWORD, _XLS_RUN_OF_CELLS = 0x809, 0x2F, 0xBD
_XLS_CELLS = frozenset((0x6, 0xD6, 0xFD, 0x203, 0x204, 0x205, 0x27E))


@dataclass
class Extent:
    """The last row and column that hold a value, counted from 1, and how many values the file spells out."""

    rows: int = 0
    columns: int = 0
    filled: int = 0

    @property
    def cells(self) -> int:
        return self.rows * self.columns

    @property
    def corner(self) -> str:
        """As a spreadsheet names it, such as CQ1048576."""
        letters, column = "", self.columns
        while column:
            column, letter = divmod(column - 1, 26)
            letters = chr(ord("A") + letter) + letters
        return f"{letters}{self.rows}"

    def reach(self, row: int, column: int, filled: int = 1) -> None:
        self.rows, self.columns, self.filled = max(self.rows, row), max(self.columns, column), self.filled + filled


def zipped_extents(archive: zipfile.ZipFile) -> Iterator[Extent]:
    """Of an .xlsx, .xlsm, .xlsb or .ods workbook."""
    readers = {r"xl/worksheets/[^/]+\.xml": _xlsx, r"xl/worksheets/[^/]+\.bin": _xlsb, r"content\.xml": _ods}
    for pattern, read in readers.items():
        for member in filter(re.compile(pattern, re.IGNORECASE).fullmatch, archive.namelist()):
            with archive.open(member) as part:
                yield from read(part)


def xls_extents(path: Path) -> list[Extent]:
    if not olefile.isOleFile(path):
        return []
    with olefile.OleFileIO(path) as file:
        content = b"".join(file.openstream(name).read() for name in ("Workbook", "Book") if file.exists(name))
    sheets, end = [Extent()], 0
    while (start := end + 4) <= len(content):
        kind, size = struct.unpack_from("<2H", content, end)
        end = start + size
        if kind == _XLS_PASSWORD:
            return []
        if kind == _XLS_SHEET:
            sheets.append(Extent())
        elif kind in _XLS_CELLS or kind == _XLS_RUN_OF_CELLS:
            row, column = struct.unpack_from("<2H", content, start)
            count = size // 6 - 1 if kind == _XLS_RUN_OF_CELLS else 1
            sheets[-1].reach(row + 1, column + count, count)
    return sheets


def _xlsx(part: IO[bytes]) -> list[Extent]:
    sheet, overlap = Extent(), b""
    while chunk := part.read(_CHUNK_BYTES):
        if cells := _XLSX_CELL.findall(overlap + chunk):
            sheet.reach(int(cells[-1][1]), max(map(_position, {column for column, _ in cells})), len(cells))
        overlap = chunk[-200:]
    return [sheet]


def _position(column: bytes) -> int:
    """1 for A, 27 for AA."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(column)))


def _xlsb(part: IO[bytes]) -> list[Extent]:
    """A row's record and a cell's each start with its place."""
    sheet, content, row, end = Extent(), part.read(), 0, 0
    while end < len(content):
        kind, start = _seven_bit_number(content, end)
        size, start = _seven_bit_number(content, start)
        end = start + size
        if kind == _XLSB_ROW:
            row = int.from_bytes(content[start : start + 4], "little")
        elif kind in _XLSB_CELLS:
            sheet.reach(row + 1, int.from_bytes(content[start : start + 4], "little") + 1)
    return [sheet]


def _seven_bit_number(content: bytes, start: int) -> tuple[int, int]:
    """The number, and where it ends."""
    number = 0
    for place, byte in enumerate(content[start : start + 4]):
        number |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return number, start + place + 1
    return number, start + 4


def _ods(part: IO[bytes]) -> list[Extent]:
    """A cell has no address there: rows and cells follow one another, each with a count of its repeats."""
    sheets, row, column = [Extent()], 0, 0

    def start(element: str, attributes: dict[str, str]) -> None:
        nonlocal row, column
        if element in ("table:table-cell", "table:covered-table-cell"):
            column += int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes or "table:formula" in attributes:
                sheets[-1].reach(row, column)
        elif element == "table:table-row":
            row, column = row + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif element == "table:table":
            sheets.append(Extent())
            row = 0

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.ParseFile(part)
    return sheets
