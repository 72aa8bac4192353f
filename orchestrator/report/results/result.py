"""What a run returns: its verdict, its tables, and how a notebook shows it."""

from dataclasses import dataclass
from pathlib import Path

from orchestrator.common.errors import InputError
from orchestrator.decision.findings import Findings
from orchestrator.records.results.comparisons import Summary
from orchestrator.records.verdict import Verdict
lazy from orchestrator.report.formats import notebook
lazy from orchestrator.report.results.flat_rows import CheckRow, EvidenceRow, check_rows, evidence_rows, usable_evidence
lazy from orchestrator.report.results.frames import Rows
lazy from orchestrator.report.run_report import Report


@dataclass(frozen=True, kw_only=True)
class Result:
    """A run's `folder`, `verdict` and `findings`. `findings` is None while a detached run's jobs are still waiting."""

    folder: Path
    verdict: Verdict
    findings: Findings | None

    def rows(self) -> Rows[EvidenceRow]:
        """A line for each row, candidate and source, with the answer, its scores, its time and its cost."""
        run = self._finished().run
        return Rows(EvidenceRow, (row for found in usable_evidence(run) for row in evidence_rows(run, found)))

    def scores(self) -> Rows[Summary]:
        """Each metric of each source with its bounds, by category and, under None, for all the traffic."""
        return Rows(Summary, self._finished().summaries)

    def checks(self) -> Rows[CheckRow]:
        """Each bar of the criterion against each candidate."""
        return Rows(CheckRow, check_rows(self.verdict))

    def __repr__(self) -> str:
        verdict = self.verdict
        return (
            f"Result(run={verdict.run!r}, verdict={verdict.verdict!r}, final={verdict.final}, "
            f"recommended={verdict.recommended!r}, sandbox={verdict.sandbox})"
        )

    def _repr_html_(self) -> str | None:
        return notebook.write(Report(self.findings)) if self.findings else None

    def _finished(self) -> Findings:
        if self.findings is None:
            raise InputError(f"Run {self.verdict.run} is still waiting for its jobs. Call `run` again to finish it.")
        return self.findings
