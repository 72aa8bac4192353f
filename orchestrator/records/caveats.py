"""Why a figure is unknown, or is not simply what was measured. `report/wording` has the words for each kind."""

from dataclasses import dataclass
from typing import Literal

CaveatKind = Literal[
    "stopped_before",
    # Of time, cost, quota and value.
    "no_calls",
    "only_for_models",
    "no_answered_call",
    "zero_tokens",
    "function_reports_no_cost",
    "no_rates",
    "no_tier_rates",
    "no_guardrail_rate",
    "no_cache_rates",
    "near_list_price",
    "no_quota_setting",
    "perfect_baseline",
    # Of people's marks.
    "no_review",
    "review_too_small",
    "corrected_by_marks",
    "marks_carried_over",
    # Of the change from the reference run.
    "no_reference",
    "no_counterpart",
    "one_in_sandbox",
    "other_sample",
    "other_source",
    "other_settings",
]


@dataclass(frozen=True)
class Caveat:
    """By its kind, `subject` names a run, a metric, a source, a tier or a setting, and `count` is of rows or marks."""

    kind: CaveatKind
    subject: str = ""
    count: int = 0
    figure: float = 0
