import csv
import io
from datetime import date
from pathlib import Path

import openpyxl
import pytest
from arro3.core import Array, DataType, Table
from arro3.io import write_parquet
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.common.errors import InputError
from orchestrator.config.keys.history_keys import TableSettings
from orchestrator.dataset.tables import reader

CLEAN = 'id,text,parts\n007,"leak, at seal",A;B\n008,"two\nlines",\n'
CELLS = [["007", "leak, at seal", "A;B"], ["008", "two\nlines", ""]]


def read(folder, content=None, name="t.csv", wanted=("id", "parts"), **settings):
    if content is not None:
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    with reader.open_table(folder, TableSettings(path=name, **settings), wanted) as table:
        return table, list(table)


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "t.xlsx")
    return book


SAVED = {
    "clean": (CLEAN, {}),
    "byte-order mark": ('\ufeff"id"' + CLEAN[2:].replace("\n", "\r\n"), {}),
    "mixed line ends": (CLEAN.replace("parts\n", "parts\r").replace("B\n", "B\r\n"), {}),
    "semicolons": ('id;text;parts\n007;leak, at seal;"A;B"\n008;"two\nlines";\n', {}),
    "tabs": ('id\ttext\tparts\n007\tleak, at seal\tA;B\n008\t"two\nlines"\t\n', {}),
    "header's case": (CLEAN.replace("id,text,parts", " ID ,Text,PARTS "), {}),
    "trailing separators": ('id,text,parts\n007,"leak, at seal",A;B,\n008,"two\nlines",,\n', {}),
    "title": ("Callouts, May\n\n" + CLEAN, {"above the header": 2}),
    "empty rows": (CLEAN.replace("B\n", "B\n\n   \n,,\n"), {"empty row": 3}),
    "joined exports": (CLEAN.replace("B\n", "B\nid,text,parts\n"), {"repeated header": 1}),
    "footer": (CLEAN + "Total,2,\nExported in May,,\n", {"totals row": 1, "note below the table": 1}),
}


@pytest.mark.parametrize("wanted", [("id", "parts"), ()])
@pytest.mark.parametrize(("content", "skipped"), SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_gives_the_clean_cells(tmp_path, content, skipped, wanted):
    table, rows = read(tmp_path, content, wanted=wanted)
    assert [cells for _, cells in rows] == CELLS
    assert table.column("Id") == 0
    assert table.column("parts") == 2
    assert table.skipped == skipped


def test_rows_are_numbered_by_the_line_on_which_they_start(tmp_path):
    _, rows = read(tmp_path, "Title\n" + CLEAN + "".join(f"{n},x,y\n" for n in range(500)))
    assert [number for number, _ in rows] == [3, 4, *range(6, 506)]


def test_a_row_that_only_looks_like_a_total_is_data(tmp_path):
    _, rows = read(tmp_path, "text,label\ntotal,\nhello,a\nTotal,billing\n", wanted=["text"])
    assert [cells[0] for _, cells in rows] == ["total", "hello", "Total"]


def test_prose_with_commas_on_every_line_is_one_cell(tmp_path):
    text = "Hi,\nI paid 1,000\nand then, nothing"
    assert read(tmp_path, f'text,label\n"{text}",refund\n', wanted=["text"])[1] == [(2, [text, "refund"])]


REFUSED = {
    "open quote": ('1,ok,A\n2,"open,B\n3,ok,C\n', "t.csv:3: a quote is not closed"),
    "two stray quotes": ('1,"open,A\n2,ok,B\n3,hose 2",C\n', "t.csv:2: a quote opens a cell that runs to line 4"),
    "unquoted comma": ("1,ok,A\n2,leak, bad,B\n", "t.csv:3: this row has 4 cells"),
    "unquoted comma before a blank": ("1,ok,A\n2,leak, bad,\n", "t.csv:3: this row has 4 cells"),
    "unquoted line break": ("1,two\nlines,A\n", "t.csv:2: this row has 2 cells.*pad_short_rows"),
    "stray line": ("1,ok,A\nstray\n2,ok,B\n", "t.csv:3: this row has 1 cell"),
    "huge line": ("x" * 4_000_001, "limit of 4,000,000 characters"),
    "too many cells": ("1,ok,A\n" + "," * 16_384, "t.csv:3: this row is over the limit of 16,384 columns"),
    "huge cell": (f"1,{'x' * 140_000},A\n", "t.csv:2: a cell is longer than the limit of 131,072"),
}


@pytest.mark.parametrize(("body", "message"), REFUSED.values(), ids=REFUSED)
def test_a_row_that_could_be_misread_is_refused_by_its_line(tmp_path, body, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, "id,text,parts\n" + body)


def test_short_rows_are_padded_on_request(tmp_path):
    assert read(tmp_path, "id,text,parts\n1,ok\n", pad_short_rows=True)[1] == [(2, ["1", "ok", ""])]


def test_another_encoding_is_refused_until_it_is_named(tmp_path):
    encoding = "cp1252"
    content = "id,parts\n1,Café\n".encode(encoding)
    with pytest.raises(InputError, match="`encoding`"):
        read(tmp_path, content)
    assert read(tmp_path, content, encoding=encoding)[1] == [(2, ["1", "Café"])]


@pytest.mark.parametrize(
    ("name", "content", "settings", "message"),
    [
        ("t.csv", "", {}, "is empty"),
        ("t.csv", None, {}, "Cannot read"),
        ("t.csv", "Title\nid,part\n", {}, 'no column "parts". Did you mean "part"'),
        ("t.csv", "id,parts,Parts\n", {}, '2 columns called "parts"'),
        ("t.csv", CLEAN, {"encoding": "ansi-x"}, "which is unknown"),
        ("t.csv", CLEAN, {"separator": '"'}, "cannot be a quote"),
        ("t.xlsx", CLEAN, {}, "as a workbook"),
        ("t.xls", "id\tparts\n1\tA\n", {}, "tab-separated text.*rename it to end in .tsv"),
        ("t.json", '[{"id": 1, "parts": 2}, 3]', {}, "t.json:2: each item must be one JSON object"),
        ("t.json", '[{"id": 1, "parts": 2}', {}, "as a JSON array"),
        ("t.json", '{"data": [{"id": 1, "parts": 2}]}', {}, "one JSON object with the table inside"),
        ("t.json", '{"id": {"0": 1}, "parts": {"0": "A"}}', {}, 'orient="records"'),
        ("t.parquet", CLEAN, {}, "as Parquet"),
        ("t.jsonl", '{"id": 1, "parts": 2}\n[1]\n', {}, "t.jsonl:2: each line must be one JSON object"),
        pytest.param("t.jsonl", '{"id":' + "[" * 100_000, {}, "t.jsonl:1", id="nested"),
    ],
)
def test_an_unreadable_table_is_refused_with_the_cause(tmp_path, name, content, settings, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, name, **settings)


def test_a_table_past_the_row_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "MAX_TABLE_ROWS", 1)
    with pytest.raises(InputError, match="limit of 1 rows"):
        read(tmp_path, CLEAN)


def test_a_workbook_gives_text_from_the_sheet_that_has_the_columns(tmp_path):
    data = [[None, "Title"], [], [None, "id", "parts"], [None, 12, "007"], [None, 1.5, "#N/A"]]
    workbook(tmp_path, Notes=[["Read me"]], Data=[*data, [None, date(2027, 1, 2), True]])
    expected = [(4, ["12", "007"]), (5, ["1.5", "#N/A"]), (6, ["2027-01-02", "true"])]
    assert read(tmp_path, name="t.xlsx", sheet="data")[1] == expected
    assert read(tmp_path, name="t.xlsx")[1] == read(tmp_path, name="t.xlsx", wanted=())[1] == expected


def test_two_fitting_sheets_need_the_sheet_setting(tmp_path):
    workbook(tmp_path, May=[["id", "parts"], [1, "A"]], June=[["id", "parts"], [2, "B"]])
    with pytest.raises(InputError, match=r'"May", "June".*`sheet`'):
        read(tmp_path, name="t.xlsx")
    with pytest.raises(InputError, match='Did you mean "June"'):
        read(tmp_path, name="t.xlsx", sheet="Jun")


def test_a_cell_merged_down_belongs_to_each_row(tmp_path):
    book = workbook(tmp_path, Data=[[None, "id", "parts"], [None, 1, "A"], [None, 2], [None, 3]])
    book["Data"].merge_cells("C2:C3")
    book.save(tmp_path / "t.xlsx")
    assert [cells[1] for _, cells in read(tmp_path, name="t.xlsx")[1]] == ["A", "A", ""]


def test_json_lines_keep_numbers_as_written(tmp_path):
    content = '\ufeff{"id": 1.50, "parts": ["A", 7]}\n\n{"PARTS": null, "id": 12345678901234567890123}\n'
    assert read(tmp_path, content, "t.jsonl")[1] == [(1, ["1.50", '["A","7"]']), (3, ["12345678901234567890123", ""])]


def test_parquet_cells_are_text(tmp_path):
    content = (Path(__file__).parent / "typed.parquet").read_bytes()  # Synthetic, and written by PyArrow.
    table, rows = read(tmp_path, content, "t[1].parquet")
    assert list(table.header) == ["id", "parts", "site", "cost", "opened", "stock"]
    assert rows == [
        (1, ["1", '["007"]', "north", "1.50", "2026-01-02", '{"A":2}']),
        (2, ["", "[]", "", "", "2026-01-02 03:04:05", ""]),
    ]


def long_parquet():
    file = io.BytesIO()
    write_parquet(Table.from_pydict({"id": Array(list(map(str, range(3000))), DataType.string())}), file)
    return file.getvalue()


def test_parquet_rows_are_numbered_across_batches(tmp_path):
    assert read(tmp_path, long_parquet(), "t.parquet", ["id"])[1] == [(n + 1, [str(n)]) for n in range(3000)]


@pytest.mark.parametrize(
    "damage",
    [lambda whole: whole[:-9], lambda whole: whole[:-40] + b"PAR1", lambda whole: bytes(500) + whole[500:]],
    ids=["cut short", "footer", "page"],
)
def test_damaged_parquet_is_refused_by_name(tmp_path, damage):
    with pytest.raises(InputError, match=r"Cannot read t\.parquet as Parquet"):
        read(tmp_path, damage(long_parquet()), "t.parquet", ["id"])


@given(st.lists(st.text('ab é"\n', max_size=8), max_size=6), st.sampled_from(",;\t|"))
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, texts, separator):
    rows = [[str(number), f"x{text}", "A"] for number, text in enumerate(texts)]
    content = io.StringIO()
    csv.writer(content, delimiter=separator).writerows([["id", "text", "parts"], *rows])
    assert [cells for _, cells in read(tmp_path_factory.mktemp("t"), content.getvalue())[1]] == rows


@given(st.text('a1,;"\n\r \0{}[]:', max_size=40), st.sampled_from(["t.csv", "t.jsonl"]), st.booleans())
def test_any_text_gives_even_rows_or_a_message(tmp_path_factory, body, name, headed):
    content, wanted = ("id,parts\n" + body, ["id"]) if headed else (body, [])
    try:
        table, rows = read(tmp_path_factory.mktemp("t"), content, name, wanted)
    except InputError:
        return
    assert all(len(cells) == len(table.header) for _, cells in rows)
