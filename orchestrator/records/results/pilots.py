"""A pilot: what it counted, and what that says of the signed conditions."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from orchestrator.common.display import displayed
from orchestrator.common.version import FORMAT

PilotState = Literal["met", "not met", "too early"]


@dataclass(frozen=True, kw_only=True)
class Tally:
    """Of its `cases`, `events` had the outcome, and for `unknown` more the file does not say."""

    cases: int
    events: int
    unknown: int = 0


@dataclass(frozen=True, kw_only=True)
class Arms:
    pilot: Tally
    comparison: Tally


@dataclass(frozen=True, kw_only=True)
class PilotCounts:
    """All that a run keeps of a pilot's file: by outcome, and with no case in it."""

    format: int = FORMAT
    file: str
    at: datetime
    outcomes: dict[str, Arms]


@dataclass(frozen=True, kw_only=True)
class Gain:
    """An estimate and its bounds. None is unknown, or unbounded."""

    estimate: float | None
    lower: float | None
    upper: float | None

    def times(self, factor: float) -> Gain:
        estimate, lower, upper = (x if x is None else x * factor for x in (self.estimate, self.lower, self.upper))
        return Gain(estimate=estimate, lower=lower, upper=upper)


@dataclass(frozen=True, kw_only=True)
class ConditionResult:
    """A pilot's outcome on one signed condition.

    `fall` is a share of the comparison's rate. `ran_out` marks a "not met" that the bounds do not show.
    """

    outcome: str
    state: PilotState
    falls_by: float
    arms: Arms
    fall: Gain
    planned_cases: int
    ran_out: bool


@dataclass(frozen=True, kw_only=True)
class PilotValue:
    """Money a year, were all of today's `misses_per_week` to fall as the pilot's did."""

    currency: str
    misses_per_week: float
    annual: Gain


@displayed
@dataclass(frozen=True, kw_only=True)
class Pilot:
    """A pilot's outcome against the signed conditions.

    `final_go` says whether the run that the pilot follows has one.
    """

    format: int = FORMAT
    run: str
    sandbox: bool
    final_go: bool
    file: str
    at: datetime
    state: PilotState
    conditions: tuple[ConditionResult, ...]
    value: PilotValue | None

    @property
    def exit_code(self) -> int:
        """0 met, or 6 if the run has no final GO; 3 not met; 4 too early."""
        return {"met": 0 if self.final_go else 6, "not met": 3, "too early": 4}[self.state]


@dataclass(frozen=True, kw_only=True)
class PilotNeed:
    """The pilot that shows a true fall of `expected_fall`. `weeks` is None if the comparison is too short for any."""

    outcome: str
    expected_fall: float
    cases_per_week: float
    weeks: int | None
