"""Tomorrow's traffic is most like the newest, so a bar that the newest rows are shown to miss is not passed."""

from orchestrator.decision.checks import Bar
from orchestrator.records.rows import Sample
from orchestrator.records.verdict import RecentMiss
from orchestrator.stats.measure import Measure
from orchestrator.stats.periods import periods_of

SPANS = (1, 2, 4)
"""The newest period is tested alone, and with those before it, since a decline may be too slight to show in one."""


def recent_miss(bar: Bar, measure: Measure, sample: Sample, alpha: float) -> RecentMiss | None:
    """The shortest span that is shown to miss the bar, unless the newest period meets it."""
    if bar.regression or bar.metric.kind != "mean" or measure.bounds is None:
        return None
    periods = periods_of(sample.rows)
    starts = [periods[span - 1].first for span in SPANS if span < len(periods)]
    for start in starts:
        recent = Measure.mean(measure.series.between(start, periods[0].last))
        if not recent.series.rows:
            continue
        if bar.outcome(recent.low, recent.high) != "fail":
            return None
        if bar.outcome(*recent.interval(alpha / len(starts))) == "fail":
            return RecentMiss(since=start, **recent.figures(higher_is_better=bar.metric.higher_is_better))
    return None
