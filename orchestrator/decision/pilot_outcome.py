"""A pilot's counts against the signed conditions, and how long a pilot must be."""

import math
from dataclasses import replace
from statistics import NormalDist

from orchestrator.config.keys.value_keys import ValueSettings
from orchestrator.config.pilot_designs import PilotDesign, pilot_designs
from orchestrator.decision.findings import Findings
from orchestrator.economics.value import stated_calls
from orchestrator.records.results.pilots import (
    Arms,
    ConditionResult,
    Gain,
    Pilot,
    PilotCounts,
    PilotNeed,
    PilotState,
    PilotValue,
)
from orchestrator.stats.measure import finite
from orchestrator.stats.rate_ratios import alpha_at, best_score, lower_ratio, upper_ratio

POWER = 0.8

LONGEST = 2
"""A pilot that has not met a condition by this many times its planned cases has not met it."""


def pilot_of(counts: PilotCounts, findings: Findings) -> Pilot:
    """Every condition must be met, so none is corrected for the others."""
    settings, verdict = findings.run.config.settings, findings.verdict
    results = tuple(condition_result(design, counts.outcomes[design.outcome]) for design in pilot_designs(settings))
    states = {result.state for result in results}
    return Pilot(
        run=verdict.run,
        sandbox=verdict.sandbox,
        final_go=verdict.exit_code == (findings.stored or verdict).exit_code == 0 and not findings.later_failures,
        file=counts.file,
        at=counts.at,
        state="not met" if "not met" in states else "too early" if "too early" in states else "met",
        conditions=results,
        value=_value(results[0], settings.value) if settings.value else None,
    )


def condition_result(design: PilotDesign, arms: Arms) -> ConditionResult:
    """An unknown outcome counts against the pilot in the estimate and the lower bound, and for it in the upper."""
    ours, theirs = arms.pilot, arms.comparison
    alpha = look_alpha(design, ours.cases, theirs.cases)
    worst = ours.events + ours.unknown
    least = 1 - upper_ratio((worst, ours.cases), (theirs.events, theirs.cases), alpha)
    most = 1 - lower_ratio((ours.events, ours.cases), (theirs.events + theirs.unknown, theirs.cases), alpha)
    estimate = 1 - (worst / ours.cases) / (theirs.events / theirs.cases) if theirs.events else None
    planned = math.ceil(_cases_needed(design) or _cases_needed(replace(design, comparison_weeks=None)) or 0)
    undecided = least <= design.falls_by < most
    ran_out = undecided and ours.cases >= LONGEST * planned
    state: PilotState = "met" if least > design.falls_by else "too early" if undecided and not ran_out else "not met"
    return ConditionResult(
        outcome=design.outcome,
        state=state,
        falls_by=design.falls_by,
        arms=arms,
        fall=Gain(estimate=estimate, lower=finite(least), upper=most),
        planned_cases=planned,
        ran_out=ran_out,
    )


def look_alpha(design: PilotDesign, pilot_cases: int, comparison_cases: int) -> float:
    """It follows from the numbers of cases alone, so no record of earlier looks is needed, or can be lost."""
    variance = _variance(design, design.falls_by) / pilot_cases + _variance(design, 0) / comparison_cases
    return alpha_at(_planned_variance(design) / variance, design.alpha)


def pilot_need(design: PilotDesign) -> PilotNeed:
    cases = _cases_needed(design)
    return PilotNeed(
        outcome=design.outcome,
        expected_fall=design.expected_fall,
        cases_per_week=design.cases_per_week,
        weeks=None if cases is None else math.ceil(cases / design.cases_per_week),
    )


def _cases_needed(design: PilotDesign) -> float | None:
    """In the pilot. Without `comparison_weeks`, the comparison has as many."""
    ours, theirs, allowed = _variance(design, design.expected_fall), _variance(design, 0), _planned_variance(design)
    if design.comparison_weeks is None:
        return (ours + theirs) / allowed
    left = allowed - theirs / (design.comparison_weeks * design.cases_per_week)
    return ours / left if left > 0 else None


def _planned_variance(design: PilotDesign) -> float:
    """Of the log of the ratio, at which the expected fall is shown with `POWER`."""
    gap = math.log((1 - design.falls_by) / (1 - design.expected_fall))
    return (gap / (best_score(design.alpha) + NormalDist().inv_cdf(POWER))) ** 2


def _variance(design: PilotDesign, fall: float) -> float:
    """Of the log of a rate, for one case."""
    return 1 / (design.rate_today * (1 - fall)) - 1


def _value(result: ConditionResult, settings: ValueSettings) -> PilotValue:
    today = result.arms.comparison
    misses = settings.misses_per_week or float(stated_calls(settings)) * today.events / today.cases
    annual = result.fall.times(misses * settings.cost_per_miss * settings.weeks_per_year)
    return PilotValue(currency=settings.currency, misses_per_week=misses, annual=annual)
