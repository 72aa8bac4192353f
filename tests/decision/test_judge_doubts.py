"""Seeded simulations of a re-evaluation in which every answer is new, and only the judge has seen it."""

from fractions import Fraction

import numpy as np
import pytest

from orchestrator.decision.checks import Bar
from orchestrator.decision.judge_doubts import doubt_of_new_answers
from orchestrator.metrics.metric_table import metric_named
from orchestrator.scoring.carried_marks import CarriedMarks, discernment
from orchestrator.scoring.earlier_marks import WHOLE, EarlierMarks
from orchestrator.stats.corrected_mean import corrected_mean
from orchestrator.stats.series import Series

BAR = Bar(metric=metric_named("judge.Correctness"), category=None, threshold=Fraction(80, 100))
ROWS, MARKS, AT_FIRST = 600, 100, 0.9


def kept_go(rate, *, passes_wrong, fails_right, trials=400):
    """How often a candidate that was accepted at 90% keeps a final GO once it is right at `rate`."""
    random, kept = np.random.default_rng(0), []

    def answers(share):
        right = random.random(ROWS) < share
        return 1.0 * right, 1.0 * (random.random(ROWS) < np.where(right, 1 - fails_right, passes_wrong))

    while len(kept) < trials:
        right, judged = answers(AT_FIRST)
        marked = corrected_mean(*map(Series.unweighted, (judged, right, np.arange(ROWS) < MARKS)))
        if not BAR.cleared_by(marked.interval(0.05)[0]):
            continue
        earlier = EarlierMarks(
            run="",
            levels={WHOLE: marked.reading()},
            answers={},
            scores={},
            marked=(),
            discernment=discernment(list(zip(right[:MARKS], judged[:MARKS], strict=True))),
        )
        change = Series.unweighted(answers(rate)[1]).minus(Series.unweighted(judged))
        carried = CarriedMarks(earlier=earlier, new=Series.unweighted(np.ones(ROWS)), change=change)
        missed = BAR.outcome(*carried.measure(None).interval(0.05)) == "fail"
        kept.append(not missed and not doubt_of_new_answers(carried, BAR, 0.05))
    return np.mean(kept)


@pytest.mark.parametrize("passes_wrong", [0.05, 0.25])
def test_under_a_fair_judge_an_unchanged_candidate_seldom_raises_an_alarm(passes_wrong):
    assert kept_go(AT_FIRST, passes_wrong=passes_wrong, fails_right=0.02) >= 0.95


@pytest.mark.parametrize(
    ("passes_wrong", "fails_right", "most"), [(0.25, 0.02, 0.05), (0.75, 0.02, 0.1), (1, 0, 0), (0.5, 0.5, 0.05)]
)
def test_under_any_judge_a_candidate_that_fell_under_the_bar_seldom_keeps_its_go(passes_wrong, fails_right, most):
    assert kept_go(0.75, passes_wrong=passes_wrong, fails_right=fails_right) <= most
