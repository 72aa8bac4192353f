"""A line or two from each of the sections that a short form leaves out."""

from orchestrator.decision.ranking import is_crowded
from orchestrator.report.blocks import Notes, Section, details, section
from orchestrator.report.run_report import Report
from orchestrator.report.sections import calls_and_cost, money, provenance
from orchestrator.report.sections.side_by_side import since_reference


def brief_section(report: Report) -> Section:
    findings = report.findings
    lines = (
        *calls_and_cost.brief_lines(findings),
        *money.money_lines(findings),
        *since_reference.reference_lines(findings),
        *calls_and_cost.operations_notes(findings).lines,
        " ".join(details(provenance.harness_place(findings), provenance.sample_age(findings))),
    )
    table = None if is_crowded(findings.verdict) else calls_and_cost.brief_table(findings)
    return section("brief", "In brief", table, Notes("", lines))
