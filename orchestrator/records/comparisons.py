"""What a run shows beyond its checks: every score, the judge's record, and comparisons."""

from dataclasses import dataclass
from datetime import datetime

from orchestrator.records.evidence import Source
from orchestrator.records.readings import Reading


@dataclass(frozen=True, kw_only=True)
class Summary(Reading):
    """One metric of one source. With `non_empty`, only the rows whose truth has an item."""

    candidate: str
    source: Source
    metric: str
    category: str | None
    non_empty: bool = False


@dataclass(frozen=True, kw_only=True)
class ConstantAnswer:
    """The one answer that would match most often if it were given every time."""

    items: tuple[str, ...]
    match: float


@dataclass(frozen=True, kw_only=True)
class Difference(Reading):
    """`candidate` minus `other` on the same rows. `better` and `worse` hold the rows that differ."""

    candidate: str
    other: str
    metric: str
    category: str | None
    better: tuple[str, ...]
    worse: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """A judge's full marks against `match` or people's marks, on the very answers that it judged.

    `false_pass` is the share of wrong answers that it passed, `false_fail` of right ones that it did not.
    """

    candidate: str
    metric: str
    against: str
    category: str | None
    rows: int
    agreement: float | None
    kappa: float | None
    false_pass: Reading
    false_fail: Reading
    disagreements: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Shift:
    """An operational figure in the reference run and in this one."""

    figure: str
    before: float
    after: float


@dataclass(frozen=True, kw_only=True)
class CandidateChange:
    """One candidate against the reference run's `other`. `cause` says why its latency moved, if it did."""

    candidate: str
    other: str
    prompt_diff: str
    settings: tuple[str, ...]
    differences: tuple[Difference, ...]
    shifts: tuple[Shift, ...]
    cause: str | None


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """A run against an earlier one. `notes` says what could not be compared, and why."""

    run: str
    reference: str
    reference_at: datetime
    sandbox: bool
    paired: bool
    candidates: tuple[CandidateChange, ...]
    notes: tuple[str, ...] = ()
