"""One candidate against the criterion: its checks, its verdict, and how far to trust it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from orchestrator.common.text import counted
from orchestrator.common.wording import listed
from orchestrator.config.keys.criterion_keys import Criterion
from orchestrator.decision import earlier_tries
from orchestrator.decision.check_wording import check_name, check_sentence, currency_of
from orchestrator.decision.checks import (
    LEAST_ROWS,
    Alphas,
    Bar,
    bars_of,
    confidence_outcome,
    decision_of,
    estimate_outcome,
    sign_of,
)
from orchestrator.decision.common_texts import lopsided
from orchestrator.decision.judge_agreement import without_judge_errors
from orchestrator.decision.measurements import Measurements
from orchestrator.metrics.figures import interval
from orchestrator.records.verdict import CandidateVerdict, CheckResult, Decision, Outcome
from orchestrator.scoring.scored_run import Run
from orchestrator.stats.measure import Measure

GROWTHS = tuple(1.1**step for step in range(1, 61))
"""The sample sizes tried, as multiples of the present one, when asking what would settle a check."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial:
    """A bar, the figure held against it, and what came of that. `estimated` follows the estimate rule."""

    bar: Bar
    measure: Measure
    estimated: Outcome
    result: CheckResult


def assess(measurements: Measurements, criterion: Criterion) -> CandidateVerdict:
    run = measurements.run
    signed = bars_of(criterion, run.sample.strata)
    bars = signed if _gated(measurements) else [bar for bar in signed if not bar.regression]
    ungated = " No regression check applies: it has no earlier run on these rows." * (len(bars) < len(signed))
    alphas = Alphas.of(criterion, bars, earlier_tries.contenders(run.manifest, measurements.candidate))
    trials = [_try(measurements, bar, criterion, alphas) for bar in bars]
    checks = tuple(trial.result for trial in trials)
    verdict = decision_of([check.outcome for check in checks])
    doubts = tuple(_doubts(measurements, verdict, trials, alphas))
    return CandidateVerdict(
        verdict=verdict,
        confirmed=verdict != "INCONCLUSIVE" and not doubts,
        reason=_reason(run, verdict, checks) + ungated,
        checks=checks,
        doubts=doubts,
        more_rows=_more_rows(trials, alphas),
    )


def _gated(measurements: Measurements) -> bool:
    """A candidate's first run has nothing to regress from. After `accept`, the gate never lapses."""
    run = measurements.run
    accepted = run.manifest.accepted and run.manifest.slice == "working"
    return bool(accepted or (not run.why_unpaired() and run.counterpart(measurements.candidate)))


def _try(measurements: Measurements, bar: Bar, criterion: Criterion, alphas: Alphas) -> Trial:
    run, measure = measurements.run, measurements.measure(bar)
    outcomes = [estimate_outcome(bar, measure, alphas), confidence_outcome(bar, measure, alphas)]
    exempt = {stratum.category for stratum in run.sample.strata if stratum.exempt}
    thin = [c for c, rows in measure.series.scored.items() if rows < LEAST_ROWS and c not in exempt]
    estimated, confident = ("open" if thin and outcome == "pass" else outcome for outcome in outcomes)
    note = measure.note
    if thin and not note:
        note = f"fewer than {LEAST_ROWS} rows of {listed(thin)} were scored"
    result = CheckResult(
        metric=bar.metric.name,
        category=bar.category,
        source="derived" if bar.metric.derived else run.config.source_of(bar.metric.name, measurements.candidate),
        direction=bar.direction,
        threshold=float(bar.threshold),
        outcome=estimated if criterion.rule == "estimate" else confident,
        confidence_outcome=confident,
        regression=bar.regression,
        note=note,
        **measure.figures(higher_is_better=bar.metric.higher_is_better),
    )
    return Trial(bar=bar, measure=measure, estimated=estimated, result=result)


def _reason(run: Run, verdict: Decision, checks: tuple[CheckResult, ...]) -> str:
    currency = currency_of(run.config.settings)
    if not checks:
        return "No check applies to these categories."
    if verdict == "GO":
        closest = check_sentence(min(checks, key=_room), currency=currency)
        return f"Passes {'its one check' if len(checks) == 1 else f'all {len(checks)} checks'}. Closest: {closest}."
    deciding = [check for check in checks if check.outcome == ("fail" if verdict == "NO-GO" else "open")]
    first, *others = sorted(deciding, key=_room)
    sentence = check_sentence(first, currency=currency)
    if verdict != "NO-GO" and first.estimate is not None and not first.note and not first.unscored:
        sentence += f", but could be {interval(first.metric, first, currency=currency, change=first.regression)}"
    rest = f" Also: {listed([check_name(check) for check in others])}." if others else ""
    lead = "Fails" if verdict == "NO-GO" else "Cannot settle"
    return f"{lead} {len(deciding)} of {counted(len(checks), 'check')}: {sentence}.{rest}"


def _room(check: CheckResult) -> float:
    """How far the estimate is on the right side of its bar, as a share of the bar."""
    if check.estimate is None:
        return -math.inf
    if check.regression and check.outcome == "pass":
        return math.inf
    return sign_of(check) * (check.estimate - check.threshold) / (1 if check.regression else abs(check.threshold) or 1)


def _doubts(measurements: Measurements, verdict: Decision, trials: list[Trial], alphas: Alphas) -> Iterator[str]:
    if verdict == "INCONCLUSIVE":
        return
    manifest = measurements.run.manifest
    wanted: Outcome = "pass" if verdict == "GO" else "fail"
    deciding = [trial for trial in trials if trial.result.outcome == wanted]
    unsettled = [trial for trial in deciding if trial.result.confidence_outcome != wanted]
    swayed = [trial for trial in deciding if trial not in unsettled and _rests_on_judge(measurements, trial, alphas)]
    # A GO needs every check to hold, a NO-GO just one.
    if verdict == "GO" or len(unsettled) + len(swayed) == len(deciding):
        if unsettled:
            yield f"The sample is too small to settle {listed([check_name(t.result) for t in unsettled])}."
        if swayed:
            errors = "false passes" if verdict == "GO" else "false fails"
            yield f"The judge's {errors} could overturn {listed([check_name(t.result) for t in swayed])}."
    if leaning := [stratum.category for stratum in lopsided(measurements.run.sample)]:
        yield f"A very common text in {listed(leaning)} is on only one side of the hold-out."
    if manifest.slice == "working" and (others := earlier_tries.other_variants(manifest)):
        yield f"These rows have already been used to try {counted(others, 'other variant')}."


def _rests_on_judge(measurements: Measurements, trial: Trial, alphas: Alphas) -> bool:
    bar, outcome = trial.bar, trial.result.outcome
    if bar.regression:
        return False
    corrected = without_judge_errors(
        measurements.run, measurements.candidate, bar.metric.name, passes=outcome == "pass"
    )
    return any(confidence_outcome(bar, Measure.mean(s.only(bar.category)), alphas) != outcome for s in corrected)


def _more_rows(trials: list[Trial], alphas: Alphas) -> dict[str, int] | None:
    """The further rows that would settle the verdict if they scored like these; None if none would."""
    leaning = decision_of([trial.estimated for trial in trials])
    if leaning == "INCONCLUSIVE" or leaning == decision_of([t.result.confidence_outcome for t in trials]):
        return None
    wanted = "pass" if leaning == "GO" else "fail"
    needs = [_need(t, alphas) for t in trials if t.estimated == wanted != t.result.confidence_outcome]
    known = [need for need in needs if need]
    if leaning == "NO-GO":
        return min(known, key=lambda need: sum(need.values()), default=None)
    if len(known) < len(needs):
        return None
    return {c: max(need.get(c, 0) for need in known) for c in dict.fromkeys(c for need in known for c in need)}


def _need(trial: Trial, alphas: Alphas) -> dict[str, int] | None:
    for growth in GROWTHS:
        if confidence_outcome(trial.bar, trial.measure, alphas, growth) == trial.estimated:
            return {c: math.ceil(rows * (growth - 1)) for c, rows in trial.measure.series.scored.items() if rows}
    return None
