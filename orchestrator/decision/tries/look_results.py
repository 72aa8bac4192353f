"""What a look keeps of a run's verdict, for later runs to answer to."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from orchestrator.common.text import digest
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.looks import Figure, LookResult
from orchestrator.records.manifest import Manifest
from orchestrator.records.results.comparisons import Summary
from orchestrator.records.verdict import CandidateVerdict, CheckResult, Verdict


def results_of(manifest: Manifest, verdict: Verdict, explored: Sequence[Summary] = ()) -> dict[str, LookResult]:
    results = {}
    for name, found in verdict.candidates.items():
        scores = [
            Figure(metric=summary.metric, value=summary.best_case)
            for summary in explored
            if (summary.candidate, summary.category, summary.non_empty) == (name, None, False)
            and summary.best_case is not None
        ]
        results[name] = LookResult(
            verdict=found.verdict,
            final=found.final,
            confirmed=found.confirmed,
            gate_passed=_passed_gate(manifest, found),
            at=min((piece.at for piece in manifest.pieces if piece.candidate == name), default=manifest.at),
            figures=(*_failures(manifest, found.checks), *scores),
        )
    return results


def _passed_gate(manifest: Manifest, found: CandidateVerdict) -> bool:
    """Where waves stopped a candidate short of a GO, its gate may have read too few rows to show any drop."""
    gates = [check for check in found.checks if check.regression]
    if {check.outcome for check in gates} != {"pass"}:
        return False
    if found.stop is None or found.verdict == "GO":
        return True
    every_row = manifest.signatures[-1].terms["rows"][manifest.slice]["rows"]
    return all(found.stop.rows.get(check.source) == every_row for check in gates)


def with_finality(verdict: Verdict, manifest: Manifest) -> Verdict:
    """A verdict of format 1, which did not say whether a GO was final."""
    deciding = manifest.slice == "holdout" or not manifest.holdout_rows
    candidates = {
        name: replace(found, final=found.verdict == "GO" and (deciding or name == manifest.reevaluated))
        for name, found in verdict.candidates.items()
    }
    final = verdict.recommended is not None and candidates[verdict.recommended].final
    return replace(verdict, candidates=candidates, final=final)


def basis_of(manifest: Manifest, metric: str, source: str) -> str:
    """The hash of what makes a figure mean what it does. A new bar, rule or draw leaves it as it was."""
    terms = manifest.signatures[-1].terms if manifest.signatures else {}
    kind = metric_named(metric).kind
    return digest(
        [
            terms.get("history"),
            terms.get("scoring"),
            terms.get(source if metric_named(metric).reviewed else metric.partition(".")[0]),
            terms.get("value") if kind == "money" else None,
            sorted({piece.place for piece in manifest.pieces}) if kind == "p95" else None,
        ]
    )[:12]


def _failures(manifest: Manifest, checks: Sequence[CheckResult]) -> Iterator[Figure]:
    """Cost and quota are left out: what mends them is a new price or quota, and not luck."""
    for check in checks:
        if check.outcome == "fail" and metric_named(check.metric).kind != "point":
            yield Figure(
                metric=check.metric,
                category=check.category,
                regression=check.regression,
                value=check.best_case,
                basis=basis_of(manifest, check.metric, check.source),
            )
