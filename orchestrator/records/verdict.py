"""The verdict, as `verdict.json` holds it.

The decision layer sets the facts. Each sentence is written from them afterwards, in `report/wording`.
"""

from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal

from orchestrator.common.display import displayed
from orchestrator.common.version import FORMAT
from orchestrator.records.caveats import Caveat
from orchestrator.records.readings import Operations, Reading, Value
from orchestrator.records.rows import Slice

Rule = Literal["estimate", "confidence"]
Outcome = Literal["pass", "fail", "open"]
Direction = Literal["at_least", "at_most"]
Decision = Literal["GO", "NO-GO", "INCONCLUSIVE", "NOT-EVALUATED", "NOT-NEEDED"]
StopReason = Literal["passed", "failed", "out_of_reach", "out_of_rows", "left_open", "accepted", "unfinished"]
NotFinal = Literal[
    "holdout_not_passed",
    "changed_since_accepted",
    "could_be_luck",
    "judge_unchecked",
    "too_few_marks",
    "judge_unproven",
    "marks_outdated",
    "regressed",
    "gate_not_passed",
]


@dataclass(frozen=True, kw_only=True)
class RecentMiss(Reading):
    """The rows dated from `since` on, which are shown to miss a bar."""

    since: date


@dataclass(frozen=True, kw_only=True)
class CheckResult(Reading):
    """One bar or floor against one candidate. `category` is None for the traffic-weighted whole.

    `outcome` follows the signed rule and `confidence_outcome` the confidence rule with its corrections.
    A `regression` check reads the paired change from the reference run. `thin` categories have too few scored rows.
    Under `confidence`, the `deciding_` bounds are those that were held against the bar, with their corrections.
    Under waves, the figures are those of the `wave` at which it was last tried.
    A `presumed` pass is an accepted candidate's: the bar is shown to be neither met nor missed.
    `note` says the `recent_miss`, the `caveat` or the `thin` categories in words.
    """

    metric: str
    category: str | None
    source: str
    direction: Direction
    threshold: float
    outcome: Outcome
    confidence_outcome: Outcome
    regression: bool = False
    caveat: Caveat | None = None
    note: str | None = None
    thin: tuple[str, ...] = ()
    recent_miss: RecentMiss | None = None
    wave: int | None = None
    presumed: bool = False
    deciding_lower: float | None = None
    deciding_upper: float | None = None

    def as_decided(self) -> CheckResult:
        """With the bounds that decided in place of the plain 95% ones, if any did."""
        if self.deciding_lower is None and self.deciding_upper is None:
            return self
        return replace(self, lower=self.deciding_lower, upper=self.deciding_upper)


@dataclass(frozen=True, kw_only=True)
class Stop:
    """Why a candidate's waves ended, after which `wave`, and how many `rows` of each source its verdict rests on."""

    reason: StopReason
    wave: int
    rows: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class Doubt:
    """Why a verdict is not confirmed. `checks` are places in the candidate's checks."""

    kind: Literal["too_few_rows", "judge_errors", "common_text", "other_variants"]
    checks: tuple[int, ...] = ()
    categories: tuple[str, ...] = ()
    count: int = 0


@dataclass(frozen=True, kw_only=True)
class EarlierTry:
    """What another run made of the same model and prompt. `verdict` is None if it gave none."""

    run: str
    slice: Slice
    verdict: Decision | None


@displayed
@dataclass(frozen=True, kw_only=True)
class CandidateVerdict:
    """One candidate's verdict, with its checks.

    `reason` names the checks that decided; `doubts` says the `doubt_facts` in words.

    `more_rows` is roughly how many more rows of each category would settle the open checks.
    With `gate_skipped`, there was no earlier run for its regression checks to read.
    A GO is held to alpha / `k`, and is `final` or says why not. `upheld` is an earlier NO-GO that still stands.
    A candidate is NOT-NEEDED when it is `spared_by` a cheaper one that passes.
    """

    verdict: Decision | None
    confirmed: bool
    final: bool = False
    not_final: NotFinal | None = None
    reason: str = ""
    checks: tuple[CheckResult, ...] = ()
    doubts: tuple[str, ...] = ()
    doubt_facts: tuple[Doubt, ...] = ()
    gate_skipped: bool = False
    k: int = 1
    earlier: tuple[EarlierTry, ...] = ()
    upheld: EarlierTry | None = None
    more_rows: dict[str, int] | None = None
    stop: Stop | None = None
    spared_by: str | None = None
    operations: Operations | None = None
    value: Value | None = None


@dataclass(frozen=True, kw_only=True)
class Choice:
    """Why `candidate` is recommended. With `confirmed_only`, candidates whose GO is not confirmed were passed over.

    With `final_only`, so were those whose GO is not final.
    `worth` is each one's value a year, less its running cost unless some are `unpriced`.
    """

    candidate: str
    basis: Literal["accepted", "only", "cheapest", "best_score", "value", "cheaper_and_as_good"]
    confirmed_only: bool = False
    final_only: bool = False
    metric: str | None = None
    unpriced: tuple[str, ...] = ()
    worth: dict[str, float] = field(default_factory=dict)


@displayed
@dataclass(frozen=True, kw_only=True)
class Verdict:
    """The result of a run. `verdict` is None when none was asked for, or while jobs are `waiting`.

    Only a GO can be `final`. `marks` is the hash of the reviews that it was decided on.
    `provisional` marks a verdict on the working sample while a hold-out waits. `first_look` is None
    except on the hold-out. `variants_tried` counts the candidate and prompt pairs ever tried on these rows.
    `coverage` is the share of the history's cases that the verdict speaks for. `list_ceilings` is the manifest's.
    """

    format: int = FORMAT
    run: str
    sandbox: bool
    slice: Slice
    rule: Rule | None
    verdict: Decision | None
    final: bool = False
    confirmed: bool = False
    recommended: str | None = None
    recommendation: str | None = None
    choice: Choice | None = None
    accepted: str | None = None
    provisional: bool = False
    first_look: bool | None = None
    variants_tried: int = 0
    signed_after_results: bool = False
    coverage: float | None = None
    list_ceilings: dict[str, float] = field(default_factory=dict)
    candidates: dict[str, CandidateVerdict]
    waiting: tuple[str, ...] = ()
    marks: str = ""

    @property
    def exit_code(self) -> int:
        """0 for a final GO, and 6 for any other; 3 NO-GO; 4 INCONCLUSIVE; 5 no verdict; 1 if one did not run."""
        if self.verdict == "GO":
            return 0 if self.final else 6
        deciding = [self.candidates[self.accepted]] if self.accepted else self.candidates.values()
        if any(candidate.verdict == "NOT-EVALUATED" for candidate in deciding):
            return 1
        return {"NO-GO": 3, "INCONCLUSIVE": 4, None: 5}[self.verdict]

    def withdrawn(self) -> Verdict:
        """What stands in its place while its marks are being changed."""
        undecided = CandidateVerdict(verdict=None, confirmed=False)
        return replace(
            self,
            format=FORMAT,
            verdict=None,
            final=False,
            confirmed=False,
            recommended=None,
            recommendation=None,
            choice=None,
            candidates={n: c if c.verdict == "NOT-EVALUATED" else undecided for n, c in self.candidates.items()},
            marks="changing",
        )
