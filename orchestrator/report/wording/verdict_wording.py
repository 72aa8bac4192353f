"""A verdict's sentences: each candidate's reason and doubts, and the recommendation."""

from dataclasses import replace

from orchestrator.records.verdict import CandidateVerdict, Verdict
from orchestrator.report.wording.operations_wording import worded_operations
from orchestrator.report.wording.value_wording import worded_value
from orchestrator.scoring.scored_run import Run


def worded_verdict(verdict: Verdict, run: Run) -> Verdict:
    return replace(
        verdict,
        candidates={name: _worded_candidate(run, name, result) for name, result in verdict.candidates.items()},
    )


def _worded_candidate(run: Run, name: str, result: CandidateVerdict) -> CandidateVerdict:
    settings = run.config.settings
    return replace(
        result,
        operations=result.operations
        and worded_operations(result.operations, settings.candidates[name], settings.value),
        value=worded_value(result.value, settings.value) if result.value and settings.value else None,
    )
