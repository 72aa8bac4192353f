"""Refusing a workbook that would not fit in memory, before the library that would abort on it opens it."""

import re
import zipfile
from pathlib import Path
from typing import IO

from orchestrator.common.errors import InputError

MAX_WORKBOOK_BYTES = 500_000_000

# The library takes 32 bytes for every cell, blank or not, of the rectangle around a sheet's filled cells.
MAX_SHEET_CELLS = 50_000_000
FREE_CELLS, CELLS_PER_FILLED_CELL = 5_000_000, 20

_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml", re.IGNORECASE)
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>]*><(?:\w+:)?(?:v|is|f)\b')
_CHUNK_BYTES = 1_000_000


def require_room(path: Path) -> None:
    if not zipfile.is_zipfile(path):
        _require_size(path.name, path.stat().st_size)
        return
    with zipfile.ZipFile(path) as archive:
        _require_size(path.name, sum(member.file_size for member in archive.infolist()))
        for member in filter(_SHEET.fullmatch, archive.namelist()):
            with archive.open(member) as sheet:
                _require_no_stray_cell(path.name, sheet)


def _require_size(name: str, size: int) -> None:
    if size > MAX_WORKBOOK_BYTES:
        raise InputError(f"{name} unpacks to more than {MAX_WORKBOOK_BYTES:,} bytes. Save it as CSV.")


def _require_no_stray_cell(name: str, sheet: IO[bytes]) -> None:
    filled, last_row, columns, overlap = 0, 0, {b"A"}, b""
    while chunk := sheet.read(_CHUNK_BYTES):
        if cells := _FILLED_CELL.findall(overlap + chunk):
            filled += len(cells)
            columns.update(column for column, _ in cells)
            last_row = max(last_row, int(cells[-1][1]))
        overlap = chunk[-200:]
    last_column = max(columns, key=_position)
    if last_row * _position(last_column) > min(MAX_SHEET_CELLS, FREE_CELLS + CELLS_PER_FILLED_CELL * filled):
        raise InputError(
            f"{name} has a sheet that reaches to {last_column.decode()}{last_row}, which is too large to hold in "
            "memory. Delete any stray cell in that row or column (Ctrl+End goes there), or save the table as CSV."
        )


def _position(column: bytes) -> int:
    """1 for A, 27 for AA."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(column)))
