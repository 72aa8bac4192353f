import json

import pytest

from orchestrator.common.errors import InputError
from orchestrator.dataset.history.shortlist import spare_rows, traffic_now
from orchestrator.dataset.sampling.draw import draw_sample, recipe
from orchestrator.records.rows import Ledger, Stratum

COLUMNS = {"id": "id", "text": "text", "category": "shape", "truth": "parts"}
NO_CATEGORY = {"id": "id", "text": "text", "truth": "parts"}


def history(**sizes):
    return [(f"{shape}{n}", f"text {shape} {n}", shape, "A") for shape in sizes for n in range(sizes[shape])]


@pytest.fixture
def working(tmp_path, configure):
    def draw(rows, size=2, sample=None, **options):
        config = configure(tmp_path, rows, sample={"size": size, **(sample or {})}, **options)
        return draw_sample(config, tmp_path, Ledger())[0].working

    return draw


def by_id(sample, attribute):
    return {row.id: getattr(row, attribute) for row in sample.rows}


def test_the_census_accounts_for_every_row_and_unlabelled_rows_are_traffic(working):
    rows = [*history(a=2), (), ("3", " na ", "a", "A"), ("4", "x", "b", "NA"), ("Total", "4", "", "")]
    sample = working(rows, history={"blank_truth": "unlabelled", "missing_values": ["NA"]})
    assert sample.census.read == 6
    assert sample.census.usable == 2
    assert sample.census.set_aside == {"empty row": 1, "blank text": 1, "unlabelled": 1, "totals row": 1}
    assert sample.strata == (Stratum("a", 2, 2), Stratum("b", 1, 0))


def test_a_truth_is_its_distinct_labels_however_the_list_is_written(working):
    cells = ["A; b ;a;", '["A", "b"]', "['A', 'b']", "", "[]", " None;", "none;A"]
    sample = working([(n, "x", "a", c) for n, c in enumerate(cells)], 7, history={"blank_truth": "empty_list"})
    assert by_id(sample, "truth") == dict.fromkeys("012", ("A", "b")) | dict.fromkeys("345", ()) | {"6": ("none", "A")}


def test_an_empty_json_list_is_a_truth_and_null_is_a_blank(tmp_path, working):
    records = [{"id": n, "text": "x", "shape": "a", "parts": p} for n, p in enumerate([["A"], [], None])]
    (tmp_path / "h.jsonl").write_text("\n".join(map(json.dumps, records)))
    sample = working(None, history={"path": "h.jsonl", "blank_truth": "unlabelled"})
    assert by_id(sample, "truth") == {"0": ("A",), "1": ()}


def test_a_row_carries_its_baseline_flag_context_and_fields(working):
    sample = working(
        [("1", "x", "a", "A", "B;A", "Yes", " North ", "high"), ("2", "y", "a", "A", "", "", "", "")],
        header="id,text,shape,parts,pick,trip,site,priority",
        history={
            "columns": COLUMNS | {"baseline": "pick", "second_trip": "trip"},
            "context": {"where": "site"},
            "fields": {"urgency": "priority"},
        },
        prompt={"answer_field": "parts"},
    )
    assert by_id(sample, "baseline") == {"1": ("B", "A"), "2": None}
    assert by_id(sample, "second_trip") == {"1": True, "2": None}
    assert by_id(sample, "context")["1"] == {"where": "North"}
    assert by_id(sample, "fields")["1"] == {"urgency": "high"}
    assert sample.census.second_trips == 1
    assert sample.census.second_trips_known == 1


def test_spellings_of_a_category_are_one_under_the_commonest(working):
    rows = [(n, "x", shape, "A") for n, shape in enumerate(["PHONE CALL", " Phone  call", "Phone call"])]
    assert working(rows).strata == (Stratum("Phone call", 3, 3),)


def test_without_a_source_there_is_one_category(working):
    assert working(history(a=1, b=1), history={"columns": NO_CATEGORY}).strata == (Stratum("all", 2, 2),)


def test_categories_come_from_the_side_file_then_rules_then_the_column_then_otherwise(tmp_path, working):
    (tmp_path / "side.csv").write_text("ID;Category\n1;listed\n")
    rules = [{"category": "photo", "pattern": r"img_\d"}, {"category": "long", "longer_than": 5}]
    texts = {"1": "IMG_1", "2": "see IMG_2", "3": "sixsix", "4": "five5", "5": "x"}
    sample = working(
        [(n, text, "" if n == "5" else "own", "A") for n, text in texts.items()],
        5,
        history={"categories": {"file": {"path": "side.csv"}, "rules": rules, "otherwise": "rest"}},
    )
    assert by_id(sample, "category") == {"1": "listed", "2": "photo", "3": "long", "4": "own", "5": "rest"}


def test_among_many_rules_the_first_that_is_met_gives_the_category(working):
    rules = [
        {"category": "long leak", "pattern": "leak", "longer_than": 20},
        {"category": "seal", "pattern": r"\bseals?\b"},
        {"category": "coded", "pattern": r"\d{3}"},
        {"category": "leak", "pattern": "leak"},
        {"category": "by phone", "column": "shape", "pattern": "^phone$"},
        {"category": "hot", "pattern": "hot"},
    ]
    texts = {"1": "The seal has a bad leak", "2": "LEAK at SEAL", "3": "leak 120", "4": "sealed leak", "5": "hot"}
    rows = [*((n, text, "phone", "A") for n, text in texts.items()), ("6", "too hot", "email", "A")]
    sample = working(rows, 6, history={"categories": {"rules": rules}})
    expected = {"1": "long leak", "2": "seal", "3": "coded", "4": "leak", "5": "by phone", "6": "hot"}
    assert by_id(sample, "category") == expected


@pytest.mark.parametrize(
    ("categories", "message"),
    [
        ({"rules": [{"category": "phone", "pattern": "^phnoe"}]}, r'rules\[0\] puts no row in "phone"'),
        ({"rules": [{"category": "a", "pattern": "t"}, {"category": "b", "pattern": "text"}]}, r"rules\[1\] puts no"),
        ({"rules": [{"category": "a", "pattern": "zzz"}]}, r'rules\[0\] puts no row in "a"'),
        ({"file": {"path": "side.csv"}}, "file gives no row a category"),
    ],
)
def test_a_source_of_categories_that_reaches_no_row_cannot_take_a_floor_away(tmp_path, working, categories, message):
    (tmp_path / "side.csv").write_text("id,category\n007,phone\n008,a\n")
    with pytest.raises(InputError, match=message):
        working(history(a=3), history={"categories": categories})


def test_pools_shares_and_exemptions_shape_the_strata(working):
    settings = {"pool": {"Rare": ["B", "c"]}, "shares": {"A": 0.25, "rare": 0.75}, "exempt": ["RARE"]}
    sample = working(history(a=9, b=2, c=2), 4, settings)
    assert sample.strata == (Stratum("Rare", 0.75, 4, True, ("b", "c")), Stratum("a", 0.25, 9))
    assert [len(rows) for rows in sample.by_category.values()] == [3, 1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pool": {"rare": ["phon"]}}, r'yaml:3: sample.pool.rare\[0\] names "phon".*Did you mean "phone"'),
        ({"pool": {"x": ["phone"], "y": ["Phone"]}}, "a second time"),
        ({"pool": {"x": ["phone"]}, "exempt": ["phone"]}, 'pooled into "x"'),
        ({"top_up": {"phon": 2}}, 'Did you mean "phone"'),
        ({"exempt": ["phon"]}, 'Did you mean "phone"'),
        ({"shares": {"phone": 1}}, "lacks written"),
        ({"shares": {"phone": 9, "written": 91}}, "adds up to 100"),
    ],
)
def test_sample_settings_must_fit_the_categories(working, settings, message):
    with pytest.raises(InputError, match=message):
        working(history(phone=2, written=2), sample=settings)


@pytest.mark.parametrize(
    ("row", "settings", "message"),
    [
        (("a0", "x", "a", "A"), {}, 'history.csv:4: the id "a0" is also'),
        ((" ", "x", "a", "A"), {}, "history.csv:4: the id is blank"),
        (("9", "x", "", "A"), {}, "history.csv:4: .*history.categories.otherwise"),
        (("9", "x", "a", " ; "), {}, "history.csv:4: .*history.blank_truth"),
        (("9", "x", "a" * 201, "A"), {}, "history.csv:4: the limit is"),
        (("9", "x", "a", '["A", "B"]'), {"list_separator": None}, "history.list_separator"),
        ((), {"columns": COLUMNS | {"second_trip": "shape"}}, "history.csv:2: .*yes or no"),
        ((), {"columns": COLUMNS | {"truth": "part"}}, 'yaml:2: history.columns.truth is "part", .*mean "parts"'),
        ((), {"path": "gone.csv"}, "history.path names .*gone.csv"),
    ],
)
def test_a_fault_in_the_history_is_named_with_its_place(working, row, settings, message):
    with pytest.raises(InputError, match=message):
        working([*history(a=2), row], history=settings)


def test_a_column_of_ids_is_not_taken_for_categories(working):
    with pytest.raises(InputError, match="limit is 1,000 categories"):
        working([(n, "x", n, "A") for n in range(1001)])


def test_the_recipe_follows_what_shapes_a_draw_and_not_how_the_file_is_saved(tmp_path, configure):
    plain = recipe(configure(tmp_path))
    saved = {"path": "b.xlsx", "encoding": "cp1252", "separator": ";", "sheet": "May"}
    assert recipe(configure(tmp_path, history=saved, prompt={"max_tokens": 5}, sample={"seed": 0})) == plain
    changes = [{"sample": {"seed": 1}}, {"sample": {"holdout": 1}}, {"history": {"missing_values": ["NA"]}}]
    assert len({plain, *(recipe(configure(tmp_path, **change)) for change in changes)}) == 4


def test_traffic_now_is_empty_until_the_file_changes(tmp_path, configure):
    config = configure(tmp_path, history(a=2, b=2))
    sample = draw_sample(config, tmp_path, Ledger())[0].working
    assert traffic_now(config, tmp_path, sample) == {}
    configure(tmp_path, history(A=3, c=1))
    assert traffic_now(config, tmp_path, sample) == {"a": 0.75, "b": 0, "c": 0.25}
    (tmp_path / "history.csv").unlink()
    assert traffic_now(config, tmp_path, sample) == {}


def test_spare_rows_share_no_text_with_either_side_in_any_order_of_the_file(tmp_path, configure):
    rows = [(n, f"text {n % 40}", "ab"[n % 2], "A") for n in range(120)]
    config = configure(tmp_path, rows, sample={"size": 6, "holdout": 6})
    draw, ledger = draw_sample(config, tmp_path, Ledger())
    drawn = {row.text for row in draw.working.rows + draw.holdout.rows}
    spare = spare_rows(config, tmp_path, draw, ledger)
    assert {row.id for row in spare} == {str(n) for n, text, *_ in rows if text not in drawn}
    configure(tmp_path, rows[::-1])
    assert spare_rows(config, tmp_path, draw, ledger, limit=10) == spare[:10]


def test_the_excavator_export_works_unedited(shared, working):
    settings = {
        "path": str(shared / "data/excavators_cleaned.csv"),
        "columns": {"text": "OriginalShorttext", "truth": "Part", "category": "Asset"},
        "list_separator": "_",
        "missing_values": ["NA"],
        "blank_truth": "empty_list",
    }
    sample = working(None, 2500, {"holdout": 2500}, history=settings)
    assert sample.census.read == 5483
    assert len({row.id for row in sample.rows}) == 2500
    assert sample.census.set_aside == {"cells shifted past the last heading": 1}
