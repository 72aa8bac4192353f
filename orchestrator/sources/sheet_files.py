"""A review sheet as a file, and checks on its cells that survive a trip through a spreadsheet."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import regex
lazy import xlsxwriter

from orchestrator.common.errors import InputError
from orchestrator.common.text import as_cell, digest

_SEPARATORS = {".csv": ",", ".txt": ",", "": ",", ".tsv": "\t"}
_COLUMN_WIDTHS = (18, 70, 30, 40, 10, 30)

_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(?:e[-+]?\d+)?")
_DATE_OR_TIME = re.compile(
    r"(?:[\d\s/.:,\u5e74\u6708\u65e5-]|t(?=\d)|[ap]m|jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)+"
)
_SHORTENED_FROM = 1e11
"""Excel saves a number this large with six digits."""


def require_sheet_format(path: Path) -> None:
    if path.suffix.lower() not in (*_SEPARATORS, ".xlsx"):
        raise InputError(f"A review sheet cannot be written as {path.suffix}. Name a .csv, .tsv or .xlsx file.")


def sheet_bytes(lines: Sequence[Sequence[str]], path: Path) -> bytes:
    """The sheet in the format that its name promises. No cell is a formula."""
    if separator := _SEPARATORS.get(path.suffix.lower()):
        text = io.StringIO()
        csv.writer(text, delimiter=separator).writerows(map(as_cell, line) for line in lines)
        return text.getvalue().encode("utf-8-sig")
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet, wrapped = book.add_worksheet("Review"), book.add_format({"text_wrap": True, "valign": "top"})
        sheet.freeze_panes(1, 0)
        for column, width in enumerate(_COLUMN_WIDTHS):
            sheet.set_column(column, column, width)
        for row, line in enumerate(lines):
            for column, cell in enumerate(line):
                sheet.write_string(row, column, cell, wrapped)
    return content.getvalue()


def full_check(cells: Sequence[str]) -> str:
    """Of each cell's letters and digits, in any script."""
    return digest([_essence(cell) for cell in cells])[:12]


def ascii_check(cells: Sequence[str]) -> str:
    """Of the letters a to z, which survive any encoding. Format 1 keeps no other check."""
    return digest(re.sub("[^a-z]", "", "".join(cells).replace("_x000D_", "").lower()))[:12]


def _essence(cell: str) -> str:
    """What a spreadsheet leaves alone. It respells a number, and may respell a date beyond recognition."""
    text = unicodedata.normalize("NFKC", cell.replace("_x000D_", "")).casefold().strip().removeprefix("'")
    if _NUMBER.fullmatch(text):
        number = float(text.replace(",", "."))
        return f"{number:.5e}" if abs(number) >= _SHORTENED_FROM else f"{number:.11g}"
    if _DATE_OR_TIME.fullmatch(text) and any(map(str.isdigit, text)):
        return ""
    return regex.sub(r"[^\p{L}\p{M}\p{N}]|\p{Variation_Selector}", "", text)
