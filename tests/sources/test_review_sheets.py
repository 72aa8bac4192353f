"""The review sheet as a file: its formats, its place in git, and its guard against shuffled cells."""

import csv
import json
import subprocess

import openpyxl
import pytest

from orchestrator.sandbox import Reply
from orchestrator.sources.sheet_files import full_check
from tests.project import RIGHT, criterion, history, script

JAPANESE = [f"\u30dd\u30f3\u30d7{chr(0x4E00 + n)}" for n in range(20)]
NUMBERED = [f"pump {n} leaks" for n in range(20)]


def run_on(project, aws, texts, reply=RIGHT):
    project.rows([row | {"text": text} for row, text in zip(history(only=20), texts, strict=True)])
    aws.script = script(Reply(text=reply))
    project.sign(criterion=criterion({"metric": "human.correct", "at_least": 0.7}))
    project.run()


def marked(project):
    assert project.cli("review", "export").code == 0
    with (project.root / "review.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *lines = csv.reader(file)
    return [header, *([*line[:4], "yes", ""] for line in lines)]


def imported(project, lines, encoding="utf-8"):
    with (project.root / "marked.csv").open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file).writerows(lines)
    return project.cli("review", "import", "marked.csv", "--encoding", encoding)


@pytest.mark.parametrize("texts", [JAPANESE, NUMBERED], ids=["Japanese", "numbered"])
@pytest.mark.parametrize("column", [0, 1])
def test_a_column_sorted_alone_is_noticed_in_any_script(project, aws, texts, column):
    run_on(project, aws, texts)
    sheet = marked(project)
    assert imported(project, sheet).code == 0

    sheet[1][column], sheet[2][column] = sheet[2][column], sheet[1][column]
    refused = imported(project, sheet)
    assert refused.code == 2
    assert "Was one column sorted alone" in refused.err


@pytest.mark.parametrize(("texts", "code"), [(JAPANESE, 2), ([f"\u0141 {'a' * n}" for n in range(20)], 0)])
def test_letters_lost_to_an_encoding_matter_only_if_rows_can_no_longer_be_told_apart(project, aws, texts, code):
    run_on(project, aws, texts)

    assert imported(project, marked(project), "cp1252").code == code


def test_a_key_in_format_1_still_imports(project, aws):
    run_on(project, aws, NUMBERED)
    sheet = marked(project)
    (key,) = project.root.glob("runs/*/reviews/*.json")
    stored = json.loads(key.read_text())
    del stored["full_checks"]
    # What 0.1.0 computes for "pump N leaks", SEAL-1 and the right reply.
    key.write_text(json.dumps(stored | {"format": 1, "items": dict.fromkeys(stored["items"], "94f2ced9a401")}))

    assert imported(project, sheet).code == 0


@pytest.mark.parametrize(
    ("ours", "excels"),
    [("007", "7"), ("4.10", "4,1"), ("1-2", "02-Jan"), ("123456789012345", "1.23457E+14"), ("'=a\r\nb", "=a\nb")],
)
def test_what_excel_does_to_a_cell_is_allowed_for(ours, excels):
    assert full_check([ours]) == full_check([excels])


def test_a_workbook_is_a_workbook_of_plain_text_and_comes_back(project, aws):
    run_on(project, aws, ["=1+1", "{=A1}", "007", *JAPANESE[3:]], reply=f"<think>A draft.</think>{RIGHT}")
    assert project.cli("review", "export", "-o", "review.xlsx").code == 0
    book = openpyxl.load_workbook(project.root / "review.xlsx")
    _, *lines = book.active.iter_rows()

    assert {cell.data_type for line in lines for cell in line[:4]} == {"s"}
    assert {"=1+1", "007"} < {line[1].value for line in lines}
    assert {line[3].value for line in lines} == {RIGHT}
    for line in lines:
        line[4].value = "yes"
    book.save(project.root / "review.xlsx")
    assert project.cli("review", "import", "review.xlsx").code == 0


def test_a_sheet_is_refused_where_it_cannot_be_written(project, aws):
    run_on(project, aws, NUMBERED)

    assert "cannot be written as .xls" in project.cli("review", "export", "-o", "review.xls").err
    assert "among the stored samples" in project.cli("review", "export", "-o", "samples/new.csv").err
    assert not list(project.root.glob("runs/*/reviews/*"))


def test_git_leaves_a_sheet_out(project, aws):
    run_on(project, aws, NUMBERED)
    project.write(".gitignore", "user.j2")
    for name in ("review.csv", "sheets/for [Ann] *.tsv"):
        assert project.cli("review", "export", "-o", name).code == 0
    subprocess.run(["git", "init", "-q"], check=True)
    added = subprocess.run(["git", "add", "-A", "--dry-run"], check=True, capture_output=True, text=True).stdout

    assert "evaluation.yaml" in added
    assert not [name for name in ("review.csv", "Ann", "user.j2") if name in added]
