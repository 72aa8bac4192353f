from datetime import date

import pytest

from orchestrator.config.load import load_config
from orchestrator.dataset.history.dates import readings
from orchestrator.dataset.sampling.draw import draw_sample
from orchestrator.records.rows import Ledger
from orchestrator.sources.source_table import SOURCES
from tests.project import history

COLUMNS = {"id": "id", "text": "text", "category": "category", "truth": "truth", "date": "opened", "group": "site"}


def dated(project, *cells, **settings):
    rows = history(written=len(cells))
    project.rows(
        [row | {"opened": cell, "site": f"Site {n % 2}"} for n, (row, cell) in enumerate(zip(rows, cells, strict=True))]
    )
    project.configure(**{"history__columns": COLUMNS, "sample__size": len(cells), "criterion": None} | settings)
    return project.cli("sample", "--json")


def drawn(project):
    draw, _ = draw_sample(load_config(project.root / "evaluation.yaml", SOURCES), project.root, Ledger())
    return sorted(draw.working.rows, key=lambda row: row.id)


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-05",
        "2024-03-05T23:59:01.5-08:00",
        "2024-03-05 10:00:00",
        "2024/3/5 9:07",
        "2024.03.05",
        "20240305",
        "5 March 2024",
        "5th Mar 2024, 14:00",
        "05-Mar-24",
        "05/Mar/24 3:04 PM",
        "March 5, 2024 at 3:04pm",
        "Tue, 05 Mar 2024 10:00:00 +1000",
        "Tue Mar 5 18:27:10 UTC 2024",
        "45356.75",
        "1709640000",
        "1709640000000",
    ],
)
def test_a_date_is_read_as_exports_spell_it(cell):
    assert set(readings(cell).values()) == {date(2024, 3, 5)}


@pytest.mark.parametrize("cell", ["soon", "12", "2024", "3.5", "5 March", "10:30", "31/31/2024", "2024-02-30", "P-101"])
def test_other_text_is_no_date(cell):
    assert not readings(cell)


@pytest.mark.parametrize(("settling", "first"), [("13/02/2024", date(2024, 2, 1)), ("2/13/24 9:00", date(2024, 1, 2))])
def test_a_later_date_settles_which_number_is_the_day(project, settling, first):
    assert dated(project, "01/02/2024", settling, "").code == 0
    rows = drawn(project)
    assert [row.date for row in rows] == [first, date(2024, 2, 13), None]
    assert [row.group for row in rows] == ["Site 0", "Site 1", "Site 0"]


def test_a_column_that_reads_both_ways_is_asked_about(project):
    asked = dated(project, "01/02/2024", "03/04/2024")
    assert asked.code == 2
    assert "history.csv:2" in asked.err
    assert "`day_first` or `month_first`" in " ".join(asked.err.split())
    assert dated(project, "01/02/2024", "03/04/2024", history__date_order="month_first").code == 0
    assert drawn(project)[1].date == date(2024, 3, 4)


@pytest.mark.parametrize(
    ("cell", "cause"), [("02/13/2024", "other dates there are day_first"), ("soon", "must be a date")]
)
def test_a_date_that_does_not_fit_is_named_with_its_line(project, cell, cause):
    refused = dated(project, "13/02/2024", cell)
    assert "history.csv:3" in refused.err
    assert cause in " ".join(refused.err.split())


def test_since_sets_aside_earlier_and_undated_rows(project):
    cells = ("2026-06-30", "2026-07-01", "", "2026-12-01")
    census = dated(project, *cells, sample__since="2026-07-01", sample__size=2).json["census"]
    assert census["set_aside"] == {"before `sample.since`": 1, "undated": 1}
    assert [row.id for row in drawn(project)] == ["written-1", "written-3"]


def test_since_needs_a_date_column(project):
    project.configure(sample__since="2026-07-01")
    assert "history.columns.date" in project.cli("sample").err
