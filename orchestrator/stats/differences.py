"""Paired differences on the same rows, overall and by category."""

from collections.abc import Iterator

from orchestrator.config.config import Config
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.evidence import Evidence
from orchestrator.records.results.comparisons import Difference
from orchestrator.records.rows import Sample
from orchestrator.stats.measure import Measure
from orchestrator.stats.series import Series


def compared_metrics(config: Config) -> list[str]:
    """The leading metric, and every other score over the whole sample that the criterion checks."""
    checks = config.settings.criterion.checks if config.settings.criterion else ()
    named = dict.fromkeys([config.leading_metric, *(check.metric for check in checks)])
    return [name for name in named if metric_named(name).kind == "mean" and not config.awaits_review(name)]


def shared_scope(*evidence: Evidence | None) -> frozenset[str] | None:
    """The rows that every one was asked about; None for the whole sample."""
    scopes = [found.scope for found in evidence if found and found.scope is not None]
    return frozenset.intersection(*scopes) if scopes else None


def difference(sample: Sample, metric: str, ours: Evidence | None, theirs: Evidence | None) -> Series:
    """Ours minus theirs, on the rows that both were asked about. Of those, one that either lacks is unscored."""
    scope, top = shared_scope(ours, theirs), metric_named(metric).top
    first, second = (Series.of(sample, e.values(metric) if e else {}, top=top, scope=scope) for e in (ours, theirs))
    return first.minus(second)


def paired(sample: Sample, metric: str, ours: Evidence, theirs: Evidence | None, *, other: str) -> Iterator[Difference]:
    """The `difference` overall and in each category, with the rows that flipped."""
    higher_is_better = metric_named(metric).higher_is_better
    change, scope = difference(sample, metric, ours, theirs), shared_scope(ours, theirs)
    before, sign = theirs.values(metric) if theirs else {}, 1 if higher_is_better else -1
    gains = {row: sign * (value - before.get(row, value)) for row, value in ours.values(metric).items()}
    for category in (None, *sample.shares):
        if rows := [row.id for row in sample.rows_of(category) if scope is None or row.id in scope]:
            yield Difference(
                candidate=ours.candidate,
                other=other,
                metric=metric,
                category=category,
                better=tuple(row for row in rows if gains.get(row, 0) > 0),
                worse=tuple(row for row in rows if gains.get(row, 0) < 0),
                **Measure.mean(change.only(category)).figures(higher_is_better=higher_is_better),
            )
