"""How far each candidate went through the waves, and what stopping there saved."""

from orchestrator.common.wording import money, percent
from orchestrator.decision.findings import Findings
from orchestrator.report.blocks import Cell, Section, Table, cells, section
from orchestrator.report.phrases import ABSENT
from orchestrator.report.run_report import Report
from orchestrator.report.wording.wave_wording import WHY_STOPPED, spared_sentence


def waves_section(report: Report) -> Section:
    findings = report.findings
    stopped = [name for name, found in findings.verdict.candidates.items() if found.stop or found.spared_by]
    table = Table(
        title="",
        columns=("Candidate", "Rows used", "Wave", "Why it stopped"),
        rows=tuple(_stop(findings, name) for name in stopped),
        kind="text",
        note=saving(findings),
    )
    return section("waves", "Where each candidate stopped", table)


def saving(findings: Findings) -> str:
    """Empty for a fixed sample."""
    run = findings.run
    if not run.in_waves:
        return ""
    pieces = {(p.candidate, p.source) for p in run.manifest.pieces if p.candidate not in run.failures}
    bought = sum(len(run.asked(found).rows) for found in run.evidence if (found.candidate, found.source) in pieces)
    if bought == (most := len(pieces) * len(run.sample.rows)):
        return "Every row was measured. The verdict reads only those that the waves needed." if most else ""
    costs = [found.operations.cost for found in findings.verdict.candidates.values() if found.operations]
    counts = [found.operations.counts for found in findings.verdict.candidates.values() if found.operations]
    usd = sum((cost.per_call or 0) * (len(run.sample.rows) - n.requests) for cost, n in zip(costs, counts, strict=True))
    spared = f", at least {money(usd, 'USD')}" if usd else ""
    return (
        f"Over all candidates and sources, {bought:,} answers were needed of the {most:,} that the signed rows allow. "
        f"Stopping early saved {percent(1 - bought / most, 0)}{spared}."
    )


def _stop(findings: Findings, name: str) -> tuple[Cell, ...]:
    found = findings.verdict.candidates[name]
    if found.stop is None:
        return cells(name, "0", ABSENT, spared_sentence(found.spared_by))
    rows = ", ".join(f"{count:,} ({findings.run.source_label(source)})" for source, count in found.stop.rows.items())
    why = WHY_STOPPED[found.stop.reason]
    return cells(name, rows or "0", str(found.stop.wave or ABSENT), f"{why[0].upper()}{why[1:]}.")
