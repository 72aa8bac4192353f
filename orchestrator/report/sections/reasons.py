"""How each verdict came about, in the criterion's own terms, and the record of who signed what."""

from collections.abc import Iterable, Iterator

from orchestrator.decision.findings import Findings
from orchestrator.report.blocks import Notes, Section, section
from orchestrator.report.headline import Standing, qualified
from orchestrator.report.phrases import moment
from orchestrator.report.run_report import Report

_RULES = frozendict(
    estimate="a check passes if its measured figure meets the bar",
    confidence="a check passes only if its whole range meets the bar, and fails only if the whole range misses it",
)


def reasons_section(report: Report) -> Section:
    lines = (*reasons(report.leading_standings), " ".join(_record(report.findings)))
    return section("method", "How it was decided", Notes("", lines))


def reasons(standings: Iterable[Standing]) -> Iterator[str]:
    for standing in standings:
        verdict = qualified(standing.verdict, standing.qualifiers)
        yield " ".join((f"{standing.name}: {verdict}.", standing.reason, *standing.caveats))


def _record(findings: Findings) -> Iterator[str]:
    manifest, verdict = findings.run.manifest, findings.verdict
    if verdict.verdict and verdict.rule:
        yield f"The rule is '{verdict.rule}': {_RULES[verdict.rule]}."
    for number, signature in enumerate(manifest.signatures, 1):
        verb = "The criterion was signed" if number == 1 else "It was signed again"
        superseded = ", superseded" if number < len(manifest.signatures) else ""
        yield f"{verb} by {signature.by}, {moment(signature.at)} ({signature.hash[:12]}{superseded})."
    if not manifest.signatures:
        yield "No criterion was signed for this run."
    if accepted := manifest.accepted:
        yield f"{accepted.candidate} was accepted by {accepted.by}, {moment(accepted.at)}, on run {accepted.run}."
    if verdict.first_look:
        yield "No earlier run has used the hold-out."
