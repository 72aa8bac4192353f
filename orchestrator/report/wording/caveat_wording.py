"""Each caveat as a clause, to follow a colon."""

from orchestrator.common.text import counted
from orchestrator.metrics.figures import figure
from orchestrator.records.caveats import Caveat, CaveatKind

_OF_THE_REFERENCE: dict[CaveatKind, str] = {
    "no_reference": "there is no earlier run to compare with",
    "no_counterpart": "the reference run has no such candidate",
    "one_in_sandbox": "only one of this run and run {subject} is a sandbox run",
    "other_sample": "run {subject} was on a different sample",
    "other_source": "the reference run did not take {subject} from the same source",
    "other_settings": "the {subject}'s settings have changed since the reference run",
}
_CLAUSES: dict[CaveatKind, str] = {
    "stopped_before": "the candidate stopped before this was measured",
    "no_calls": "answers that exist have no calls to measure",
    "only_for_models": "only a Bedrock model's calls show it",
    "no_answered_call": "no call was answered",
    "zero_tokens": "every reply reported zero tokens",
    "function_reports_no_cost": "the function must return each call's cost, or token counts for its usd_per_million",
    "no_rates": "the candidate has no usd_per_million",
    "no_tier_rates": "calls were served at the {subject} tier, for which usd_per_million has no rates",
    "no_guardrail_rate": "a guardrail is charged for too, so usd_per_million needs guardrail_units",
    "no_cache_rates": "calls used the cache, so usd_per_million needs cache_read and cache_write",
    "near_list_price": "your rate may be {figure:.0%} over the list price; set usd_per_million to settle it",
    "no_quota_setting": "set the candidate's quota.{subject}",
    "perfect_baseline": "the baseline has no misses to scale",
    "no_review": "no review has been imported",
    "review_too_small": "the review must cover {count:,} rows",
    **_OF_THE_REFERENCE,
}


def caveat_clause(caveat: Caveat) -> str:
    subject, count = caveat.subject, caveat.count
    if caveat.kind == "corrected_by_marks":
        return f"corrected by {counted(count, 'mark')} from the judge's own {figure(subject, caveat.figure)}"
    if caveat.kind == "marks_carried_over":
        return f"from the marks of run {subject}, and the judge's change on {counted(count, 'new answer')}"
    return _CLAUSES[caveat.kind].format(subject=subject, count=count, figure=caveat.figure)


def check_note(caveat: Caveat) -> str:
    """A regression check that has nothing to read also says how to give it something."""
    clause = caveat_clause(caveat)
    return f"{clause}; accept a newer run to move the reference" if caveat.kind in _OF_THE_REFERENCE else clause
