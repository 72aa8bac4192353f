"""`criterion`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from orchestrator.config.keys.value_types import Count, Positive, Text, about
from orchestrator.records.verdict import Rule

REVIEW_ROWS = 100


@dataclass(frozen=True, slots=True, kw_only=True)
class Check:
    metric: Annotated[Text, about("Such as `match`, `judge.Correctness` or `latency_p95`.")]
    at_least: Annotated[float | None, about("The bar for the traffic-weighted whole.")] = None
    at_most: Annotated[float | None, about("The ceiling for the traffic-weighted whole.")] = None
    each_category_at_least: Annotated[float | None, about("The floor for each category.")] = None
    each_category_at_most: Annotated[float | None, about("The ceiling for each category.")] = None
    no_regression: Annotated[
        Literal["overall", "each_category"] | None,
        about("Fail on a drop from the reference run: in the whole, or also in any category."),
    ] = None
    margin: Annotated[
        Positive | None, about("Stricter: stay undecided until a drop is shown to be less than this.")
    ] = None
    review_rows: Annotated[
        Count | None,
        about(f"The rows that people mark, for `human.<name>` or to correct a judge. By default {REVIEW_ROWS}."),
    ] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class PilotCondition:
    outcome: Annotated[Text, about("The column of the pilot's file that marks a bad outcome, such as a second trip.")]
    falls_by: Annotated[
        float, Meta(gt=-1, lt=1), about("Its rate must be shown to fall by more than this share. 0.1 is a tenth.")
    ] = 0
    expected_fall: Annotated[
        Annotated[float, Meta(ge=0, lt=1)] | None,
        about("The true fall that the pilot is sized for. By default, the one at which `value` breaks even."),
    ] = None
    rate_today: Annotated[
        Annotated[float, Meta(gt=0, lt=1)] | None, about("Roughly. By default, `value`'s misses over its calls.")
    ] = None
    cases_per_week: Annotated[Positive | None, about("In the pilot. By default `value.calls_per_week`.")] = None
    comparison_weeks: Annotated[
        Positive | None, about("The weeks before that it is compared with. By default, as many cases as it has.")
    ] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Criterion:
    rule: Annotated[Rule, about("Whether the estimates or their confidence bounds must clear the bars.")]
    checks: Annotated[tuple[Check, ...], Meta(min_length=1), about("A candidate must pass them all.")]
    alpha: Annotated[float, Meta(gt=0, le=0.2), about("The confidence rule's chance of a false GO.")] = 0.05
    choose: Annotated[
        Literal["cheapest", "value"] | None,
        about("Which passing candidate is wanted. By default `value` with a `value` block, and else `cheapest`."),
    ] = None
    conditions: Annotated[
        tuple[Text | PilotCondition, ...],
        about("Signed with the rest: what a pilot must show, in words or as a number that `pilot` tests."),
    ] = ()
