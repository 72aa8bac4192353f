"""One candidate against the criterion: its checks, its verdict, and how far to trust it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from orchestrator.config.keys.criterion_keys import Criterion
from orchestrator.decision import earlier_tries
from orchestrator.decision.checks import (
    LEAST_ROWS,
    Alphas,
    Bar,
    bars_of,
    confidence_outcome,
    decision_of,
    estimate_outcome,
)
from orchestrator.decision.common_texts import lopsided
from orchestrator.decision.judge_agreement import without_judge_errors
from orchestrator.decision.measurements import Measurements
from orchestrator.decision.recent_miss import recent_miss
from orchestrator.records.verdict import CandidateVerdict, CheckResult, Decision, Doubt, Outcome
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
    alphas = Alphas.of(criterion, bars, earlier_tries.contenders(run.manifest, measurements.candidate))
    trials = [_try(measurements, bar, criterion, alphas) for bar in bars]
    checks = tuple(trial.result for trial in trials)
    verdict = decision_of([check.outcome for check in checks])
    doubts = tuple(_doubts(measurements, verdict, trials, alphas))
    return CandidateVerdict(
        verdict=verdict,
        confirmed=verdict != "INCONCLUSIVE" and not doubts,
        checks=checks,
        doubt_facts=doubts,
        gate_skipped=len(bars) < len(signed),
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
    recent = recent_miss(bar, measure, run.sample, alphas.no_go if bar.category else criterion.alpha)
    estimated, confident = ("open" if (thin or recent) and outcome == "pass" else outcome for outcome in outcomes)
    result = CheckResult(
        metric=bar.metric.name,
        category=bar.category,
        source="derived" if bar.metric.derived else run.config.source_of(bar.metric.name, measurements.candidate),
        direction=bar.direction,
        threshold=float(bar.threshold),
        outcome=estimated if criterion.rule == "estimate" else confident,
        confidence_outcome=confident,
        regression=bar.regression,
        note=measure.note,
        thin=tuple(thin),
        recent_miss=recent,
        **measure.figures(higher_is_better=bar.metric.higher_is_better),
    )
    return Trial(bar=bar, measure=measure, estimated=estimated, result=result)


def _doubts(measurements: Measurements, verdict: Decision, trials: list[Trial], alphas: Alphas) -> Iterator[Doubt]:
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
            yield Doubt(kind="too_few_rows", checks=tuple(map(trials.index, unsettled)))
        if swayed:
            yield Doubt(kind="judge_errors", checks=tuple(map(trials.index, swayed)))
    if leaning := [stratum.category for stratum in lopsided(measurements.run.sample)]:
        yield Doubt(kind="common_text", categories=tuple(leaning))
    if verdict == "GO" and manifest.slice == "working" and (others := earlier_tries.other_variants(manifest)):
        yield Doubt(kind="other_variants", count=others)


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
