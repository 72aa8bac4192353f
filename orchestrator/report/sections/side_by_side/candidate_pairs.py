"""Each candidate against the baseline and the others, on the same rows."""

from collections.abc import Iterator

from orchestrator.decision.findings import Findings
from orchestrator.records.results.comparisons import Difference
from orchestrator.report.blocks import Cell, Section, Table, section
from orchestrator.report.phrases import baseline_name, category_name
from orchestrator.report.run_report import Report
from orchestrator.report.sections.money import as_valued
from orchestrator.report.sections.side_by_side.change_cells import (
    change_axis,
    change_cell,
)


def pairs_section(report: Report) -> Section:
    return section("pairs", "Candidates compared", *paired_blocks(report.findings))


def paired_blocks(findings: Findings) -> Iterator[Table]:
    """Every pair for all traffic; then, metric by metric, each candidate's pairs by category."""
    wholes = [as_valued(findings, difference) for difference in findings.differences if difference.category is None]
    metrics = list(dict.fromkeys(difference.metric for difference in wholes))
    pairs = {(d.candidate, d.other): _pair_name(d, findings) for d in wholes}
    found = {(d.candidate, d.other, d.metric): d for d in wholes}
    axes = {metric: change_axis([d for d in wholes if d.metric == metric]) for metric in metrics}
    yield Table(
        title="",
        columns=("Pair", *metrics),
        rows=tuple(
            (Cell(label), *(change_cell(found.get((*pair, metric)), axes[metric]) for metric in metrics))
            for pair, label in pairs.items()
        ),
        note="On the same rows. A difference is called better or worse only when its bounds leave out zero.",
        plotted="difference",
    )
    for metric in metrics:
        for name in dict.fromkeys(d.candidate for d in wholes if d.metric == metric):
            theirs = [d for d in findings.differences if (d.candidate, d.metric) == (name, metric)]
            yield _pairs_table(f"{name}: differences in {metric}, by category", theirs, findings)


def _pair_name(difference: Difference, findings: Findings) -> str:
    return (
        f"{difference.candidate} minus {difference.other or baseline_name(findings.run.config, usual='the baseline')}"
    )


def _pairs_table(title: str, differences: list[Difference], findings: Findings) -> Table:
    found = {(_pair_name(difference, findings), difference.category): difference for difference in differences}
    names, axis = dict.fromkeys(name for name, _ in found), change_axis(differences)
    categories = dict.fromkeys(category for _, category in found)
    rows = tuple(
        (Cell(category_name(category)), *(change_cell(found.get((name, category)), axis) for name in names))
        for category in categories
        if len(categories) > 2
    )
    return Table(title=title, columns=("Category", *names), rows=rows, plotted="difference", folded=True)
