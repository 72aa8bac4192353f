"""Refusing a workbook that would not fit in memory, before the library that would abort on it opens it."""

import struct
import zipfile
from pathlib import Path
lazy from xml.parsers import expat

from orchestrator.common.errors import InputError
from orchestrator.dataset.tables.sheet_extents import Extent, xls_extents, zipped_extents

MAX_WORKBOOK_BYTES = 500_000_000

# The library takes 32 to 64 bytes for every cell, blank or not, of the rectangle around a sheet's filled cells.
MAX_WORKBOOK_CELLS = 50_000_000
FREE_CELLS, CELLS_PER_FILLED_CELL = 5_000_000, 20


def require_room(path: Path) -> None:
    """The sheets share one allowance, since they are all held at once."""
    try:
        sheets = _extents(path)
    except (expat.ExpatError, struct.error, ValueError) as error:
        raise InputError(f"{path.name} is damaged ({error}). Save it again, or as CSV.") from None
    allowance = min(MAX_WORKBOOK_CELLS, FREE_CELLS + CELLS_PER_FILLED_CELL * sum(sheet.filled for sheet in sheets))
    if sum(sheet.cells for sheet in sheets) > allowance:
        emptiest = max(sheets, key=lambda sheet: sheet.cells - sheet.filled)
        raise InputError(
            f"{path.name} has a sheet that reaches to {emptiest.corner}, which is too large to hold in "
            "memory. Delete any stray cell in that row or column (Ctrl+End goes there), or save the table as CSV."
        )


def _extents(path: Path) -> list[Extent]:
    if not zipfile.is_zipfile(path):
        _require_size(path.name, path.stat().st_size)
        return xls_extents(path)
    with zipfile.ZipFile(path) as archive:
        _require_size(path.name, sum(member.file_size for member in archive.infolist()))
        return list(zipped_extents(archive))


def _require_size(name: str, size: int) -> None:
    if size > MAX_WORKBOOK_BYTES:
        raise InputError(f"{name} unpacks to more than {MAX_WORKBOOK_BYTES:,} bytes. Save it as CSV.")
