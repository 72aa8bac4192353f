"""`init` asks about each spelling that `sample` would stop at."""

import pytest

from tests.scaffold.exports import FAULTS, LABELS, TEXTS, column, export, fitted, refusal, sampled

CODES = column(lambda n: ("1,230", "987", "2,450")[n % 3])


def truths():
    return {row.truth for row in sampled()}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--number-labels plain", {("1230",), ("987",), ("2450",)}),
        ("--number-labels plain --list-separator ,", {("1230",), ("987",), ("2450",)}),
        ("--number-labels as_written --list-separator none", {("1,230",), ("987",), ("2,450",)}),
        ("--number-labels as_written --list-separator ,", {("1", "230"), ("987",), ("2", "450")}),
    ],
)
def test_a_formatted_number_is_asked_about(empty, options, expected):
    history = export(text=TEXTS, part=CODES)
    assert "--number-labels plain" in refusal(empty, history, *options.split()[2:])
    fitted(empty, history, *options.split())
    assert truths() == expected


def test_a_formatted_number_is_found_in_a_late_row_a_baseline_or_a_combined_case(empty, monkeypatch):
    monkeypatch.setattr("orchestrator.scaffold.survey.LOOKED_AT", 40)
    assert "--number-labels" in refusal(empty, export(text=TEXTS, part=[*LABELS[1:], "1230.00"]))
    plain = [code.replace(",", "") for code in CODES]
    assert "--number-labels" in refusal(empty, export(text=TEXTS, part=plain, guess=CODES), "--baseline", "guess")
    history = export(id=column(lambda n: f"WO{n // 2}"), text=column(lambda n: TEXTS[n // 2]), part=CODES)
    assert "--number-labels" in refusal(empty, history, "--list-separator", ",")


def test_plain_labels_raise_no_question_and_no_setting(empty):
    history = fitted(empty, export(text=TEXTS, part=column(lambda n: ("4.1", "4.100", "41")[n % 3]))).history
    assert history.number_labels is None
    assert history.similar_labels is None


def test_look_alike_labels_become_aliases_or_stay_apart(empty):
    history = export(text=TEXTS, part=["Power.", *LABELS[1:]])
    assert '"Power." beside "Power"' in refusal(empty, history)

    assert fitted(empty, history, "--similar-labels", "same").history.aliases == "datasets/aliases.csv"
    assert (empty.root / "datasets/aliases.csv").read_text() == "alias,label\nPower.,Power\n"
    assert truths() >= {(fault,) for fault in FAULTS}

    assert fitted(empty, history, "--similar-labels", "different").history.aliases is None
    assert empty.cli("sample").code == 0


def test_the_question_about_blanks_names_what_it_took_for_one(empty):
    history = export(text=TEXTS, label=column(lambda n: ("NA", "EU", "APAC", "#REF!")[n % 4]))
    assert "That counts #REF! and NA" in refusal(empty, history)
