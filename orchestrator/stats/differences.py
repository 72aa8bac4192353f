"""Paired differences on the same rows, overall and by category."""

from collections.abc import Iterator, Mapping

from orchestrator.config.config import Config
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.comparisons import Difference
from orchestrator.records.rows import Sample
from orchestrator.stats.measure import Measure
from orchestrator.stats.series import Series


def compared_metrics(config: Config) -> list[str]:
    """`match`, and every other score over the whole sample that the criterion checks."""
    checks = config.settings.criterion.checks if config.settings.criterion else ()
    named = dict.fromkeys(["match", *(check.metric for check in checks)])
    return [name for name in named if metric_named(name).kind == "mean" and not metric_named(name).reviewed]


def paired(
    sample: Sample,
    metric: str,
    *,
    candidate: str,
    ours: Mapping[str, float],
    other: str,
    theirs: Mapping[str, float],
) -> Iterator[Difference]:
    """Ours minus theirs. A row that either side lacks is unscored."""
    kind = metric_named(metric)
    change = Series.of(sample, ours, top=kind.top).minus(Series.of(sample, theirs, top=kind.top))
    sign = 1 if kind.higher_is_better else -1
    gains = {row: sign * (value - theirs[row]) for row, value in ours.items() if theirs.get(row, value) != value}
    for category in (None, *sample.shares):
        rows = sample.rows_of(category)
        flipped = [row.id for row in rows if row.id in gains]
        if rows:
            yield Difference(
                candidate=candidate,
                other=other,
                metric=metric,
                category=category,
                better=tuple(row for row in flipped if gains[row] > 0),
                worse=tuple(row for row in flipped if gains[row] < 0),
                **Measure.mean(change.only(category)).figures(higher_is_better=kind.higher_is_better),
            )
