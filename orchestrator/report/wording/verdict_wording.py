"""A verdict's sentences: each candidate's reason and doubts, and the recommendation."""

import math
from dataclasses import replace

from orchestrator.common.text import counted
from orchestrator.common.wording import listed, money
from orchestrator.decision.checks import LEAST_ROWS, decision_of, sign_of
from orchestrator.metrics.figures import estimate, row_count
from orchestrator.records.verdict import CandidateVerdict, CheckResult, Choice, Decision, Doubt, Verdict
from orchestrator.report.phrases import decided_range
from orchestrator.report.wording.caveat_wording import check_note
from orchestrator.report.wording.check_wording import check_name, check_sentence, currency_of
from orchestrator.report.wording.finality_wording import upheld_sentence
from orchestrator.report.wording.operations_wording import worded_operations
from orchestrator.report.wording.value_wording import worded_value
from orchestrator.report.wording.wave_wording import spared_sentence, stop_sentence
from orchestrator.scoring.scored_run import Run


def worded_verdict(verdict: Verdict, run: Run) -> Verdict:
    return replace(
        verdict,
        recommendation=_recommendation(verdict.choice, currency_of(run.config.settings)) if verdict.choice else None,
        candidates={name: _worded_candidate(run, name, result) for name, result in verdict.candidates.items()},
    )


def _worded_candidate(run: Run, name: str, result: CandidateVerdict) -> CandidateVerdict:
    if name in run.failures:
        return replace(result, reason=run.failures[name])
    settings, checks = run.config.settings, tuple(map(_worded_check, result.checks))
    own = decision_of([check.outcome for check in checks]) if result.upheld else result.verdict
    reason = _reason(own, checks, currency_of(settings))
    if result.verdict == "NOT-NEEDED":
        reason = spared_sentence(result.spared_by)
    if result.stop:
        reason += f" {stop_sentence(result.stop, len(run.sample.rows))}"
    if result.upheld:
        reason = f"{upheld_sentence(result.upheld)} In this run: {reason[0].lower()}{reason[1:]}"
    if result.gate_skipped:
        reason += " No regression check applies: it has no earlier run on these rows."
    return replace(
        result,
        reason=reason,
        checks=checks,
        doubts=tuple(_doubt(doubt, result) for doubt in result.doubt_facts),
        operations=result.operations
        and worded_operations(result.operations, settings.candidates[name], settings.value),
        value=worded_value(result.value, settings.value) if result.value and settings.value else None,
    )


def _worded_check(check: CheckResult) -> CheckResult:
    if (recent := check.recent_miss) and check.outcome == "open":
        score = f"{estimate(check.metric, recent)} ({row_count(recent)})"
        return replace(check, note=f"since {recent.since} it is {score}, which is shown to miss that")
    if check.caveat:
        return replace(check, note=check_note(check.caveat))
    if not check.thin:
        return check
    return replace(check, note=f"fewer than {LEAST_ROWS} rows of {listed(list(check.thin))} were scored")


def _reason(verdict: Decision | None, checks: tuple[CheckResult, ...], currency: str) -> str:
    if verdict is None:
        return "Explored: no verdict was asked for."
    if not checks:
        return "No check applies to these categories."
    if verdict == "GO":
        closest = check_sentence(min(checks, key=_room), currency=currency)
        return f"Passes {'its one check' if len(checks) == 1 else f'all {len(checks)} checks'}. Closest: {closest}."
    first, *others = deciding = deciding_checks(verdict, checks)
    sentence = check_sentence(first, currency=currency)
    if verdict != "NO-GO" and first.estimate is not None and not first.note and not first.unscored:
        sentence += f", but could be {decided_range(first, currency)}"
    rest = f" Also: {listed([check_name(check) for check in others])}." if others else ""
    lead = "Fails" if verdict == "NO-GO" else "Cannot settle"
    return f"{lead} {len(deciding)} of {counted(len(checks), 'check')}: {sentence}.{rest}"


def deciding_checks(verdict: Decision | None, checks: tuple[CheckResult, ...]) -> list[CheckResult]:
    """Those that fail a NO-GO, or leave any other verdict open, the most telling first."""
    deciding = [check for check in checks if check.outcome == ("fail" if verdict == "NO-GO" else "open")]
    return sorted(deciding, key=lambda c: (verdict != "NO-GO" and not c.recent_miss, not c.rows, _room(c)))


def _room(check: CheckResult) -> float:
    """How far the estimate is on the right side of its bar, as a share of the bar."""
    if check.estimate is None:
        return -math.inf
    if check.regression and check.outcome == "pass":
        return math.inf
    return sign_of(check) * (check.estimate - check.threshold) / (1 if check.regression else abs(check.threshold) or 1)


def _doubt(doubt: Doubt, result: CandidateVerdict) -> str:
    checks = listed([check_name(result.checks[place]) for place in doubt.checks])
    match doubt.kind:
        case "too_few_rows":
            return f"The sample is too small to settle {checks}."
        case "judge_errors":
            return f"The judge's {'false passes' if result.verdict == 'GO' else 'false fails'} could overturn {checks}."
        case "common_text":
            where = listed(list(doubt.categories))
            return f"A very common text in {where} is in only one of the working sample and the hold-out."
        case "other_variants":
            return f"These rows have already been used to try {counted(doubt.count, 'other variant')}."


def _recommendation(choice: Choice, currency: str) -> str:
    name, group = choice.candidate, "with a confirmed GO" if choice.confirmed_only else "that passes"
    if choice.final_only:
        group = "with a final, confirmed GO" if choice.confirmed_only else "with a final GO"
    match choice.basis:
        case "accepted":
            return f"{name} is the accepted candidate, and still passes."
        case "only":
            return f"{name} is the only candidate {group}."
        case "cheapest":
            return f"{name} is the cheapest candidate {group}."
        case "best_score":
            unknown = f"the cost of {listed(list(choice.unpriced))} is unknown"
            return f"{name} is the best on {choice.metric} of any candidate {group}; {unknown}."
        case "value":
            return f"{name} is worth the most of any candidate {group}. {_worth(choice, currency)}"
        case "cheaper_and_as_good":
            best = max(choice.worth, key=choice.worth.__getitem__)
            return f"{name} costs less than {best}, which is not shown to score better. {_worth(choice, currency)}"


def _worth(choice: Choice, currency: str) -> str:
    ranked = sorted(choice.worth, key=lambda name: (name != choice.candidate, -choice.worth[name]))
    each = listed([f"{name} {money(choice.worth[name], currency)}" for name in ranked], most=3)
    if choice.unpriced:
        return f"Value a year: {each}. The running cost of {listed(list(choice.unpriced))} in {currency} is unknown."
    return f"Value a year, less running cost: {each}."
