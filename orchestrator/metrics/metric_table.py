"""Every metric. A new one is a file beside this, and a line in `METRICS`."""

from collections.abc import Callable, Iterable

from orchestrator.metrics import answer_metrics, marked_metrics, operating_metrics
from orchestrator.metrics.metric import Metric

METRICS: tuple[Metric, ...] = (
    answer_metrics.MATCH,
    answer_metrics.MISSING,
    answer_metrics.EXTRA,
    answer_metrics.F1,
    answer_metrics.VALID,
    *marked_metrics.PROGRAMMATIC_METRICS,
    *marked_metrics.JUDGE_METRICS,
    operating_metrics.LATENCY,
    operating_metrics.FIRST_TOKEN,
    operating_metrics.COST,
    operating_metrics.QUOTA_SHARE,
    operating_metrics.ANNUAL_VALUE,
)

FAMILIES: frozendict[str, Callable[[str], Metric]] = frozendict(
    match=answer_metrics.field_match,
    programmatic=marked_metrics.programmatic_score,
    judge=marked_metrics.judge_mark,
    job=marked_metrics.imported_score,
    human=marked_metrics.human_mark,
    scorer=marked_metrics.scorer_score,
)
"""Metrics whose names the user chooses, by the word before the dot."""

_BY_NAME = frozendict({metric.name: metric for metric in METRICS})


def metric_named(name: str) -> Metric:
    """A metric that is in neither table is a score from 0 to 1 on which higher is better."""
    if name in _BY_NAME:
        return _BY_NAME[name]
    family, _, own = name.partition(".")
    return FAMILIES[family](own) if family in FAMILIES else Metric(name=name, meaning="a score, 0 to 1")


def computed_metrics(fields: Iterable[str] = (), *, free_text: bool = False) -> tuple[Metric, ...]:
    """Those that are computed from answers which have these further `fields`. Free text has no labels to compare."""
    meaningful = (metric for metric in METRICS if metric.score and not (free_text and metric.reads_truth))
    return (*meaningful, *map(answer_metrics.field_match, fields))
