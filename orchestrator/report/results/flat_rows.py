"""A run's evidence and checks as flat records, for frames and spreadsheets."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass, fields

from orchestrator.decision.measurements import Measurements
from orchestrator.economics.tokens import total_input
from orchestrator.records.evidence import Evidence
from orchestrator.records.verdict import Direction, Outcome, Verdict
from orchestrator.scoring.scored_run import Run


@dataclass(frozen=True, slots=True, kw_only=True)
class EvidenceRow:
    """What one source says of one candidate's answer to one row. The candidate "" is the people's baseline.

    `weight` is the share of the traffic that the row stands for, among those that this source was asked about.
    `scores` has None for a metric on which the row is unscored, and `notes` the reason or the judge's explanation.
    """

    row: str
    category: str
    weight: float
    date: dt.date | None
    text: str
    truth: tuple[str, ...]
    candidate: str
    source: str
    answer: str | None
    items: tuple[str, ...] | None
    problem: str | None
    scores: dict[str, float | None]
    notes: dict[str, str]
    latency_seconds: float | None = None
    first_token_seconds: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class CheckRow:
    """One bar against one candidate, with the bounds that decided. `category` is None for all the traffic."""

    candidate: str
    metric: str
    category: str | None
    regression: bool
    direction: Direction
    threshold: float
    outcome: Outcome
    estimate: float | None
    lower: float | None
    upper: float | None
    rows: int
    unscored: int
    note: str | None


def check_rows(verdict: Verdict) -> Iterator[CheckRow]:
    copied = [field.name for field in fields(CheckRow) if field.name != "candidate"]
    for name, candidate in verdict.candidates.items():
        for check in (each.as_decided() for each in candidate.checks):
            yield CheckRow(candidate=name, **{field: getattr(check, field) for field in copied})


def usable_evidence(run: Run) -> list[Evidence]:
    return [found for found in run.evidence if found.candidate not in run.failures]


def evidence_rows(run: Run, evidence: Evidence) -> Iterator[EvidenceRow]:
    name, asked = evidence.candidate, run.asked(evidence)
    meter = Measurements(run, name).meter if evidence is run.metered(name) and run.attempts.get(name) else None
    weights = {c: float(run.sample.shares[c]) / len(rows) for c, rows in asked.by_category.items() if rows}
    for row in asked.rows:
        answer = evidence.answers.get(row.id)
        scores = {metric: by_row.get(row.id) for metric, by_row in evidence.scores.items()}
        attempt = meter.answered.get(row.id) if meter else None
        usage = meter.usage.get(row.id) if meter and attempt else None
        yield EvidenceRow(
            row=row.id,
            category=row.category,
            weight=weights[row.category],
            date=row.date,
            text=row.text,
            truth=row.truth,
            candidate=name,
            source=evidence.source,
            answer=answer.text if answer else None,
            items=answer.items if answer else None,
            problem=answer.problem if answer else None,
            scores={metric: score.value if score else None for metric, score in scores.items()},
            notes={f"{metric} note": score.note for metric, score in scores.items() if score and score.note},
            latency_seconds=attempt.elapsed if attempt else None,
            first_token_seconds=attempt.first_token if attempt else None,
            input_tokens=total_input(usage) if usage else None,
            output_tokens=usage.output if usage else None,
            cost_usd=meter.cost(usage) if meter and usage else None,
        )
