"""`init` finds what goes with a text, or asks whether production will have it."""

import json

import pytest

from orchestrator.records.attachments import Turn
from tests.photos import photo
from tests.scaffold.exports import LABELS, ROWS, TEXTS, column, export, fitted, job_lines, refusal, sampled

PHOTOS = column(lambda n: f"in/{n}.png")
NOTES = column(lambda n: f"in/{n}.txt")
GREETING = [{"role": "user", "content": "hello"}, {"role": "assistant", "content": "What is wrong?"}]
WHOLE_CHATS = column(
    lambda n: [*GREETING, {"role": "user", "content": TEXTS[n]}, {"role": "assistant", "content": LABELS[n]}]
)


@pytest.fixture
def files(empty):
    (empty.root / "in").mkdir()
    for n in ROWS:
        (empty.root / PHOTOS[n]).write_bytes(photo(n, (8, 8)))
        (empty.root / NOTES[n]).write_text(f"note {n}")
    return empty


def test_photos_and_documents_under_plain_headings_reach_a_verdict(files):
    history = export(text=["", *TEXTS[1:]], label=LABELS, photo_path=PHOTOS, attachment=["N/A", *NOTES[1:]])
    columns = fitted(files, history).history.columns
    assert columns.images == "photo_path"
    assert columns.documents == "attachment"
    assert all(row.files for row in sampled())
    files.cli("sign", "--by", "Service manager")
    assert files.run("--sandbox").check("match")["unscored"] == 0


@pytest.mark.parametrize(
    ("heading", "cells", "role"),
    [("photo_after_repair", PHOTOS, "images"), ("job_report", NOTES, "documents"), ("source", NOTES, "documents")],
)
def test_files_that_may_have_come_later_are_asked_about(files, heading, cells, role):
    history = export(text=TEXTS, label=LABELS, **{heading: cells})
    assert f"--{role} COLUMN or --{role} none" in refusal(files, history)
    assert getattr(fitted(files, history, f"--{role}", heading).history.columns, role) == heading
    assert getattr(fitted(files, history, f"--{role}", "none").history.columns, role) is None


def test_files_that_lie_elsewhere_need_their_folder(files):
    history = export(text=TEXTS, label=LABELS, photo=column(lambda n: f"{n}.png"))
    assert "--files-folder" in refusal(files, history)
    assert fitted(files, history, "--files-folder", "in").history.files_folder == "in"
    assert all(row.files for row in sampled())


def test_a_column_of_both_kinds_is_refused(files):
    history = export(text=TEXTS, label=LABELS, attachments=[*PHOTOS[:30], *NOTES[30:]])
    assert "both photos and documents" in refusal(files, history)


def test_the_name_of_the_file_that_a_row_came_from_is_no_document(empty):
    history = export(text=TEXTS, label=LABELS, source=column(lambda n: f"export{n % 3}.csv"))
    assert fitted(empty, history).history.columns.documents is None


def test_a_text_that_ends_in_a_files_name_is_still_the_text(empty):
    history = export(text=column(lambda n: f"unit {n} is dead, as you can see in IMG_{n}.jpg"), label=LABELS)
    assert fitted(empty, history).history.columns.text == "text"


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_transcript_that_holds_the_text_is_cut_there(empty, name):
    chats = WHOLE_CHATS if name == "a.jsonl" else list(map(json.dumps, WHOLE_CHATS))
    assert fitted(empty, export(name, message=TEXTS, label=LABELS, chat=chats)).history.columns.messages == "chat"
    assert {row.turns for row in sampled()} == {(Turn("user", "hello"), Turn("assistant", "What is wrong?"))}


def test_turns_that_may_have_come_later_are_asked_about(empty):
    assert "--messages COLUMN" in refusal(empty, export("a.jsonl", text=TEXTS, label=LABELS, chat=[GREETING] * 60))
    history = export("a.jsonl", text=TEXTS, label=LABELS, previous_turns=[GREETING] * 60)
    assert fitted(empty, history).history.columns.messages == "previous_turns"


def test_a_transcript_or_a_path_is_never_taken_for_the_text(files):
    assert "the last thing that the user said" in refusal(files, export("a.jsonl", messages=WHOLE_CHATS, label=LABELS))
    assert "no column seems to hold a text" in refusal(files, export(image=PHOTOS, label=LABELS))


def test_turns_in_another_form_are_refused_with_the_form(empty):
    history = export(text=TEXTS, label=LABELS, previous=[str(GREETING)] * 60)
    assert "must be a JSON list such as" in refusal(empty, history)


def test_a_further_part_of_the_question_is_asked_about_and_shown(empty):
    parts = {"Subject": column(lambda n: f"about {n}"), "Option A": column(lambda n: f"{{{{ choice {n % 7} }}}}")}
    history = export(body=TEXTS, label=LABELS, **parts)
    assert "--context 'Subject,Option A' or --context none" in refusal(empty, history)
    assert fitted(empty, history, "--context", "none").history.context == {}

    fitted(empty, history, "--context", "Subject,Option A")
    shown = "subject: about 8\noption_a: {{ choice 1 }}\n\nunit 8 will not start today"
    assert any(shown in line["prompt"] for line in job_lines())


def test_the_truth_cannot_be_context(empty):
    assert "no unused column" in refusal(empty, export(text=TEXTS, label=LABELS), "--context", "label")


def test_no_other_column_is_taken_for_a_truth_whose_heading_is_there_twice(empty):
    rows = (f"{text},{label},{label},{len(label)}x\n" for text, label in zip(TEXTS, LABELS, strict=True))
    empty.write("a.csv", "text,label,label,kind\n" + "".join(rows))
    assert 'has 2 columns called "label"' in refusal(empty, "a.csv")
