"""Whether people's marks stand behind a GO that rests on a judge."""

from dataclasses import replace
from fractions import Fraction

from orchestrator.config.keys.criterion_keys import Criterion
from orchestrator.decision.checks import Bar, gate_outcome
from orchestrator.decision.measurements import Measurements
from orchestrator.decision.trials import bars_and_alphas
from orchestrator.records.verdict import CandidateVerdict, NotFinal
from orchestrator.scoring.carried_marks import CarriedMarks
from orchestrator.stats.series import HIGH, LOW

JUDGE_DOUBTS: tuple[NotFinal, ...] = ("judge_unchecked", "too_few_marks", "judge_unproven", "marks_outdated")


def judge_doubt(measurements: Measurements, criterion: Criterion, own: CandidateVerdict) -> NotFinal | None:
    """A corrected estimate rests on few marks, so under either rule it is the bound that must clear."""
    manifest, corrections = measurements.run.manifest, measurements.corrections
    if manifest.judge_trusted_for == measurements.candidate:
        return None
    if None in corrections.values():
        return "judge_unchecked"
    if any(check.confidence_outcome != "pass" for check in own.checks if check.metric in corrections):
        return "too_few_marks"
    bars, alphas = bars_and_alphas(measurements, criterion)
    for bar in (bar for bar in bars if not bar.regression):
        carried = corrections.get(bar.metric.name)
        if isinstance(carried, CarriedMarks) and (doubt := doubt_of_new_answers(carried, bar, alphas.no_go)):
            return doubt
    return None


def doubt_of_new_answers(carried: CarriedMarks, bar: Bar, alpha: float) -> NotFinal | None:
    """Whether they could hide a miss of the bar.

    Under a judge that is not shown to follow people, all of them could be wrong. Any other shows only a part of a
    real loss, so a loss that it does show is scaled up by its discernment.
    """
    sign, worst = (1, LOW) if bar.metric.higher_is_better else (-1, HIGH)
    discernment, change = carried.earlier.discernment, carried.change.only(bar.category)
    loss = float(carried.new.only(bar.category).mean(LOW))
    if discernment:
        loss = min(loss, -sign * float(change.mean(worst)) / discernment)
    if loss <= 0 or bar.cleared_by(min(max(carried.level(bar.category)[worst] - sign * loss, 0), 1)):
        return None
    if not discernment:
        return "judge_unproven"
    gate = replace(bar, threshold=Fraction(0), regression=True)
    return "marks_outdated" if gate_outcome(gate, change.extremes()[worst], alpha) == "fail" else None
