"""What a run would cost and what it could decide, known before anything is spent."""

from dataclasses import dataclass
from typing import Literal

from orchestrator.common.display import displayed
from orchestrator.common.version import FORMAT
from orchestrator.records.results.pilots import PilotNeed
from orchestrator.records.rows import Slice
from orchestrator.records.verdict import Rule

Allocation = Literal["proportional", "decisive", "waves"]


@dataclass(frozen=True, kw_only=True)
class Chances:
    """Of each verdict, for one candidate. They sum to 1."""

    go: float
    no_go: float
    inconclusive: float


@dataclass(frozen=True, kw_only=True)
class MeanRows:
    """What waves buy of one candidate on average, from each source of calls and from each kind of job."""

    calls: float
    jobs: float


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """One imagined truth. `just_under` names the check that it misses; with None, all are comfortably met."""

    just_under: str | None
    truth: str
    chances: dict[Rule, Chances]
    rows: MeanRows | None = None


@dataclass(frozen=True, kw_only=True)
class Need:
    """Roughly the `size` at which a comfortably good candidate gets its GO four times in five.

    `size` is None if no allowed size will do. `short` names the categories that the history cannot supply.
    """

    rule: Rule
    allocation: Allocation
    size: int | None
    limited_by: str
    short: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Concern:
    """A flaw in the criterion or the sample, or a run that may cost more than it is allowed."""

    kind: Literal[
        "cannot_fail", "cannot_pass", "below_baseline", "below_break_even", "thin_category", "history", "over_budget"
    ]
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
    clearly_short: Scenario | None = None


@dataclass(frozen=True, kw_only=True)
class Tokens:
    """The mean tokens of one call. `basis` says how they are known, and `output` is None until measured."""

    input: float
    output: float | None = None
    basis: Literal["measured", "counted", "estimated"]
    run: str | None = None


@dataclass(frozen=True, kw_only=True)
class Purchase:
    """One candidate's evidence from one source. `usd` is the least and the most, or None without a rate.

    Under waves these are for the whole cap, and `expected` is what a comfortably good candidate takes on average.
    """

    candidate: str
    source: str
    jobs: int
    calls: int
    judge_calls: int
    usd: tuple[float, float] | None
    expected: Purchase | None = None


@displayed
@dataclass(frozen=True, kw_only=True)
class Plan:
    """What a run would cost, and what it could decide.

    A run that reuses nothing. `rows` counts each category's, and `outlook` is None with no check to simulate.
    """

    format: int = FORMAT
    sandbox: bool
    slice: Slice
    rows: dict[str, int]
    tokens: dict[str, Tokens]
    purchases: tuple[Purchase, ...]
    usd: tuple[float, float] | None
    expected_usd: tuple[float, float] | None = None
    outlook: Outlook | None
    pilots: tuple[PilotNeed, ...] = ()
    concerns: tuple[Concern, ...]
    notes: tuple[str, ...]
