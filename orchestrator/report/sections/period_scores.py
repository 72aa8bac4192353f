"""Scores by period, for a history with dates."""

from orchestrator.metrics import figures
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.readings import Reading
from orchestrator.report.blocks import Cell, Section, Table, details, section
from orchestrator.report.phrases import ABSENT, row_count
from orchestrator.report.run_report import Report
from orchestrator.stats.measure import Measure
from orchestrator.stats.periods import Period, periods_of


def periods_section(report: Report) -> Section:
    return section("periods", "By period", *(_table(report, metric) for metric in period_metrics(report)))


def period_metrics(report: Report) -> list[str]:
    """The leading scores, and any other whose newest rows miss a bar."""
    missed = [metric for (_, metric, _), check in report.scores.checks.items() if check.recent_miss]
    named = dict.fromkeys([*report.scores.leading_metrics, *missed])
    return [metric for metric in named if metric_named(metric).kind == "mean"]


def period_readings(report: Report, candidate: str, metric: str) -> dict[Period, Reading]:
    """Oldest first, for each period in which the candidate was asked about a row."""
    run, higher = report.findings.run, metric_named(metric).higher_is_better
    if candidate in run.failures or not (periods := periods_of(run.sample.rows)):
        return {}
    whole = run.series(candidate, metric)
    parts = {period: whole.between(period.first, period.last) for period in reversed(periods)}
    return {period: Measure.mean(part).reading(higher_is_better=higher) for period, part in parts.items() if part.rows}


def _table(report: Report, metric: str) -> Table:
    run = report.findings.run
    readings = {name: period_readings(report, name, metric) for name in report.findings.leaders}

    def cell(name: str, period: Period) -> Cell:
        if (reading := readings[name].get(period)) is None:
            return Cell(ABSENT)
        check = report.scores.checks.get((name, metric, None))
        missed = check and check.recent_miss and period.first >= check.recent_miss.since
        shown = details(row_count(metric, reading), figures.interval(metric, reading))
        return Cell(figures.estimate(metric, reading), shown, outcome="open" if missed else None)

    undated = sum(row.date is None for row in run.sample.rows)
    return Table(
        title=f"{metric}, by the date of the case",
        columns=("Period", *readings),
        rows=tuple(
            (Cell(str(period)), *(cell(name, period) for name in readings))
            for period in reversed(periods_of(run.sample.rows))
            if readings
        ),
        note=" ".join(
            details(
                "A bar that the newest rows are shown to miss is not passed.",
                f"Undated rows, which are in no period: {undated:,}." if undated else None,
            )
        ),
    )
