"""Look-alike names and formatted numbers give the clean file's result, or stop the draw."""

import json
import shutil
from functools import partial

import pytest

from orchestrator.api import Evaluation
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


@pytest.mark.parametrize(
    "slip", ["SEAL-1.", "seal 1", "SEAL_1", "SEAL1", "SEAL - 1", "'SEAL-1", '"SEAL-1"', "S\u0415AL-1", "S\u00c9AL-1"]
)
def test_look_alike_labels_stop_the_draw(project, slip):
    with_cells(project, {"truth": slip})
    assert f'the label "{slip}" (line 4) looks like "SEAL-1" (line 2)' in refusal(project)


def test_a_look_alike_in_very_few_truths_is_only_pointed_out_unless_a_baseline_has_it(project):
    first, *rest = (row | {"guess": "SEAL-1"} for row in history(written=140, phone=60))
    project.rows([first | {"truth": "SEAL 1"}, *rest])
    project.configure(sample__size=200, history__columns__baseline="guess")
    drawn = project.cli("sample")
    assert drawn.code == 0
    assert "are scored apart" in drawn.out + drawn.err

    project.rows([first | {"truth": "SEAL 1"}, *(row | {"guess": "SEAL 1"} for row in rest)])
    assert 'looks like "SEAL-1"' in refusal(project)


def test_the_table_in_the_refusal_gives_the_clean_result(project, aws):
    aws.script = script()
    with_cells(project, {"truth": "SEAL-1."}, {"truth": "SEAL 1"}, {"truth": "SEAL 1"})
    said = project.cli("sample").err
    project.write("aliases.csv", said[said.index("alias,label") :])
    project.sign(history__aliases="aliases.csv")
    assert project.run().check("match")["estimate"] == 1


def test_look_alikes_that_are_said_to_differ_are_scored_apart(project, aws):
    aws.script = script()
    with_cells(project, {"truth": "SEAL1"})
    project.sign(history__similar_labels="different")
    assert project.run().check("match")["estimate"] == 0.95


def test_different_codes_are_not_even_asked_about(project):
    codes = "BRG-7;BRG-7A;BRG-07;4.1;4.10;41;4-1;4/1;A-12;A1-2;C;C+;C#;C-;1;-1;.1;10;?;!;\u304b;\u304c"
    with_cells(project, {"truth": codes})
    assert project.cli("sample").code == 0


def test_a_code_that_has_lost_its_zeros_is_asked_about_wherever_it_is(project):
    with_cells(project, {"truth": "7"}, truth="007")
    assert '"7" (line 4) looks like "007"' in refusal(project)

    project.rows([row | {"truth": "007", "guess": "7"} for row in history(written=14, phone=6)])
    project.write("aliases.csv", "alias,label\n7,NEW-7\n")
    project.configure(history__aliases="aliases.csv")
    assert '"7" (`history.aliases`) looks like "007"' in refusal(project)

    project.configure(history__aliases=None, history__columns__baseline="guess")
    assert '"7" (the baseline of' in refusal(project)


def test_look_alikes_in_a_further_field_stop_the_draw(project):
    first, *rest = (row | {"urgency": "very high"} for row in history(written=14, phone=6))
    project.rows([first | {"urgency": "very_high"}, *rest])
    project.configure(history__fields={"priority": "urgency"})
    assert 'in "urgency"' in refusal(project)


@pytest.mark.parametrize("truth", ["1,230", "SEAL-1, 1,230", "HOSE 1,200 mm", "1230,00", "12,34,567"])
def test_a_comma_that_may_be_a_numbers_stops_the_draw(project, truth):
    with_cells(project, {"truth": truth})
    project.configure(history__list_separator=",")
    assert f'"{truth}" has a comma that may part two labels' in refusal(project)


@pytest.mark.parametrize("truth", ["1, 230", "1,23", "1230,450", "A-1,230", "1,230-B", "[1,230]"])
def test_a_comma_that_is_no_numbers_parts_two_labels(project, truth):
    with_cells(project, truth=truth)
    project.configure(history__list_separator=",")
    assert {len(row.truth) for row in Evaluation().sample().working.rows} == {2}


@pytest.mark.parametrize(
    ("reading", "field", "reply", "match"),
    [
        ("plain", "parts", '{"parts": ["1230", "45"]}', 1),
        ("plain", "parts", '{"parts": ["1,230", "45"]}', 1),
        ("plain", "parts", '{"parts": "45, 1,230"}', 1),
        ("plain", None, "1,230, 45", 1),
        ("plain", None, "1, 230, 45", 0),
        ("as_written", None, "1, 230, 45", 1),
        ("as_written", None, "1230, 45", 0),
    ],
)
def test_the_setting_says_what_a_comma_parts_in_truths_and_replies(project, aws, reading, field, reply, match):
    aws.script = script(Reply(text=reply))
    with_cells(project, truth="1,230, 45")
    project.sign(history__list_separator=",", history__number_labels=reading, prompt__answer_field=field)
    assert project.run().check("match")["estimate"] == match


def test_a_comma_in_a_baseline_or_a_table_of_answers_is_asked_about(project):
    project.rows([row | {"truth": "1230", "guess": "1,230"} for row in history(written=14, phone=6)])
    project.configure(history__list_separator=",", history__columns__baseline="guess")
    assert "has a comma" in refusal(project)

    project.sign(history__columns__baseline=None, candidates={"larger": {"answers": {"column": "guess"}}}, harness=None)
    assert "has a comma" in " ".join(project.run().err.split())


def test_formatted_numbers_among_the_aliases_are_asked_about(project, aws):
    aws.script = script(Reply(text='{"parts": ["NEW-1"]}'))
    with_cells(project, truth="1230")
    project.write("aliases.csv", 'alias,label\n"1,230",NEW-1\n')
    project.configure(history__aliases="aliases.csv")
    assert 'In `history.aliases`, "1,230" may be the number 1230' in refusal(project)

    project.sign(history__number_labels="plain")
    assert project.run().check("match")["estimate"] == 1


@pytest.mark.parametrize(
    ("cell", "cause"), [("1\u00a0230", "may be the number 1230"), ("1.230E+03", "that a spreadsheet has rounded")]
)
def test_aliases_that_a_spreadsheet_has_rewritten_are_refused(project, cell, cause):
    with_cells(project, truth="1230")
    project.write("aliases.csv", f"alias,label\n{cell},NEW-1\n")
    project.configure(history__aliases="aliases.csv")
    assert cause in refusal(project)


@pytest.mark.parametrize("cell", ["#REF!", "#N/A", "nan", "\\N"])
def test_a_cell_without_a_value_is_no_label(project, cell):
    with_cells(project, {"truth": cell})
    assert f'history.csv:4: the truth "{cell}" is what an export writes' in refusal(project)

    project.configure(history__missing_values=[cell], history__blank_truth="unlabelled", sample__size=19)
    assert {row.truth for row in Evaluation().sample().working.rows} == {("SEAL-1",)}


@pytest.mark.parametrize(("truth", "match"), [('="007"', 1), ("'007", 1), ('="7"', 0), ("'07", 0)])
def test_a_code_that_was_kept_from_a_spreadsheet_is_that_code(project, aws, truth, match):
    aws.script = script(Reply(text='{"parts": ["007"]}'))
    with_cells(project, truth=truth)
    project.sign()
    assert project.run().check("match")["estimate"] == match


def test_a_catalogues_numbers_are_read_as_the_truths_are(project):
    with_cells(project, truth="1230")
    project.write("parts.csv", 'code,name\n"1,230",seal\n')
    project.configure(prompt__catalogue="parts.csv")
    assert "lacks a true label" in project.cli("sample").out

    project.configure(history__number_labels="plain")
    assert "lacks a true label" not in project.cli("sample").out


def test_two_ways_to_say_yes_are_asked_about(project):
    with_cells(project, {"truth": "TRUE"}, {"truth": "No"}, truth="Yes")
    assert '"TRUE" (line 4) looks like "Yes"' in refusal(project)


def test_a_format_1_sample_with_all_of_them_stays_signed_and_is_recovered(project, monkeypatch):
    with_cells(project, {"truth": "1,230"}, {"category": "written."}, {"truth": "SEAL 1"})
    with monkeypatch.context() as patch:
        patch.setattr(signed_rows, "draw_sample", partial(draw_sample, as_format_1=True))
        project.sign(sample__exempt=["written."])
    ledger = project.root / "signatures/trial/ledger.json"
    ledger.write_text(json.dumps(json.loads(ledger.read_bytes()) | {"format": 1}))
    shutil.rmtree(project.root / "samples")

    assert project.cli("sample", "--json").json["signed"] is True
    shown = " ".join(project.cli("sample").out.split())
    assert "are judged apart" in shown
    assert '"SEAL 1" and "SEAL-1" are scored apart' in shown
    assert 'only an answer written as "1,230"' in shown
