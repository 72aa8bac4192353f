"""A case's truth, however an export spells it or spreads it over rows."""

import csv
import json
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.common.errors import InputError
from orchestrator.common.labels import label_key
from orchestrator.dataset.history.written_lists import written_list
from orchestrator.dataset.sampling.draw import draw_sample
from orchestrator.records.rows import Ledger

COLUMNS = {"id": "id", "text": "text", "category": "shape", "truth": "parts"}


@pytest.fixture
def working(tmp_path, configure):
    def draw(rows, size=2, header="id,text,shape,parts", **history):
        config = configure(tmp_path, rows, header=header, sample={"size": size}, history=history)
        return draw_sample(config, tmp_path, Ledger())[0].working

    return draw


def truths(sample):
    return {row.id: row.truth for row in sample.rows}


@pytest.mark.parametrize(
    ("cell", "truth"),
    [
        ("['SEAL-1' 'BRG-2']", ("SEAL-1", "BRG-2")),
        ("['SEAL-1'\n \"Fitter's kit\" nan]", ("SEAL-1", "Fitter's kit")),
        ("array(['A', 'B'], dtype=object)", ("A", "B")),
        ("[np.str_('A'), np.str_('B')]", ("A", "B")),
        ("{'A', 'B'}", ("A", "B")),
        ("('A',)", ("A",)),
        ('c("A", "B")', ("A", "B")),
        ('{A,"hose, 2 m",NULL}', ("A", "hose, 2 m")),
        ("[10 mm bolt, B]", ("10 mm bolt", "B")),
        ("[1234, 4.10]", ("1234", "4.10")),
        ("[1234.  567.]", ("1234", "567")),
        ("set()", ()),
        ("{}", ()),
        ("[new] A;B [old]", ("[new] A", "B [old]")),
        ("[A];[B]", ("[A]", "[B]")),
        ("(other)", ("(other)",)),
    ],
)
def test_a_list_is_read_as_the_tool_that_wrote_it_meant(working, cell, truth):
    assert truths(working([(1, "x", "a", cell), (2, "y", "a", "A")]))["1"] == truth


@given(st.lists(st.text("aB1 ,;'\"\\[]é", min_size=1, max_size=30), min_size=1, max_size=8))
def test_what_python_numpy_and_json_write_is_read_back(labels):
    for written in (str(labels), str(tuple(labels)), str(np.array(labels)), repr(np.array(labels)), json.dumps(labels)):
        assert written_list(written, ";") == labels


def test_a_single_label_keeps_its_brackets(working):
    sample = working([(1, "x", "a", "[urgent]"), (2, "y", "a", "['billing']")], list_separator=None)
    assert truths(sample) == {"1": ("[urgent]",), "2": ("billing",)}


@pytest.mark.parametrize("columns", [COLUMNS, {"text": "text", "truth": "parts"}])
def test_codes_saved_as_floats_give_the_clean_sample(working, columns):
    clean = working([(n, f"text {n}", "a", 1230 + n % 3) for n in range(30)], 9, columns=columns)
    saved = working([(n, f"text {n}", "a", 1230.0 + n % 3) for n in range(30)], 9, columns=columns)
    assert saved.rows == clean.rows


def test_codes_with_decimals_stay_as_written(working):
    codes = ["4.0", "4.1", "4.10"]
    assert truths(working([(code, "x", "a", code) for code in codes], 3)) == {code: (code,) for code in codes}


def test_only_the_point_zero_of_a_float_is_no_part_of_a_label():
    assert label_key("1234.0") == label_key("1234")
    assert len(set(map(label_key, ["4", "4.00", "4.1", "4.10", "04.0", "04", "v4.0", "v4", "4.1.0", "40"]))) == 10


PARTS = [("WO1", "pump 1 leaks", "a", "MS-100"), ("WO2", "noisy", "b", "BRG-2"), ("WO1", "pump 1 leaks", "a", "GK-110")]


@pytest.mark.parametrize(
    "further",
    [
        [],
        [("WO1", "", "", "MS-100")],
        [("WO1 ", "Pump 1  leaks", "A", "MS-100;GK-110"), ("WO2", "noisy", "b", "")],
        [("WO2", "noisy", "b", "none")],
    ],
)
def test_rows_that_share_an_id_are_one_case_and_count_once_as_traffic(working, further):
    sample = working(PARTS + further, combine_rows=True)
    assert truths(sample) == {"WO1": ("MS-100", "GK-110"), "WO2": ("BRG-2",)}
    assert sample.shares == {"a": 0.5, "b": 0.5}
    assert sample.census.read == 3 + len(further)
    assert sample.census.set_aside == {"combined with an earlier row": 1 + len(further)}


def test_a_combined_case_has_every_pick_any_second_trip_and_the_earliest_date(working):
    rows = [
        ("1", "", "", "A", "A", "no", "2026-03-09"),
        ("1", "leak", "a", "B", "C", "yes", "2026-03-02"),
        ("2", "noise", "a", "A", "", "", ""),
    ]
    columns = COLUMNS | {"baseline": "pick", "second_trip": "trip", "date": "day"}
    sample = working(rows, header="id,text,shape,parts,pick,trip,day", combine_rows=True, columns=columns)
    (case,) = (row for row in sample.rows if row.id == "1")
    assert case.text == "leak"
    assert case.baseline == ("A", "C")
    assert case.second_trip is True
    assert case.date == date(2026, 3, 2)


def test_the_excavator_history_with_a_row_for_each_part_gives_the_same_sample(shared, working):
    with (shared / "data/excavators_flat.csv").open() as file:
        cases = [[row[name] for name in ("id", "text", "stratum", "parts")] for row in csv.DictReader(file)]
    lines = [[*case[:3], part] for case in cases for part in case[3].split(";")]
    assert len(lines) > len(cases)
    clean = working(cases, 300, blank_truth="empty_list")
    assert working(lines, 300, blank_truth="empty_list", combine_rows=True).rows == clean.rows


@pytest.mark.parametrize(
    ("rows", "history", "message"),
    [
        (PARTS, {}, 'history.csv:4: the id "WO1" .*`history.combine_rows: true`'),
        ([*PARTS[:2], ("WO1", "", "", "GK-110")], {}, "history.csv:4: .*`history.combine_rows: true`"),
        ([("WO1", "", "", "GK-110"), *PARTS[:2]], {}, "history.csv:3: .*`history.combine_rows: true`"),
        ([*PARTS[:2], ("", "", "", "GK-110")], {}, "history.csv:4: .*fill the ids down"),
        ([*PARTS, ("", "", "", "A")], {"combine_rows": True}, "history.csv:5: .*fill the ids down"),
        ([*PARTS, ("WO1", "fan", "a", "A")], {"combine_rows": True}, '"pump 1 leaks" on line 2 and "fan" on line 5'),
        ([*PARTS, ("WO2", "noisy", "a", "A")], {"combine_rows": True}, '"shape" is "b" on line 3'),
        (PARTS, {"combine_rows": True, "list_separator": None}, '"WO1", there are several labels'),
        (PARTS, {"combine_rows": True, "columns": {"text": "text", "truth": "parts"}}, "needs `history.columns.id`"),
        ([("1", "x", "a", "4.00638E+12")], {}, "history.csv:2: 4.00638E.12 is a long number"),
        ([("1.2E+11", "x", "a", "A")] * 2, {}, "the id 1.2E.11 is a long number"),
        ([("1", "x", "a", '[{"part": "A"}]')], {}, "a list of objects"),
    ],
)
def test_a_truth_that_would_be_misread_is_refused_with_the_cause(working, rows, history, message):
    with pytest.raises(InputError, match=message):
        working(rows, **history)
