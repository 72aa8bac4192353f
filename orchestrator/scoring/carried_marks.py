"""A re-evaluation's judge score: what people last said, moved by the judge's change on the answers that are new."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
lazy from scipy.special import ndtri

from orchestrator.records.caveats import Caveat
from orchestrator.records.evidence import Evidence
from orchestrator.scoring.earlier_marks import WHOLE, EarlierMarks, answer_hash
from orchestrator.scoring.judge_correction import Correction, JudgeReview, correction_of, marks_on, reviewed_rows
from orchestrator.scoring.scored_run import Run
from orchestrator.stats.corrected_mean import PASS_MARK
from orchestrator.stats.measure import SHOWN_ALPHA, Measure
from orchestrator.stats.series import HIGH, LOW, Series
from orchestrator.stats.unpaired import unpaired_change

LEAST_DISCERNMENT = 0.1
"""A judge that may show less than this share of a real loss would let a large one pass as noise."""


@dataclass(frozen=True, kw_only=True, eq=False)
class CarriedMarks:
    """`new` is 1 on the rows whose answer has changed. `change` is the judge's on those, and 0 on the others."""

    earlier: EarlierMarks
    new: Series
    change: Series

    def level(self, category: str | None) -> tuple[float, float]:
        """The corrected score when it was marked, with unmarked rows at either extreme."""
        marked = self.earlier.levels[category or WHOLE]
        return marked.estimate or 0, marked.best_case or 0

    def measure(self, category: str | None) -> Measure:
        marked, (was_low, was_high) = self.earlier.levels[category or WHOLE], self.level(category)
        change, new = self.change.only(category), self.new.only(category).hits or 0
        moved_low, moved_high = change.mean(LOW), change.mean(HIGH)
        low, high = _share(was_low + moved_low), _share(was_high + moved_high)

        def bounds(alpha: float, growth: float) -> tuple[float, float]:
            lower, upper = change.mean_bounds(alpha, growth) if new else (0, 0)
            wider = float(ndtri(alpha) / ndtri(SHOWN_ALPHA))
            return (
                _share(low - math.hypot(wider * (was_low - (marked.lower or 0)), moved_low - lower)),
                _share(high + math.hypot(wider * ((marked.upper or 0) - was_high), upper - moved_high)),
            )

        caveat = Caveat("marks_carried_over", self.earlier.run, count=new)
        # A change says nothing of any period's level.
        undated = replace(change, days={name: np.zeros_like(days) for name, days in change.days.items()})
        return Measure(low=low, high=high, series=undated, bounds=bounds, caveat=caveat)


def correction_for(run: Run, candidate: str, metric: str, review: JudgeReview) -> Correction | CarriedMarks | None:
    """The run's own marks come first: where they lack no row, or where people have begun on its new answers."""
    earlier, judged = run.earlier_marks.get(metric), run.find(candidate, metric)
    if earlier is None or judged is None or run.manifest.reevaluated != candidate:
        return correction_of(run, candidate, metric, review)
    marks = marks_on(run, candidate, metric, review)
    begun = {answer_hash(row, judged.answers[row]) for row in marks}.difference(earlier.marked)
    if begun or marks.keys() == reviewed_rows(run.sample, review.rows):
        return correction_of(run, candidate, metric, review)
    return _carried(run, judged, metric, earlier)


def discernment(pairs: Collection[tuple[float, float]]) -> float:
    """From pairs of a mark and the judge's score. It is a 95% lower bound, or 0 if that is too small to use."""
    passed, failed = ([score for mark, score in pairs if (mark > PASS_MARK) == side] for side in (True, False))
    gap = unpaired_change(Series.unweighted(passed), Series.unweighted(failed))
    least = float(gap.interval(SHOWN_ALPHA)[LOW])
    return least if least >= LEAST_DISCERNMENT else 0


def _carried(run: Run, judged: Evidence, metric: str, earlier: EarlierMarks) -> CarriedMarks:
    """An answer that has not changed is no better or worse, whatever the judge makes of it today."""
    same = {row: 0 for row, answer in judged.answers.items() if answer_hash(row, answer) == earlier.answers.get(row)}
    now, before = (Series.of(run.sample, scores | same) for scores in (judged.values(metric), earlier.scores))
    new = Series.of(run.sample, {row.id: row.id not in same for row in run.sample.rows})
    return CarriedMarks(earlier=earlier, new=new, change=now.minus(before))


def _share(value: float) -> float:
    return min(max(value, 0), 1)
