"""The order in which a field of candidates is shown. It decides nothing."""

import math
from collections.abc import Iterable

from orchestrator.config.config import Config
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.results.comparisons import Summary
from orchestrator.records.verdict import Verdict
from orchestrator.stats.differences import compared_metrics

MOST_UNRANKED = 3
"""More candidates than this are ranked in a leaderboard, and compared only with the one that leads it."""

MOST_SIDE_BY_SIDE = 5
"""The most candidates that a table of the decision document gives a column each."""

_VERDICTS = ("GO", "INCONCLUSIVE", None, "NO-GO", "NOT-NEEDED", "NOT-EVALUATED")


def is_crowded(verdict: Verdict) -> bool:
    return len(verdict.candidates) > MOST_UNRANKED


def ranked_metric(config: Config) -> str:
    """The first score that the criterion checks; failing that, the leading one."""
    checks = config.settings.criterion.checks if config.settings.criterion else ()
    return next((check.metric for check in checks if check.metric in compared_metrics(config)), config.leading_metric)


def ranking(config: Config, verdict: Verdict, summaries: Iterable[Summary]) -> tuple[str, ...]:
    """The accepted or recommended candidate, then the others by verdict and by score."""
    metric = ranked_metric(config)
    sign = -1 if metric_named(metric).higher_is_better else 1
    places = {
        summary.candidate: sign * summary.estimate
        for summary in summaries
        if summary.metric == metric and summary.category is None and not summary.non_empty
        if summary.source == config.source_of(metric, summary.candidate) and summary.estimate is not None
    }

    def place(name: str) -> tuple[bool, int, float]:
        chosen = name == (verdict.accepted or verdict.recommended)
        return not chosen, _VERDICTS.index(verdict.candidates[name].verdict), places.get(name, math.inf)

    return tuple(sorted(verdict.candidates, key=place))
