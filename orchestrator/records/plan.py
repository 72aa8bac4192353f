"""What a run would cost and what it could decide, known before anything is spent."""

from dataclasses import dataclass
from typing import Literal

from orchestrator.records.verdict import Rule


@dataclass(frozen=True, kw_only=True)
class Chances:
    """Of each verdict, for one candidate. They sum to 1."""

    go: float
    no_go: float
    inconclusive: float


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """One imagined truth. `just_under` names the check that it misses; with None, all are comfortably met."""

    just_under: str | None
    truth: str
    chances: dict[Rule, Chances]


@dataclass(frozen=True, kw_only=True)
class Need:
    """Roughly the `size` at which a comfortably good candidate gets its GO four times in five.

    `size` is None if no allowed size will do. `short` names the categories that the history cannot supply.
    """

    rule: Rule
    allocation: Literal["proportional", "decisive"]
    size: int | None
    limited_by: str
    short: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Concern:
    """A flaw in the criterion, or in the sample as a test of it."""

    kind: Literal["cannot_fail", "cannot_pass", "below_baseline", "below_break_even", "thin_category"]
    message: str


@dataclass(frozen=True, kw_only=True)
class Outlook:
    """What the sample can decide. `left_out` names the checks that the chances take no account of."""

    rule: Rule
    scenarios: tuple[Scenario, ...]
    needs: tuple[Need, ...]
    recommended_rule: Rule
    recommendation: str
    left_out: tuple[str, ...]
    assumptions: tuple[str, ...]
