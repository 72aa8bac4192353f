"""Excel and OpenDocument workbooks."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

lazy from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from orchestrator.common.errors import InputError, suggestion
from orchestrator.common.text import canonical
from orchestrator.config.keys.history_keys import TableSettings
from orchestrator.dataset.tables.batches import Batches, Header, Rows, as_cells, batched
from orchestrator.dataset.tables.headers import HEAD_ROWS, TableHead, filled, find_headers
from orchestrator.dataset.tables.workbook_limits import require_room


def read_workbook(path: Path, name: str, settings: TableSettings, wanted: Sequence[str]) -> tuple[Header, Batches]:
    """The one visible sheet that has the wanted columns. Rows have the numbers that Excel shows."""
    merges = path.suffix.lower() != ".ods"  # The library cannot tell them there.

    def rows(sheet: str) -> Rows:
        return _sheet_rows(sheets[sheet], name, merges=merges)

    try:
        require_room(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            shown = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
            ]
            chosen = [_sheet_named(settings.sheet, book.sheet_names, name)] if settings.sheet else shown
            sheets = {sheet: book.get_sheet_by_name(sheet, load_merged_cells=merges) for sheet in chosen}
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"Cannot read {name} as a workbook: {error}. Some systems give a workbook's name to tab-separated text: "
            "if it opens in a text editor, rename it to end in .tsv. Otherwise save it again from Excel, with no "
            "password."
        ) from None
    heads = {sheet: [cells for _, cells in islice(rows(sheet), HEAD_ROWS)] for sheet in sheets}
    found = find_headers(name, [TableHead(*head) for head in heads.items()], wanted)
    if not wanted:  # A sheet of notes has one column, and is no rival to a table.
        found = [(way, index) for way, index in found if len(filled(heads[way][index])) > 1] or found
    if len(found) > 1:
        rivals = ", ".join(f'"{sheet}"' for sheet, _ in found)
        raise InputError(f"{name} has such a table on several sheets: {rivals}. Choose one with `sheet`.")
    sheet, above = found[0]
    return Header(heads[sheet][above], above), batched(islice(rows(sheet), above + 1, None))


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
        cells = as_cells(row, name, index + 1)
        merged.update({column: (bottom, cells[column]) for column, bottom in starts.get(index, ())})
        # A row that is empty but for a merged cell only makes the row above it taller.
        for column, (bottom, cell) in merged.items() if filled(cells) else ():
            if index <= bottom:
                cells[column] = cell
        yield index + 1, cells


def _sheet_named(sheet: str, sheets: Sequence[str], name: str) -> str:
    for candidate in sheets:
        if canonical(candidate) == canonical(sheet):
            return candidate
    raise InputError(f'`sheet` is "{sheet}", but {name} has no such sheet. {suggestion(sheet, sheets)}')
