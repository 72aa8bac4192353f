"""The judge against the truth, or against people."""

from collections.abc import Iterator

from orchestrator.decision.findings import Findings
from orchestrator.metrics import figures
from orchestrator.metrics.figures import figure
from orchestrator.records.readings import Reading
from orchestrator.records.results.comparisons import Agreement
from orchestrator.report.blocks import Block, Cell, Section, Table, View, cells, details, section
from orchestrator.report.phrases import ABSENT, category_name
from orchestrator.report.row_sets import disagreement_name
from orchestrator.report.run_report import Report
from orchestrator.report.sections.next_stage.limits import JUDGE_LIMIT
from orchestrator.report.sections.side_by_side.change_cells import row_ids


def judge_section(report: Report) -> Section:
    return section("judge", "The judge, checked", *judge_blocks(report.findings))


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
            note=f"They disagree on {row_ids(whole.disagreements)}." if whole.disagreements else "",
            folded=True,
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
