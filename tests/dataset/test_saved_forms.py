"""One table, in the containers that exports come in."""

import bz2
import gzip
import io
import json
import lzma
import zipfile
from compression import zstd

import openpyxl
import pytest

from orchestrator.common.errors import InputError
from orchestrator.config.keys.history_keys import TableSettings
from orchestrator.dataset.tables import text_files
from orchestrator.dataset.tables.reader import open_table
from tests.dataset.small_workbooks import ods, xls, xlsb

CSV = "id,parts\r\n007,Café\r\n008,B\r\n"
RECORDS = [{"id": "007", "parts": "Café"}, {"id": "008", "parts": "B"}]
CELLS = [["007", "Café"], ["008", "B"]]
SHEET = {(row, at): cell for row, cells in enumerate([["id", "parts"], *CELLS]) for at, cell in enumerate(cells)}


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def workbook(**strays):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [["id", "parts"], *CELLS]:
        book.active.append(row)
    for cell, value in strays.items():
        book.active[cell] = value
        book.active[cell].number_format = "0.00"
    book.save(content)
    return content.getvalue()


def cells_of(folder, name, content):
    (folder / name).write_bytes(content)
    with open_table(folder, TableSettings(path=name), ("id", "parts")) as table:
        return [cells for _, cells in table]


SAVED = {
    "t.csv.gz": gzip.compress(CSV.encode("utf-8-sig")),
    "t.csv.bz2": bz2.compress(CSV.encode()),
    "t.csv.xz": lzma.compress(CSV.encode()),
    "t.csv.zst": zstd.compress(CSV.encode()),
    "T.JSONL.GZ": gzip.compress("\n".join(map(json.dumps, RECORDS)).encode()),
    "finder.zip": zipped({"export/": "", "export/t.csv": CSV, "__MACOSX/export/._t.csv": "\0"}),
    "array.zip": zipped({"t.json": json.dumps(RECORDS)}),
    "array.json": json.dumps(RECORDS, indent=2).encode(),
    "powershell.json": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
    "unicode.txt": CSV.replace(",", "\t").encode("utf-16"),
    "big-endian.csv": f"\ufeff{CSV}".encode("utf-16-be"),
    "renamed.xls": workbook(),
    "t.xls": xls(SHEET),
    "t.xlsb": xlsb(SHEET),
    "padded-to-the-edges.ods": ods(SHEET),
    "formatted-far-away.xlsx": workbook(CQ1048576=None),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_container_gives_the_same_cells(tmp_path, name):
    assert cells_of(tmp_path, name, SAVED[name]) == CELLS


REFUSED = {
    "cut.csv.gz": (gzip.compress(CSV.encode())[:-9], "Cannot unpack cut.csv.gz"),
    "plain.csv.xz": (CSV.encode(), "Cannot unpack"),
    "plain.csv.zst": (CSV.encode(), "Cannot unpack"),
    "plain.zip": (CSV.encode(), "Cannot unpack"),
    "packed.csv": (gzip.compress(CSV.encode()), "a compressed file needs its own suffix"),
    "two.zip": (zipped({"may.csv": CSV, "june.csv": CSV}), "holds may.csv and june.csv"),
    "book.zip": (zipped({"t.xlsx": workbook()}), "only text can be read compressed"),
    "stray.xlsx": (workbook(CQ1048576="x"), "reaches to CQ1048576"),
    "strays.xlsx": (workbook(XFD1=1, A90000="=1+1"), "reaches to XFD90000"),
    "stray.ods": (ods(SHEET | {(65_535, 94): "x"}), "reaches to CQ65536"),
    "stray.xlsb": (xlsb(SHEET | {(0, 16_383): "x", (400, 0): "x"}), "reaches to XFD401"),
    "stray.xls": (xls(SHEET | {(65_535, 94): "x"}), "reaches to CQ65536"),
    "a-stray-on-each-sheet.xls": (xls(SHEET, {(65_535, 25): "x"}, {(65_535, 51): "x"}), "reaches to AZ65536"),
    "cut.xls": (xls(SHEET)[:600], "cut.xls"),
    "broken.ods": (zipped({"content.xml": "<table:table>"}), "broken.ods is damaged"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_container_that_cannot_be_read_is_refused_with_the_cause(tmp_path, name):
    content, message = REFUSED[name]
    with pytest.raises(InputError, match=message):
        cells_of(tmp_path, name, content)


@pytest.mark.parametrize("name", ["t.csv.gz", "t.csv.bz2", "t.csv.xz", "t.csv.zst", "finder.zip"])
def test_the_size_limit_holds_after_unpacking(tmp_path, monkeypatch, name):
    monkeypatch.setattr(text_files, "MAX_UNPACKED_BYTES", 20)
    with pytest.raises(InputError, match="unpacks to more than the limit of 20 bytes"):
        cells_of(tmp_path, name, SAVED[name])
