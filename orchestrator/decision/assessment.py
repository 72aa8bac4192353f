"""One candidate against the criterion: its checks, its verdict, and how far to trust it."""

import math
from collections.abc import Iterator

from orchestrator.config.keys.criterion_keys import Criterion
from orchestrator.decision.checks import (
    bars_of,
    confidence_outcome,
    decision_of,
)
from orchestrator.decision.common_texts import lopsided
from orchestrator.decision.judge_agreement import without_judge_errors
from orchestrator.decision.measurements import Measurements
from orchestrator.decision.trials import Trial, bars_and_alphas, try_bar
from orchestrator.decision.tries import earlier_tries
from orchestrator.decision.waves.course import Course
from orchestrator.records.verdict import CandidateVerdict, Decision, Doubt, Outcome, Rule
from orchestrator.stats.measure import Measure

GROWTHS = tuple(1.1**step for step in range(1, 61))
"""The sample sizes tried, as multiples of the present one, when asking what would settle a check."""


def assess(measurements: Measurements, criterion: Criterion, course: Course | None = None) -> CandidateVerdict:
    """On a fixed sample, or from the candidate's `course` through the waves."""
    if course:
        trials = list(course.trials)
    else:
        bars, alphas = bars_and_alphas(measurements, criterion)
        trials = [try_bar(measurements, bar, criterion, alphas) for bar in bars]
    verdict = decision_of([trial.outcome(criterion.rule) for trial in trials])
    if verdict == "GO" and course and course.wanted:
        verdict = "INCONCLUSIVE"
    doubts = tuple(_doubts(measurements, verdict, trials, criterion.rule))
    return CandidateVerdict(
        verdict=verdict,
        confirmed=verdict != "INCONCLUSIVE" and not doubts,
        checks=tuple(trial.result(criterion.rule) for trial in trials),
        doubt_facts=doubts,
        gate_skipped=len(trials) < len(bars_of(criterion, measurements.run.sample.strata)),
        more_rows=None if course else _more_rows(trials),
        stop=course.stop if course else None,
    )


def _doubts(measurements: Measurements, verdict: Decision, trials: list[Trial], rule: Rule) -> Iterator[Doubt]:
    if verdict == "INCONCLUSIVE":
        return
    manifest = measurements.run.manifest
    wanted: Outcome = "pass" if verdict == "GO" else "fail"
    deciding = [trial for trial in trials if trial.outcome(rule) == wanted]
    unsettled = [trial for trial in deciding if trial.confident != wanted]
    swayed = [trial for trial in deciding if trial not in unsettled and _rests_on_judge(trial)]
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


def _rests_on_judge(trial: Trial) -> bool:
    measurements, bar, alphas, outcome = trial.measurements, trial.bar, trial.alphas, trial.confident
    if bar.regression or measurements.corrections.get(bar.metric.name):
        return False
    corrected = without_judge_errors(
        measurements.run, measurements.candidate, bar.metric.name, passes=outcome == "pass"
    )
    return any(confidence_outcome(bar, Measure.mean(s.only(bar.category)), alphas) != outcome for s in corrected)


def _more_rows(trials: list[Trial]) -> dict[str, int] | None:
    """The further rows that would settle the verdict if they scored like these; None if none would."""
    leaning = decision_of([trial.estimated for trial in trials])
    if leaning == "INCONCLUSIVE" or leaning == decision_of([t.confident for t in trials]):
        return None
    wanted = "pass" if leaning == "GO" else "fail"
    needs = [_need(t) for t in trials if t.estimated == wanted != t.confident]
    known = [need for need in needs if need]
    if leaning == "NO-GO":
        return min(known, key=lambda need: sum(need.values()), default=None)
    if len(known) < len(needs):
        return None
    return {c: max(need.get(c, 0) for need in known) for c in dict.fromkeys(c for need in known for c in need)}


def _need(trial: Trial) -> dict[str, int] | None:
    for growth in GROWTHS:
        if confidence_outcome(trial.bar, trial.measure, trial.alphas, growth) == trial.estimated:
            return {c: math.ceil(rows * (growth - 1)) for c, rows in trial.measure.series.scored.items() if rows}
    return None
