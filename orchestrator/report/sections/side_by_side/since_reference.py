"""A run against its reference, and the trend over earlier runs."""

from collections.abc import Iterator
from dataclasses import replace

from orchestrator.common.wording import listed, number, percent
from orchestrator.decision.findings import Findings
from orchestrator.metrics import figures
from orchestrator.metrics.figures import figure
from orchestrator.records.manifest import TrendPoint
from orchestrator.records.readings import Reading
from orchestrator.records.results.comparisons import CandidateChange, Difference, Shift
from orchestrator.report.axis import Axis
from orchestrator.report.blocks import Block, Cell, Diff, Notes, Section, Table, cells, details, section
from orchestrator.report.phrases import ABSENT, category_name, day, direction_of, moment
from orchestrator.report.run_report import Report, Scores
from orchestrator.report.sections.side_by_side.change_cells import (
    change_axis,
    change_cell,
    flipped_cells,
    row_ids,
    unscored_count,
)
from orchestrator.report.unpaired_changes import unpaired_lines, unpaired_tables
from orchestrator.report.wording.check_wording import currency_of


def history_section(report: Report) -> Section:
    changes = reference_blocks(report.findings, texts=report.texts)
    return section("history", "Against earlier runs", *changes, trend_table(report.scores))


def brief_history_section(report: Report) -> Section:
    return section("history", "Against earlier runs", Notes("", tuple(reference_lines(report.findings))))


def reference_blocks(findings: Findings, *, texts: bool) -> Iterator[Block]:
    if (comparison := findings.comparison) is None:
        return
    sandbox = " At least one is a SANDBOX run." if comparison.sandbox and not findings.verdict.sandbox else ""
    opening = f"Run {comparison.run} against run {comparison.reference} of {moment(comparison.reference_at)}.{sandbox}"
    yield Notes("", (opening, *comparison.notes))
    diffs: dict[str, list[str]] = {}
    for change in comparison.candidates:
        diffs.setdefault(change.prompt_diff, []).append(change.candidate)
    for diff, names in diffs.items() if texts else ():
        yield Diff(f"Changes to the prompt of {listed(names)}", tuple(diff.splitlines()))
    for change in comparison.candidates:
        name = change.candidate if change.other == change.candidate else f"{change.candidate} against {change.other}"
        yield Notes(name, tuple(_what_changed(change, texts=texts)))
        for metric in dict.fromkeys(difference.metric for difference in change.differences):
            differences = [difference for difference in change.differences if difference.metric == metric]
            yield _since_table(f"{name}: change in {metric} on the same rows", differences, comparison.reference)
        yield from unpaired_tables(name, change)
        yield Table(
            title=f"{name}: operations",
            columns=("Figure", "Before", "Now", "Change"),
            rows=tuple(map(_shift, change.shifts)),
            folded=change.cause is None,
        )


def reference_lines(findings: Findings) -> Iterator[str]:
    """The change in the leading metric for each candidate, and the rows behind each regression check that failed."""
    if (comparison := findings.comparison) is None:
        return
    for change in comparison.candidates:
        checks = findings.verdict.candidates[change.candidate].checks
        failed = {(check.metric, check.category) for check in checks if check.regression and check.outcome == "fail"}
        for difference in change.differences:
            metric, category = difference.metric, difference.category
            if (regressed := (metric, category) in failed) or (metric, category) == (
                findings.run.config.leading_metric,
                None,
            ):
                moved, bounds = (say(metric, difference, change=True) for say in (figures.estimate, figures.interval))
                where = "" if category is None else f" in {category}"
                rows = f" Worse: {listed(list(difference.worse), most=10)}." if regressed and difference.worse else ""
                yield f"{change.candidate} since run {comparison.reference}: {metric}{where} {moved} ({bounds}).{rows}"
        yield from unpaired_lines(change, findings.run.config.leading_metric, comparison.reference)
        if change.cause:
            yield f"{change.candidate}: {change.cause}"
    yield from comparison.notes


def trend_table(scores: Scores) -> Table | None:
    findings = scores.findings
    manifest, names = findings.run.manifest, findings.run.evaluated
    if not manifest.trend:
        return None
    metric = manifest.trend[-1].metric
    readings = {name: scores.reading(name, metric, None) for name in names}
    now = TrendPoint(
        run=f"{manifest.run} (this run)",
        at=manifest.at,
        verdict=findings.verdict.verdict,
        metric=metric,
        estimates={name: reading.estimate for name, reading in readings.items() if reading},
        same_sample=True,
        final=findings.verdict.final,
    )
    points = (*manifest.trend, now)
    axis = Axis.spanning(value for point in points if point.metric == metric for value in point.estimates.values())

    def cell(point: TrendPoint, name: str) -> Cell:
        if name not in point.estimates:
            return Cell(ABSENT)
        shown = figure(point.metric, point.estimates[name], currency=currency_of(findings.run.config.settings))
        if point.metric != metric:
            return Cell(f"{point.metric} {shown}")
        return Cell(shown, plot=axis.plot(Reading(estimate=point.estimates[name], rows=0)))

    rows = tuple(
        (
            Cell(point.run if point.same_sample else f"{point.run} (another sample)"),
            *cells(day(point.at), _verdict_at(point)),
            *(cell(point, name) for name in names),
        )
        for point in points
    )
    return Table(
        title=f"Trend in {metric}",
        columns=("Run", "Date", "Verdict", *names),
        rows=rows,
        labels=3,
        note="An unscored row counts here as the worst value.",
    )


def _verdict_at(point: TrendPoint) -> str:
    return "GO, not final" if point.verdict == "GO" and point.final is False else point.verdict or "none"


def _since_table(title: str, differences: list[Difference], reference: str) -> Table:
    """If no row has changed, the line for all traffic says it all."""
    moved = any(difference.better or difference.worse or difference.unscored for difference in differences)
    axis, rows = change_axis(differences), []
    for difference in differences if moved and len(differences) > 2 else differences[:1]:
        change = change_cell(difference, axis, reference)
        counts = flipped_cells(difference, reference).values()
        bounds = Cell(figures.interval(difference.metric, difference, change=True))
        figure_alone = replace(change, details=details(unscored_count(difference)))
        rows.append((Cell(category_name(difference.category)), figure_alone, bounds, *counts))
    columns = ("Category", "Change", "95% bounds", "Rows better", "Rows worse")
    telling = differences[0].metric == "match" or any(map(direction_of, differences))
    return Table(title=title, columns=columns, rows=tuple(rows), plotted="difference", folded=not (moved and telling))


def _what_changed(change: CandidateChange, *, texts: bool) -> Iterator[str]:
    if change.prompt_diff:
        yield "The prompt has changed."
    for setting in change.settings:
        # A setting's value, such as a stop sequence, is part of what the model is sent.
        yield f"Changed: {setting if texts else setting.partition(':')[0]}."
    if not change.prompt_diff and not change.settings:
        yield "The prompt and the settings are the same."
    if change.cause:
        yield change.cause
    for difference in change.differences:
        if difference.category is not None and difference.worse:
            yield f"Worse on {difference.metric} in {difference.category}: {row_ids(difference.worse)}."
    for difference in change.differences:
        if difference.category is None and difference.better:
            yield f"Better on {difference.metric}: {row_ids(difference.better)}."


def _shift(shift: Shift) -> tuple[Cell, ...]:
    def shown(value: float) -> str:
        return number(value) if abs(value) >= 10 else f"{value:.3g}"

    growth = (shift.after / shift.before - 1) if shift.before else None
    change = ABSENT if growth is None else f"{'+' if growth >= 0 else ''}{percent(growth, 1)}"
    return cells(shift.figure, shown(shift.before), shown(shift.after), change)
