"""Look-alike categories and formatted numbers give the clean file's result, or stop the draw."""

import json
import shutil
from functools import partial

import pytest

from orchestrator.common.labels import plain_number
from orchestrator.dataset.sampling.draw import draw_sample
from orchestrator.sandbox import Reply
from orchestrator.signing import signed_rows
from tests.project import history, script


def with_cells(project, *changes, truth="SEAL-1"):
    """The changes go to the rows from line 4 on."""
    rows = [row | {"truth": truth} for row in history(written=14, phone=6)]
    for row, cells in zip(rows[2:], changes, strict=False):
        row.update(cells)
    project.rows(rows)


def refusal(project):
    outcome = project.cli("sample")
    assert outcome.code == 2
    return " ".join(outcome.err.split())


@pytest.mark.parametrize("category", ["written.", "Written;", "\uff57ritten", "writ\u200bten"])
def test_look_alike_categories_stop_the_draw_until_they_are_pooled(project, category):
    with_cells(project, {"category": category})
    said = refusal(project)
    assert "history.csv:4: the category" in said
    assert 'looks like "written" on line 2' in said

    project.configure(sample__pool={"written": ["written", category]})
    categories = project.cli("sample", "--json").json["categories"]
    assert {name: found["rows"] for name, found in categories.items()} == {"written": 14, "phone": 6}


def test_categories_that_are_different_codes_stay_apart(project):
    codes = ["4.1", "4.10", "41", "C", "C+", "C#"]
    with_cells(project, *({"category": code} for code in codes))
    assert project.cli("sample", "--json").json["categories"].keys() == {"written", "phone", *codes}


@pytest.mark.parametrize("truth", ["1,230", "1.230", "1\u00a0230", "1'230", "1230.00", "1,230.00", "A;1,230"])
def test_a_formatted_number_stops_the_draw(project, truth):
    with_cells(project, {"truth": truth}, truth="987")
    said = refusal(project)
    assert "history.csv:4: the truth" in said
    assert "may be the number 1230" in said
    assert "`history.number_labels`" in said


@pytest.mark.parametrize(("reading", "match"), [("plain", 1), ("as_written", 0)])
def test_the_setting_says_whether_it_is_a_number_or_a_code(project, aws, reading, match):
    aws.script = script(Reply(text='{"parts": ["1230"]}'))
    with_cells(project, truth="1,230")
    project.sign(history__number_labels=reading)
    assert project.run().check("match")["estimate"] == match


def test_beside_a_decimal_a_point_separates_no_thousands(project):
    with_cells(project, {"truth": "4.100"}, {"truth": "4.00"}, {"truth": "4.1"})
    assert project.cli("sample").code == 0


@pytest.mark.parametrize("code", ["0,123", "007.00", "1,23", "1234,567", "1.234.5", "10.20.100", "A1,230", "4.10"])
def test_what_no_spreadsheet_makes_of_a_number_is_left_alone(code):
    assert plain_number(code) == code


def test_a_formatted_baseline_beside_plain_truths_stops_the_draw(project):
    project.rows([row | {"truth": "1230", "guess": "1,230"} for row in history(written=14, phone=6)])
    project.configure(history__columns__baseline="guess")
    assert 'the baseline "1,230" may be the number 1230' in refusal(project)


def test_a_format_1_sample_with_both_stays_signed_and_is_recovered(project, monkeypatch):
    with_cells(project, {"truth": "1,230"}, {"category": "written."})
    with monkeypatch.context() as patch:
        patch.setattr(signed_rows, "draw_sample", partial(draw_sample, as_format_1=True))
        project.sign(sample__exempt=["written."])
    ledger = project.root / "signatures/trial/ledger.json"
    ledger.write_text(json.dumps(json.loads(ledger.read_bytes()) | {"format": 1}))
    shutil.rmtree(project.root / "samples")

    assert project.cli("sample", "--json").json["signed"] is True
    shown = " ".join(project.cli("sample").out.split())
    assert "are judged apart" in shown
    assert 'only an answer written as "1,230"' in shown
