"""A candidate that was right in the past, and is wrong now."""

import csv
import io
from datetime import date, timedelta

import numpy as np
import pytest

from orchestrator.records.rows import Row
from orchestrator.sandbox import Reply
from orchestrator.stats.periods import periods_of
from tests.project import WRONG, criterion, history, script

COLUMNS = {"id": "id", "text": "text", "category": "category", "truth": "truth", "date": "opened"}
CHECK = {"metric": "match", "at_least": 0.88}


def run_with(project, aws, wrong, *, rule="confidence", **settings):
    """360 rows over the 36 months to December 2026, ten in each. `wrong` picks rows by their number."""
    rows = history(written=360)
    project.rows(
        [row | {"opened": f"{2024 + n // 120}-{n // 10 % 12 + 1:02}-{n % 10 + 1:02}"} for n, row in enumerate(rows)]
    )
    aws.script = script(*(Reply(prompt=row["text"], text=WRONG) for n, row in enumerate(rows) if wrong(n)))
    project.sign(
        **{"history__columns": COLUMNS, "sample__size": 360, "criterion": criterion(CHECK, rule=rule)} | settings
    )
    return project.run()


def declined(n):
    """97% right, and then 65% in the last six months."""
    return n % 20 < 7 if n >= 300 else n % 33 == 0


@pytest.mark.parametrize("rule", ["confidence", "estimate"])
def test_a_newest_period_that_misses_the_bar_withholds_the_go(project, aws, rule):
    ran = run_with(project, aws, declined, rule=rule)

    assert ran.check("match")["lower"] > 0.88
    assert ran.code == 4
    assert ran.json["verdict"] == "INCONCLUSIVE"
    assert ran.check("match")["recent_miss"]["since"] == "2026-07-01"
    assert "since 2026-07-01 it is 65.00% (39 of 60)" in ran.json["candidates"]["larger"]["reason"]


def test_every_form_shows_the_periods(project, aws):
    run_with(project, aws, declined)
    for form in ("html", "markdown", "junit", "terminal"):
        shown = project.cli("report", *([] if form == "terminal" else ["--format", form])).out
        assert "2026-10-01 to 2026-12-10" in shown, form
        assert "76.67%" in shown, form
    lines = list(csv.DictReader(io.StringIO(project.cli("report", "--format", "csv").out.lstrip("\ufeff"))))
    assert sum(float(line["match"]) for line in lines if line["period"] == "2026-10-01 to 2026-12-10") == 23


@pytest.mark.parametrize(
    "wrong",
    [lambda n: n < 60 and n % 3 == 0, lambda n: 300 <= n < 330 and n % 3 > 0, lambda n: n > 355],
    ids=["long ago", "since recovered", "within chance"],
)
def test_other_dips_do_not(project, aws, wrong):
    assert run_with(project, aws, wrong).json["verdict"] == "GO"


def test_since_judges_the_recent_rows_alone(project, aws):
    ran = run_with(project, aws, declined, sample={"size": 60, "since": "2026-07-01"})
    assert ran.json["verdict"] == "NO-GO"
    assert ran.check("match")["estimate"] == pytest.approx(0.65)


@pytest.mark.parametrize("seed", range(20))
def test_periods_hold_every_dated_row_once_and_the_newest_is_no_remnant(seed):
    random = np.random.default_rng(seed)
    days = random.integers(0, random.choice([1, 5, 60, 2000]), random.integers(1, 500))
    rows = [Row(str(n), "", "all", (), date=date(2020, 1, 1) + timedelta(int(day))) for n, day in enumerate(days)]
    sizes = [sum(period.first <= row.date <= period.last for row in rows) for period in periods_of(rows)]
    assert sum(sizes) == len(rows)
    assert len(sizes) <= 12
    assert sizes[0] >= min(20, len(rows) / 2)
