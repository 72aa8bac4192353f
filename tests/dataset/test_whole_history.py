"""What is learnt from every row of a history, and not only from those that are drawn."""

import random
from collections import Counter, defaultdict

import pytest

from orchestrator.common.errors import InputError
from orchestrator.dataset.history import lowest_tickets, shortlist
from orchestrator.dataset.sampling.draw import draw_sample
from orchestrator.records.rows import Conflicts, Ledger
from tests.project import history


@pytest.fixture
def drawn(tmp_path, configure):
    return lambda rows, **blocks: draw_sample(configure(tmp_path, rows, **blocks), tmp_path, Ledger())[0]


@pytest.mark.parametrize("seed", range(5))
def test_the_ceiling_is_what_the_best_answer_to_each_text_would_score(drawn, seed):
    chance, shares = random.Random(seed), {"a": 0.9, "b": 0.1}
    rows = [(n, f"text {chance.randrange(50)}", chance.choice("ab"), chance.choice("AAAABC")) for n in range(150)]
    sizes, traffic = Counter(row[2] for row in rows), defaultdict(Counter)
    for _, text, category, truth in rows:
        traffic[text][truth] += shares[category] / sizes[category]
    conflicts = drawn(rows, sample={"shares": shares}).working.census.conflicts
    assert conflicts.ceiling == pytest.approx(sum(max(truths.values()) for truths in traffic.values()), abs=1e-6)
    assert conflicts.texts == sum(len(truths) > 1 for truths in traffic.values())
    assert conflicts.rows == sum(len(traffic[row[1]]) > 1 for row in rows)


def test_truths_that_one_answer_matches_and_texts_that_context_tells_apart_do_not_conflict(drawn):
    rows = [(1, "leak", "a", "A;B", "north"), (2, "leak", "a", "b;a", "north"), (3, "leak", "a", "C", "south")]
    header = "id,text,shape,parts,site"
    assert drawn(rows, header=header, history={"context": {"site": "site"}}).working.census.conflicts is None
    assert drawn(rows, header=header).working.census.conflicts == Conflicts(texts=1, rows=3, ceiling=0.666667)


def test_a_row_for_each_part_has_its_ceiling_shown_from_sample_to_report(project, aws):
    project.rows([row | {"truth": part} for row in history(written=200, phone=100) for part in ("SEAL-1", "GK-110")])
    project.configure(history__columns={"text": "text", "category": "category", "truth": "truth"})
    ceiling = "no model can match more than 50.00% of the traffic"
    assert ceiling in project.cli("sample").out
    assert ceiling in project.cli("plan", "--offline").out
    signed = project.sign().out
    assert ceiling in signed
    assert "The bar on match, 88.00%, is above the 50.00%" in signed
    project.run()
    assert ceiling in project.cli("report", "--format", "markdown").out


@pytest.mark.parametrize(("top_up", "passes"), [({}, 1), ({"c1": 25}, 2)])
def test_sparing_shortlists_give_the_same_draw(drawn, monkeypatch, top_up, passes):
    rows = [(n, f"text {n}", f"c{n % 400 * (n % 3 > 0)}", "A") for n in range(6000)]
    rows += [(f"more{n}", f"more {n}", "c1", "A") for n in range(300)]
    sample = {"size": 10, "holdout": 10, "top_up": top_up}
    monkeypatch.setattr(lowest_tickets, "SHARED_EVENLY", 10**9)
    whole = drawn(rows, sample=sample)
    monkeypatch.setattr(lowest_tickets, "SHARED_EVENLY", 12_000)
    scans, scan = [], shortlist._scan
    monkeypatch.setattr(shortlist, "_scan", lambda *given, **named: scans.append(1) or scan(*given, **named))
    sparing = drawn(rows, sample=sample)
    assert sparing.working.rows == whole.working.rows
    assert sparing.holdout.rows == whole.holdout.rows
    assert len(scans) == passes


@pytest.fixture
def joined(tmp_path, drawn):
    def categories(ids, listed):
        (tmp_path / "side.csv").write_text("id\tcategory\n" + "".join(f"{row_id}\tphone\n" for row_id in listed))
        settings = {"categories": {"file": {"path": "side.csv"}, "otherwise": "rest"}}
        rows = [(row_id, f"text {row_id}", "", "A") for row_id in ids]
        return drawn(rows, history=settings, sample={"size": len(ids)}).working

    return categories


@pytest.mark.parametrize(
    ("row_id", "listed"),
    [("0042", "42"), ("42", "0042"), ("0042", "42.0"), ("01234", "1,234"), ("007", '="007"'), ("WO-7", "wo-7")],
)
def test_a_side_file_that_a_spreadsheet_has_saved_gives_the_clean_categories(joined, row_id, listed):
    sample = joined([row_id, "1000", "420"], [listed, "1000"])
    assert {row.id: row.category for row in sample.rows} == {row_id: "phone", "1000": "phone", "420": "rest"}
    assert sample.census.unjoined is None


@pytest.mark.parametrize(
    ("ids", "listed", "message"),
    [
        (["007", "7"], ["7"], '"7" in side.csv could be the id "007" or "7"'),
        (["07", "8"], ["7", "007"], 'the id "07" could be "7" or "007" of side.csv'),
        (["400638133393", "8"], ["8", "4.00638E+11"], "side.csv:3: the id 4.00638E.11 is a long number"),
    ],
)
def test_a_side_file_id_that_could_be_two_is_refused(joined, ids, listed, message):
    with pytest.raises(InputError, match=message):
        joined(ids, listed)


def test_side_file_ids_that_reach_no_row_are_counted(project):
    project.write("side.csv", "id,category\nphone-0,radio\nphone-1,radio\n2-Jan,radio\n")
    project.configure(history__categories={"file": {"path": "side.csv"}})
    assert 'has 1 id that the history lacks, such as "2-Jan", and gives no category to 18' in project.cli("sample").out


def test_the_advice_to_combine_rows_shows_a_repeated_id(project):
    rows = [row | {"truth": part} for row in history(written=14, phone=6) for part in ("SEAL-1", "GK-110")]
    project.rows(rows)
    project.configure(history__columns={"text": "text", "category": "category", "truth": "truth"})
    assert 'Rows 2 and 3 both have "written-0" in "id"' in " ".join(project.cli("sample").out.split())

    project.rows([row | {"id": number} for number, row in enumerate(rows)])
    assert 'as in "WO1,pump leaks,MS-100" and' in " ".join(project.cli("sample", "--redraw").out.split())
