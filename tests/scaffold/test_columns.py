"""`init --history` gives each column its right role, or asks."""

import pytest

from tests.scaffold.exports import FAULTS, LABELS, TEXTS, column, export, fitted, refusal, sampled

CODES = column(lambda n: 10 + n % 5)
BARRIERS = column(lambda n: {7: "Spare parts too dear", 40: "No way to open it"}.get(n, ""))
OTHERS = column(lambda n: "abc"[n % 3])
NOTES = column(lambda n: f"swapped the board of unit {n}")
DAYS = column(lambda n: f"2026-03-{n % 28 + 1:02}")


def test_a_repair_log_gets_its_fault_type_and_neither_its_code_nor_its_blank_column(empty):
    log = export(problem=TEXTS, fault_type=LABELS, fault_type_id=CODES, repair_barrier=BARRIERS)
    columns = fitted(empty, log).history.columns
    assert columns.text == "problem"
    assert columns.truth == "fault_type"
    assert columns.category is None


@pytest.mark.parametrize(
    ("columns", "truth"),
    [
        ({"label": CODES, "label_text": LABELS}, "label_text"),
        ({"fault_code": column(lambda n: f"F{n % 5}"), "fault": LABELS}, "fault"),
        ({"parts_cost": column(lambda n: 1.37 * n), "label_source": OTHERS, "Parts Used": LABELS}, "Parts Used"),
        ({"target_date": DAYS, "cause": LABELS}, "cause"),
        ({"predicted_label": LABELS[::-1], "true_label": LABELS}, "true_label"),
        ({"category": LABELS}, "category"),
        ({"part_no": column(lambda n: 1200 + n % 7), "site": OTHERS}, "part_no"),
        ({"tags": LABELS, "status": ["closed"] * 60}, "tags"),
    ],
)
def test_the_one_column_that_fits_is_the_truth(empty, columns, truth):
    assert fitted(empty, export(description=TEXTS, **columns)).history.columns.truth == truth


@pytest.mark.parametrize(
    "columns",
    [
        {"fault_type": LABELS, "repair_status": OTHERS},
        {"label": LABELS, "intent": OTHERS},
        {"parts": BARRIERS, "cause": LABELS},
        {"repair_barrier": BARRIERS},
        {"site": OTHERS},
        {"technician": OTHERS},
        {"tag_no": OTHERS, "failure_mode": LABELS},
        {"fitted": column(lambda n: FAULTS[n % 5] if n % 3 == 0 else ""), "crew": OTHERS},
        {"capital": column(lambda n: chr(65 + n // 8) + chr(97 + n % 8)), "category": OTHERS},
        {"reference": LABELS, "category": OTHERS},
        {"stock": column(lambda n: 1200 + n % 7), "crew": OTHERS},
        {"actual_hours": CODES, "cause": LABELS},
        {"resolution": NOTES, "cause": LABELS},
    ],
)
def test_a_truth_in_doubt_is_asked_for(empty, columns):
    message = refusal(empty, export(description=TEXTS, **columns))
    assert "--truth COLUMN" in message
    assert all(f"{name}: " in message for name in columns)


def test_what_was_written_afterwards_is_not_the_text(empty):
    history = fitted(empty, export(resolution_text=NOTES, fault=TEXTS, label=LABELS)).history
    assert history.columns.text == "fault"


def test_a_labels_own_description_is_not_taken_for_the_text(empty):
    described = column(lambda n: f"Worn bearing of size {n % 12}")
    assert "--text COLUMN" in refusal(empty, export(description=described, notes=TEXTS, label=column(lambda n: n % 12)))


def test_a_truth_spread_over_columns_is_named(empty):
    history = export(text=TEXTS, fitted1=LABELS, fitted2=column(lambda n: "Cable" if n % 20 == 0 else ""))
    assert "spread its truth over fitted1 and fitted2" in refusal(empty, history)


def test_two_texts_are_asked_about(empty):
    assert "--text COLUMN" in refusal(empty, export(meldung=TEXTS, befund=NOTES, label=LABELS))


def test_japanese_prose_is_a_text(empty):
    history = export(
        内容=column(lambda n: f"{n}号機のポンプから水が漏れています"), 部品=column(lambda n: "軸弁管"[n % 3])
    )
    assert fitted(empty, history, "--truth", "部品").history.columns.text == "内容"


def test_two_categories_are_asked_about_and_none_is_an_answer(empty):
    history = export(text=TEXTS, label=LABELS, queue=OTHERS, channel=column(lambda n: "xy"[n % 2]))
    assert "--category COLUMN" in refusal(empty, history)
    assert fitted(empty, history, "--category", "none").history.columns.category is None


def test_the_truth_under_another_name_is_no_category(empty):
    history = export(text=TEXTS, label=LABELS, category=[label.upper()[:3] for label in LABELS])
    assert fitted(empty, history).history.columns.category is None


def test_a_column_of_people_is_no_baseline(empty):
    history = export(text=TEXTS, label=LABELS, coordinator=OTHERS, suggested=LABELS[::-1])
    assert fitted(empty, history).history.columns.baseline == "suggested"


@pytest.mark.parametrize(
    ("columns", "date"),
    [
        ({"closed": DAYS[::-1], "opened": DAYS}, "opened"),
        ({"Datum": column(lambda n: f"{n % 28 + 1}.03.2026")}, "Datum"),
        ({"created_at": column(lambda n: 1772323200 + 9000 * n)}, "created_at"),
        ({"stamp": column(lambda n: f"2026-03-{n % 28 + 1:02}T08:{n:02}:00Z")}, "stamp"),
        ({"postcode": column(lambda n: 46000 + n)}, None),
    ],
)
def test_the_date_is_found(empty, columns, date):
    assert fitted(empty, export(text=TEXTS, label=LABELS, **columns)).history.columns.date == date
    assert {row.date and row.date.month for row in sampled()} == {3 if date else None}


def test_dates_that_read_two_ways_are_asked_about(empty):
    history = export(text=TEXTS, label=LABELS, date=column(lambda n: f"{n % 9 + 1}/4/2026"))
    assert "--date-order" in refusal(empty, history)
    fitted(empty, history, "--date-order", "day_first")
    assert {row.date.month for row in sampled()} == {4}


def test_a_date_that_cannot_be_read_is_named(empty):
    assert '"soon"' in refusal(empty, export(text=TEXTS, label=LABELS, date=[*DAYS[:-1], "soon"]))


ORDERS = column(lambda n: f"WO{n // 2}")
ORDER_TEXTS = column(lambda n: f"pump {n // 2} leaks")


@pytest.mark.parametrize(
    "columns",
    [
        {"wo": ORDERS, "text": ORDER_TEXTS, "part": LABELS},
        {"line_id": column(str), "Work Order": ORDERS, "text": ORDER_TEXTS, "part": LABELS},
        {"id": ORDERS, "text": [t if n % 2 == 0 else "" for n, t in enumerate(ORDER_TEXTS)], "part": LABELS},
        {"id": ORDERS, "text": ORDER_TEXTS, "part": LABELS, "type": OTHERS, "date": DAYS},
        {name: cells[::2] + cells[1::2] for name, cells in {"id": ORDERS, "text": ORDER_TEXTS, "part": LABELS}.items()},
    ],
)
def test_a_row_for_each_part_becomes_one_case(empty, columns):
    assert fitted(empty, export(**columns)).history.combine_rows
    truths = {row.id: set(row.truth) for row in sampled()}
    assert truths == {f"WO{n}": {FAULTS[2 * n % 5], FAULTS[(2 * n + 1) % 5]} for n in range(30)}


@pytest.mark.parametrize(
    "columns",
    [
        {"Auftrag": ORDERS, "text": ORDER_TEXTS, "part": LABELS},
        {
            "id": column(lambda n: n // 3),
            "text": column(lambda n: f"pump {n // 3} leaks"),
            "label": column(lambda n: FAULTS[n // 4 % 5]),
        },
        {"text": ORDER_TEXTS, "part": LABELS},
        {
            "id": column(lambda n: "" if n % 3 == 2 else f"WO{n}"),
            "text": column(lambda n: "" if n % 3 == 2 else f"pump {n} leaks"),
            "part": LABELS,
        },
    ],
)
def test_rows_that_may_be_one_case_are_asked_about(empty, columns):
    assert "--no-combine-rows" in refusal(empty, export(**columns))
    assert not fitted(empty, "a.csv", "--no-combine-rows").history.combine_rows
    assert sampled()


def test_a_customers_id_combines_nothing(empty):
    history = fitted(empty, export(customer_id=ORDERS, text=TEXTS, label=LABELS)).history
    assert not history.combine_rows
    assert history.columns.id is None


def test_rows_of_one_case_past_the_first_look_are_not_taken_for_cases(empty, monkeypatch):
    monkeypatch.setattr("orchestrator.scaffold.survey.LOOKED_AT", 40)
    ids = column(lambda n: f"WO{n % 40}")
    history = export(id=ids, text=column(lambda n: f"pump {n % 40} leaks"), part=column(lambda n: FAULTS[n % 3]))
    assert "--combine-rows" in refusal(empty, history)
    fitted(empty, history, "--combine-rows")
    assert len(sampled()) == 40


@pytest.mark.parametrize(
    ("name", "options", "columns", "separator"),
    [
        ("excavators_flat.csv", "--blank-truth unlabelled", ("id", "text", "stratum", "parts", None, "date"), ";"),
        (
            "excavators_cleaned.csv",
            "--blank-truth unlabelled",
            (None, "OriginalShorttext", "MajorSystem", "Part", None, "BscStartDate"),
            "_",
        ),
        ("maintie_flat.csv", "--blank-truth unlabelled", ("id", "text", "stratum", "parts", None, None), ";"),
        ("hint3_support_flat.csv", "", ("id", "text", "stratum", "label", "baseline_guess", None), None),
    ],
)
def test_real_histories_get_their_documented_columns(empty, shared, name, options, columns, separator):
    history = fitted(empty, shared / "data" / name, *options.split()).history
    named = history.columns
    assert [named.id, named.text, named.category, named.truth, named.baseline, named.date] == list(columns)
    assert history.list_separator == separator
    assert not history.combine_rows
    categories = [row.category for row in sampled()]
    assert min(map(categories.count, categories)) >= 9


def test_a_table_of_predictions_is_not_taken_for_a_history(empty, shared):
    assert "--text COLUMN" in refusal(empty, shared / "data/hint3_predictions.csv")
