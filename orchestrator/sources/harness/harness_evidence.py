"""Evidence from the harness's journal of calls."""

from collections.abc import Iterable

from orchestrator.config.config import Candidate
from orchestrator.economics.meter import CANDIDATE_FAULTS, deciding_attempts
from orchestrator.records.calls import Attempt
from orchestrator.records.evidence import Evidence
from orchestrator.records.rows import Sample
from orchestrator.scoring.replies import Reply, score_replies


def harness_replies(attempts: Iterable[Attempt]) -> tuple[dict[str, Reply], dict[str, str]]:
    """By row: what the candidate said or failed to say, and why other rows were lost to the service."""
    replies, lost = {}, {}
    for row, attempt in deciding_attempts(attempts).items():
        if attempt.fault is None:
            replies[row] = Reply(attempt.text, attempt.stop_reason)
        elif attempt.fault in CANDIDATE_FAULTS:
            replies[row] = Reply("", failure=attempt.fault.replace("_", " "))
        else:
            lost[row] = f"given up at attempt {attempt.number}: {attempt.error}"
    return replies, lost


def harness_evidence(sample: Sample, candidate: Candidate, attempts: Iterable[Attempt]) -> Evidence:
    replies, lost = harness_replies(attempts)
    return score_replies(sample, replies, form=candidate.answer, candidate=candidate.name, source="harness", lost=lost)
