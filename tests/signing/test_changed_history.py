"""Signed rows stand, and `sample` says how the history has moved on."""

import shutil
from pathlib import Path

from tests.project import history


def test_an_unchanged_history_is_shown_as_read(project):
    project.sign()
    assert project.cli("sample", "--json").json["change"] is None
    assert "Read 20 rows" in project.cli("sample").out


def test_appended_rows_are_counted_with_their_labels_and_shares(project):
    project.sign()
    project.rows([*history(written=14, phone=6), *(row | {"truth": "VALVE-7"} for row in history(photo=5))])
    out = project.cli("sample").out
    assert "Read 20 rows" not in out
    assert "the history had 20 rows" in out
    assert "Rows: 25 (+5). Usable: 25 (+5)." in out
    assert "did not see: VALVE-7 (5 rows)." in out
    assert "photo from 0.0% to 20.0%, written from 70.0% to 56.0% and phone from 30.0% to 24.0%" in out
    assert "Signed rows that" not in out


def test_signed_rows_that_are_gone_or_relabelled_are_counted(project):
    rows = history(written=14, phone=6)
    project.rows([rows[0] | {"truth": "OLD-1"}, *rows[1:]])
    project.sign()
    project.rows(rows[:-2])
    sampled = project.cli("sample", "--json").json
    assert sampled["signed"]
    assert sampled["change"]["rows_gone"] == 2
    assert sampled["change"]["rows_altered"] == 1
    assert sampled["change"]["lost_labels"] == ["OLD-1"]


def test_a_history_that_cannot_be_read_is_named_and_stops_nothing(project):
    project.sign()
    (project.root / "history.csv").unlink()
    sampled = project.cli("sample")
    assert sampled.code == 0
    assert "The history cannot be read now" in sampled.out


def test_rows_that_format_1_misread_are_recovered_as_signed_and_said_to_differ(project):
    shutil.copytree(Path(__file__).with_name("misread_in_format_1"), project.root, dirs_exist_ok=True)
    sampled = project.cli("sample", "--json").json
    assert sampled["signed"]
    assert 'the id "001" is also that of an earlier row' in sampled["change"]["unreadable"]
