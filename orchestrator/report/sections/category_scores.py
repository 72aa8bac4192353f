"""Scores by category, with the candidates side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from orchestrator.common.text import counted
from orchestrator.common.wording import listed, percent
from orchestrator.decision.findings import Findings
from orchestrator.economics.value import stated_baseline
from orchestrator.metrics import figures
from orchestrator.metrics.figures import figure
from orchestrator.metrics.metric_table import computed_metrics, metric_named
from orchestrator.records.evidence import BASELINE
from orchestrator.records.readings import Reading
from orchestrator.records.rows import Sample
from orchestrator.records.verdict import CheckResult
from orchestrator.report.axis import Axis, extent
from orchestrator.report.blocks import Cell, Section, Table, View, cells, details, section
from orchestrator.report.phrases import (
    ABSENT,
    baseline_name,
    category_name,
    decided_range,
    is_moot,
    meaning,
    row_count,
)
from orchestrator.report.row_sets import WITH_TRUTH
from orchestrator.report.run_report import Report, Scores
from orchestrator.report.sections.reach import NEARLY_WHOLE, floored_percent
from orchestrator.report.sections.score_notes import unscored_rows, yardsticks
from orchestrator.report.wording import check_wording


def categories_section(report: Report) -> Section:
    scores = report.scores
    return section(
        "categories",
        "By category",
        *(category_table(scores, metric, names=report.findings.leaders) for metric in scores.leading_metrics),
        yardsticks(scores, texts=report.texts),
        unscored_rows(report.findings, texts=report.texts),
    )


def other_scores_section(report: Report) -> Section:
    scores = report.scores
    return section(
        "scores",
        "Other scores",
        every_score(scores),
        *(category_table(scores, metric, folded=True) for metric in scores.other_metrics),
        category_table(scores, "match", folded=True, non_empty=True),
        settling_rows(report.findings),
    )


def category_table(
    scores: Scores, metric: str, *, names: Sequence[str] = (), folded: bool = False, non_empty: bool = False
) -> Table:
    """Each figure is of all that was measured, and each range beside an outcome is the one that decided it."""
    run = scores.findings.run
    names, categories = names or run.evaluated, (None, *run.sample.shares) if len(run.sample.shares) > 1 else (None,)
    places = [(name, category) for name in (BASELINE, *names) for category in categories]
    checks = {} if non_empty else {place: check for place in places if (check := _check(scores, metric, *place))}
    readings = {
        (name, category): reading
        for name, category in places
        if (reading := scores.summary(name, metric, category, non_empty=non_empty) or checks.get((name, category)))
    }
    stated = None if non_empty or (BASELINE, None) in readings else stated_baseline(run.config.settings.value, metric)
    baselines = {category: r.estimate for (name, category), r in readings.items() if name == BASELINE} or {None: stated}
    bars = {} if non_empty else {c: check for (_, m, c), check in scores.checks.items() if m == metric}
    drawn = {place: _drawn(r, checks.get(place)) for place, r in readings.items() if place[0] != BASELINE}
    axis = Axis.spanning(
        [*extent(drawn.values()), *baselines.values(), *(b.threshold for b in bars.values())], steps=10
    )

    def cell(name: str, category: str | None) -> Cell:
        if (reading := readings.get((name, category))) is None:
            return Cell(ABSENT)
        shown, check = _score(metric, reading), checks.get((name, category))
        if name == BASELINE:
            return replace(shown, details=(f"{reading.unscored:,} unscored",) if reading.unscored else ())
        bar = check or bars.get(category)
        by_row = metric if metric_named(metric).kind == "mean" else run.config.leading_metric
        return replace(
            _decided(scores, name, reading, check) if check else shown,
            plot=axis.plot(drawn[name, category], bar=bar.threshold if bar else None, baseline=baselines.get(category)),
            view=View(candidate=name, metric=by_row, category=category, show=WITH_TRUTH if non_empty else "all"),
        )

    def labelled(category: str | None) -> tuple[Cell, ...]:
        name = _name(scores, category)
        if non_empty:
            return (name,)
        counts = sorted({drawn[name, category].rows for name in names if (name, category) in drawn} or {0})
        rows = " to ".join(dict.fromkeys(f"{count:,}" for count in (counts[0], counts[-1])))
        return name, Cell(percent(1 if category is None else float(run.sample.shares[category]), 1)), Cell(rows)

    shown = [BASELINE, *names] if (BASELINE, None) in readings else names
    labels = (
        "Category",
        *(() if non_empty else ("Share", "Rows")),
        *([baseline_name(run.config)] if BASELINE in shown else []),
    )
    rows = tuple((*labelled(category), *(cell(name, category) for name in shown)) for category in categories if drawn)
    ordered = sorted(bars.values(), key=lambda bar: bar.category is not None)
    needs = [f"{check_wording.bar(b)} {'overall' if b.category is None else 'in each category'}" for b in ordered]
    early = any(check.rows < readings[place].rows for place, check in checks.items())
    moot = [
        n
        for n in names
        if any(key[:2] == (n, metric) and not _check(scores, metric, n, key[2]) for key in scores.checks)
    ]
    return Table(
        title=f"{metric}, where the truth is not empty" if non_empty else f"{metric}: {meaning(metric)}",
        columns=(*labels, *names),
        rows=rows,
        labels=len(labels),
        spare=tuple(range(len(labels) - 1, 0, -1)),
        note=" ".join(
            details(
                f"Needs {listed(list(dict.fromkeys(needs)))}." if needs else None,
                _shares_note(run.sample) if not non_empty else None,
                "Each score is of every row measured. Some checks were decided on fewer." if early else None,
                f"Where {listed(moot)} had already stopped, there is no pass or fail." if moot and bars else None,
                None if stated is None else f"The baseline is a stated {percent(stated)}.",
                f"Source: {run.sources_label(metric)}.",
            )
        ),
        axis=(_round_figure(metric, axis.start), _round_figure(metric, axis.end)),
        folded=folded,
    )


def _shares_note(sample: Sample) -> str:
    weighted = "The overall score counts each category by its share, not its rows." if len(sample.strata) > 1 else None
    coverage = sample.census.coverage
    partial = f"Shares are of the {floored_percent(coverage)} of the history that the verdict covers."
    return " ".join(details(weighted, partial if coverage < NEARLY_WHOLE else None))


def _check(scores: Scores, metric: str, name: str, category: str | None) -> CheckResult | None:
    """An only category is the whole, so the worse of its bar and its floor stands for both."""
    shares = scores.findings.run.sample.shares
    found = [scores.checks.get((name, metric, each)) for each in ([category] if len(shares) > 1 else [None, *shares])]
    needed = [check for check in found if check and not is_moot(scores.findings.verdict.candidates[name], check)]
    return min(needed, key=lambda check: ("fail", "open", "pass").index(check.outcome), default=None)


def _drawn(reading: Reading, check: CheckResult | None) -> Reading:
    return replace(reading, lower=check.as_decided().lower, upper=check.as_decided().upper) if check else reading


def _decided(scores: Scores, name: str, reading: Reading, check: CheckResult) -> Cell:
    metric, bounds, links = check.metric, decided_range(check), {}
    if check.rows != reading.rows:
        verb = "last tried" if check.outcome == "open" else "decided"
        bounds = ": ".join(details(f"{verb} on {counted(check.rows, 'row')}", bounds))
        links = {bounds: view} if (view := scores.view(name, check)) else {}
    shown = details(_count(metric, reading), bounds, check.note)
    return Cell(figures.estimate(metric, reading), shown, outcome=check.outcome, links=frozendict(links))


def every_score(scores: Scores) -> Table:
    """Each source generates its own answers, so each has its own `match`."""
    names = scores.findings.run.evaluated
    wholes = [s for s in scores.findings.summaries if s.category is None and s.candidate != BASELINE]
    rows = tuple(
        (
            Cell(metric, details(meaning(metric))),
            Cell(scores.findings.run.source_label(source)),
            *_wholes(scores, source, metric, scores.findings.run.evaluated),
        )
        for source, metric in dict.fromkeys((s.source, s.metric) for s in wholes)
    )
    return Table(
        title="Every score of every source, for all traffic",
        columns=("Metric", "Source", *names),
        rows=rows,
        labels=2,
        note="Each source is scored on its own answers, so one metric can differ between sources.",
        folded=True,
    )


def unchecked_scores(scores: Scores) -> Table:
    """The scores that were asked for and that no check reads; in an exploratory run, the computed ones too."""
    checked = {metric for _, metric, _ in scores.checks}
    names, computed = scores.findings.leaders, {metric.name for metric in computed_metrics()}
    metrics = [m for m in scores.other_metrics if m not in checked and not (checked and m in computed)]
    rows = tuple((Cell(metric, details(meaning(metric))), *_wholes(scores, None, metric, names)) for metric in metrics)
    return Table(title="", columns=("Also measured", *names), rows=rows)


def settling_rows(findings: Findings) -> Table:
    needs = {name: result.more_rows for name, result in findings.verdict.candidates.items() if result.more_rows}
    several = len(findings.run.sample.shares) > 1
    rows = tuple(
        cells(category if several else category_name(None), *(f"{need.get(category, 0):,}" for need in needs.values()))
        for category in findings.run.sample.shares
        if needs
    )
    return Table(
        title="How many rows it is short of settled",
        columns=("Category", *needs),
        rows=rows,
        note="Roughly, and only if they scored as these did. Rows cannot be added to a sample whose scores are known.",
        folded=True,
    )


def _wholes(scores: Scores, source: str | None, metric: str, names: Sequence[str]) -> Iterator[Cell]:
    """Without a `source`, from the one that each candidate's checks read."""
    for name in names:
        summary = (
            scores.summaries.get((name, source, metric, None, False)) if source else scores.summary(name, metric, None)
        )
        yield _score(metric, summary) if summary else Cell(ABSENT)


def _score(metric: str, reading: Reading) -> Cell:
    return Cell(figures.estimate(metric, reading), details(_count(metric, reading), figures.interval(metric, reading)))


def _count(metric: str, reading: Reading) -> str | None:
    return row_count(metric, reading) if reading.unscored or metric_named(metric).unit == "rate" else None


def _name(scores: Scores, category: str | None) -> Cell:
    sample = scores.findings.run.sample
    stratum = next((stratum for stratum in sample.strata if stratum.category == category), None)
    name = Cell(category_name(category), ("weighted by share",) if len(sample.strata) > 1 else ())
    if sample.census.coverage < NEARLY_WHOLE:
        name = Cell("All categories", name.details)
    if stratum:
        pooled = f"pools {len(stratum.pooled)}" if stratum.pooled else None
        name = Cell(stratum.category, details("exempt" if stratum.exempt else None, pooled))
    return name


def _round_figure(metric: str, value: float) -> str:
    return f"{value * 100:g}%" if metric_named(metric).unit == "rate" else figure(metric, value)
