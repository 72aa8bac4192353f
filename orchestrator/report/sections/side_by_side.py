"""One thing against another: the judge against the truth, candidate against candidate, run against run."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from orchestrator.common.wording import listed, number, percent
from orchestrator.decision.findings import Findings
from orchestrator.metrics import figures
from orchestrator.metrics.figures import figure
from orchestrator.records.manifest import TrendPoint
from orchestrator.records.readings import Reading
from orchestrator.records.results.comparisons import Agreement, CandidateChange, Difference, Shift
from orchestrator.report.axis import Axis, extent
from orchestrator.report.blocks import Block, Cell, Diff, Notes, Section, Table, View, cells, details, section
from orchestrator.report.phrases import ABSENT, baseline_name, category_name, day, direction_of, moment
from orchestrator.report.row_sets import difference_view, disagreement_name
from orchestrator.report.run_report import Report, Scores
from orchestrator.report.sections.money import as_valued
from orchestrator.report.sections.next_stage.limits import JUDGE_LIMIT
from orchestrator.report.unpaired_changes import unpaired_lines, unpaired_tables
from orchestrator.report.wording.check_wording import currency_of

LISTED_ROWS = 40
"""The most row ids in one list. The page links to them all."""


def judge_section(report: Report) -> Section:
    return section("judge", "The judge, checked", *judge_blocks(report.findings))


def pairs_section(report: Report) -> Section:
    return section("pairs", "Candidates compared", *paired_blocks(report.findings))


def history_section(report: Report) -> Section:
    changes = reference_blocks(report.findings, texts=report.texts)
    return section("history", "Against earlier runs", *changes, trend_table(report.scores))


def brief_history_section(report: Report) -> Section:
    return section("history", "Against earlier runs", Notes("", tuple(reference_lines(report.findings))))


def judge_blocks(findings: Findings) -> Iterator[Block]:
    wholes = [agreement for agreement in findings.agreements if agreement.category is None]
    if not wholes:
        return
    columns = ("Rows", "Agreement", "Kappa", "False passes", "False fails", "Disagreements")
    yield Table(
        title="",
        columns=("Candidate", "Judge's metric", *columns),
        rows=tuple((*cells(a.candidate, f"{a.metric} against {a.against}"), *_agreement(a)) for a in wholes),
        labels=2,
        note=(
            "On the very answers that it judged, with full marks as a pass. False passes are a share of the wrong "
            f"answers, and false fails of the right ones. {JUDGE_LIMIT}"
        ),
    )
    several = len(findings.run.sample.shares) > 1
    for whole in wholes:
        key = (whole.candidate, whole.metric, whole.against)
        parts = [a for a in findings.agreements if (a.candidate, a.metric, a.against) == key and a is not whole]
        yield Table(
            title=f"{whole.candidate}: {whole.metric} against {whole.against}, by category",
            columns=("Category", *columns),
            rows=tuple((Cell(category_name(a.category)), *_agreement(a)) for a in (parts if several else [whole])),
            note=f"They disagree on {_ids(whole.disagreements)}." if whole.disagreements else "",
            folded=True,
        )


def paired_blocks(findings: Findings) -> Iterator[Table]:
    """Every pair for all traffic; then, metric by metric, each candidate's pairs by category."""
    wholes = [as_valued(findings, difference) for difference in findings.differences if difference.category is None]
    metrics = list(dict.fromkeys(difference.metric for difference in wholes))
    pairs = {(d.candidate, d.other): _pair_name(d, findings) for d in wholes}
    found = {(d.candidate, d.other, d.metric): d for d in wholes}
    axes = {metric: _change_axis([d for d in wholes if d.metric == metric]) for metric in metrics}
    yield Table(
        title="",
        columns=("Pair", *metrics),
        rows=tuple(
            (Cell(label), *(_change(found.get((*pair, metric)), axes[metric]) for metric in metrics))
            for pair, label in pairs.items()
        ),
        note="On the same rows. A difference is called better or worse only when its bounds leave out zero.",
        plotted="difference",
    )
    for metric in metrics:
        for name in dict.fromkeys(d.candidate for d in wholes if d.metric == metric):
            theirs = [d for d in findings.differences if (d.candidate, d.metric) == (name, metric)]
            yield _pairs_table(f"{name}: differences in {metric}, by category", theirs, findings)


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
    )
    points = sorted((*manifest.trend, now), key=lambda point: point.at)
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
            *cells(day(point.at), point.verdict or "none"),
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


def _agreement(agreement: Agreement) -> tuple[Cell, ...]:
    def rate(reading: Reading) -> Cell:
        if not reading.rows:
            return Cell(ABSENT)
        counts = details(figures.row_count(reading), figures.interval("match", reading))
        return Cell(figures.estimate("match", reading), counts)

    view = View(
        candidate=agreement.candidate,
        metric=agreement.metric,
        category=agreement.category,
        show=disagreement_name(agreement),
    )
    return (
        Cell(f"{agreement.rows:,}"),
        Cell(figure("match", agreement.agreement)),
        Cell("undefined" if agreement.kappa is None else f"{agreement.kappa:.2f}"),
        rate(agreement.false_pass),
        rate(agreement.false_fail),
        Cell(f"{len(agreement.disagreements):,}", view=view if agreement.disagreements else None),
    )


def _pair_name(difference: Difference, findings: Findings) -> str:
    return (
        f"{difference.candidate} minus {difference.other or baseline_name(findings.run.config, usual='the baseline')}"
    )


def _change_axis(differences: Sequence[Difference]) -> Axis:
    return Axis.spanning([0, *extent(differences)], steps=10)


def _pairs_table(title: str, differences: list[Difference], findings: Findings) -> Table:
    found = {(_pair_name(difference, findings), difference.category): difference for difference in differences}
    names, axis = dict.fromkeys(name for name, _ in found), _change_axis(differences)
    categories = dict.fromkeys(category for _, category in found)
    rows = tuple(
        (Cell(category_name(category)), *(_change(found.get((name, category)), axis) for name in names))
        for category in categories
        if len(categories) > 2
    )
    return Table(title=title, columns=("Category", *names), rows=rows, plotted="difference", folded=True)


def _since_table(title: str, differences: list[Difference], reference: str) -> Table:
    """If no row has changed, the line for all traffic says it all."""
    moved = any(difference.better or difference.worse or difference.unscored for difference in differences)
    axis, rows = _change_axis(differences), []
    for difference in differences if moved and len(differences) > 2 else differences[:1]:
        change = _change(difference, axis, reference)
        counts = _flipped(difference, reference).values()
        bounds = Cell(figures.interval(difference.metric, difference, change=True))
        figure_alone = replace(change, details=details(_unscored(difference)))
        rows.append((Cell(category_name(difference.category)), figure_alone, bounds, *counts))
    columns = ("Category", "Change", "95% bounds", "Rows better", "Rows worse")
    telling = differences[0].metric == "match" or any(map(direction_of, differences))
    return Table(title=title, columns=columns, rows=tuple(rows), plotted="difference", folded=not (moved and telling))


def _change(difference: Difference | None, axis: Axis, reference: str | None = None) -> Cell:
    if difference is None:
        return Cell(ABSENT)
    metric = difference.metric
    counts = {f"{cell.text} {word}": cell.view for word, cell in _flipped(difference, reference).items()}
    return Cell(
        ", ".join(details(figures.estimate(metric, difference, change=True), direction_of(difference))),
        details(figures.interval(metric, difference, change=True), *counts, _unscored(difference)),
        plot=axis.plot(difference, bar=0),
        view=difference_view(difference, reference) if difference.better or difference.worse else None,
        links=frozendict({count: view for count, view in counts.items() if view}),
    )


def _flipped(difference: Difference, reference: str | None) -> dict[str, Cell]:
    return {
        word: Cell(f"{len(rows):,}", view=difference_view(difference, reference, f"is {word} than") if rows else None)
        for word, rows in (("better", difference.better), ("worse", difference.worse))
    }


def _unscored(difference: Difference) -> str:
    return f"{difference.unscored:,} unscored" if difference.unscored else ""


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
            yield f"Worse on {difference.metric} in {difference.category}: {_ids(difference.worse)}."
    for difference in change.differences:
        if difference.category is None and difference.better:
            yield f"Better on {difference.metric}: {_ids(difference.better)}."


def _shift(shift: Shift) -> tuple[Cell, ...]:
    def shown(value: float) -> str:
        return number(value) if abs(value) >= 10 else f"{value:.3g}"

    growth = (shift.after / shift.before - 1) if shift.before else None
    change = ABSENT if growth is None else f"{'+' if growth >= 0 else ''}{percent(growth, 1)}"
    return cells(shift.figure, shown(shift.before), shown(shift.after), change)


def _ids(rows: Sequence[str]) -> str:
    return listed(list(rows), most=LISTED_ROWS)
