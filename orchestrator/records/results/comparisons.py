"""What a run shows beyond its checks: every score, the judge's record, and comparisons."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from orchestrator.common.display import displayed
from orchestrator.records.caveats import Caveat
from orchestrator.records.readings import Reading

Slowdown = Literal["output", "pace", "first_token", "throttling"]


@dataclass(frozen=True, kw_only=True)
class Summary(Reading):
    """One metric of one source. With `non_empty`, only the rows whose truth has an item."""

    candidate: str
    source: str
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
    """A paired difference in one metric.

    `candidate` minus `other` on the same rows. `better` and `worse` hold the rows that differ.
    """

    candidate: str
    other: str
    metric: str
    category: str | None
    better: tuple[str, ...]
    worse: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class UnpairedChange(Reading):
    """The change in a metric between two samples.

    `now` minus `before`, which were measured on different rows. `shown` is None if the bounds hold zero.
    """

    metric: str
    category: str | None
    before: Reading
    now: Reading
    shown: Literal["better", "worse"] | None


@dataclass(frozen=True, kw_only=True)
class Confound:
    """Two candidates whose difference cannot be put down to one thing."""

    first: str
    second: str
    traits: tuple[str, ...]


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


@displayed
@dataclass(frozen=True, kw_only=True)
class CandidateChange:
    """One candidate against the reference run's `other`.

    `traits` has each changed setting, before and after. `slowdowns` is None unless its calls are slower.
    `settings` and `cause` say the same in words. On different samples, `unpaired` stands in for `differences`.
    """

    candidate: str
    other: str
    prompt_diff: str
    traits: dict[str, tuple[object, object]]
    context_changed: bool
    differences: tuple[Difference, ...]
    unpaired: tuple[UnpairedChange, ...] = ()
    shifts: tuple[Shift, ...]
    slowdowns: tuple[Slowdown, ...] | None
    settings: tuple[str, ...] = ()
    cause: str | None = None


@dataclass(frozen=True, kw_only=True)
class Omission:
    """What could not be compared. For times, `routes` has each run's place and Region, the earlier first."""

    kind: Literal["scores", "metric", "category", "candidate", "times"]
    subject: str = ""
    why: Caveat | None = None
    routes: tuple[tuple[str, str], ...] = ()


@displayed
@dataclass(frozen=True, kw_only=True)
class Comparison:
    """A run against an earlier one. `notes` says its `omissions` in words."""

    run: str
    reference: str
    reference_at: datetime
    sandbox: bool
    paired: bool
    candidates: tuple[CandidateChange, ...]
    omissions: tuple[Omission, ...] = ()
    notes: tuple[str, ...] = ()
