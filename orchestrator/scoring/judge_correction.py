"""Which of a judge's scores people must check, on which rows, and what their marks make of them."""

import math
from dataclasses import dataclass, replace

from orchestrator.common.text import digest, slug
from orchestrator.config.config import Config
from orchestrator.config.consistency import BARS
from orchestrator.config.keys.criterion_keys import REVIEW_ROWS, Check
from orchestrator.metrics.marked_metrics import HUMAN_METRIC
from orchestrator.metrics.metric import Metric
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.caveats import Caveat
from orchestrator.records.evidence import REVIEW
from orchestrator.records.rows import Sample
from orchestrator.scoring.scored_run import Run
from orchestrator.stats.corrected_mean import corrected_mean
from orchestrator.stats.measure import Measure
from orchestrator.stats.series import LOW, Series

DEFAULT_REVIEW = "correct"
LEAST_REVIEWED = 2
"""Rows of each category."""

_CORRECTNESS = "judge.Correctness"


@dataclass(frozen=True, kw_only=True)
class JudgeReview:
    """The review whose marks correct a judge's metric. The signature fixes its `rows`, so none can be added or cut."""

    name: str
    rows: int


def judge_reviews(config: Config) -> dict[str, JudgeReview]:
    """By metric: each judge's check with `review_rows`, and the main one if no check reads a truth or people."""
    judges = {
        m.name for source in config.sources if source.is_judge for m in source.metrics(config) if not m.by_formula
    }
    checks = config.settings.criterion.checks if config.settings.criterion else ()
    barred = {m.name: m for check in checks if _can_fail(check, m := _metric(config, check))}
    judged = [metric for name, metric in barred.items() if name in judges]
    wanted = {check.metric for check in checks if check.review_rows} & {metric.name for metric in judged}
    main = None
    if judged and not any(metric.reads_truth for name, metric in barred.items() if name not in judges):
        main = min(judged, key=lambda m: (m.name != _CORRECTNESS, not m.reads_truth, not m.higher_is_better))
    return {
        metric.name: JudgeReview(
            name=_review_name(metric, main=metric is main),
            rows=max(check.review_rows or 0 for check in checks if check.metric == metric.name) or REVIEW_ROWS,
        )
        for metric in judged
        if metric is main or metric.name in wanted
    }


def reviewed_rows(sample: Sample, size: int) -> frozenset[str]:
    """About `size` rows in proportion to the sample, the same for every candidate. A larger size only adds rows."""
    return frozenset(
        row.id
        for rows in sample.by_category.values()
        for row in sorted(rows, key=lambda row: digest(["review", row.id]))[
            : reviewed_among(len(rows), size=size, whole=len(sample.rows))
        ]
    )


def reviewed_among(rows: int, *, size: int, whole: int) -> int:
    """How many of a category's `rows` are marked, in a sample of `whole`."""
    return min(max(LEAST_REVIEWED, math.ceil(size * rows / whole)), rows)


@dataclass(frozen=True, kw_only=True, eq=False)
class Correction:
    """A judge's scores, people's marks, and the rows that were `drawn` for them, each over the whole sample."""

    metric: str
    judged: Series
    marks: Series
    drawn: Series

    def measure(self, category: str | None) -> Measure:
        judged = self.judged.only(category)
        measure = corrected_mean(judged, self.marks.only(category), self.drawn.only(category))
        marks, own = sum(measure.series.scored.values()), float(judged.mean(LOW))
        return replace(measure, caveat=Caveat("corrected_by_marks", self.metric, count=marks, figure=own))


def marks_on(run: Run, candidate: str, metric: str, review: JudgeReview) -> dict[str, float]:
    """By row, of those that were drawn: the marks for the very answers that were judged."""
    name = f"human.{review.name}"
    judged, marked = run.find(candidate, metric), run.find(candidate, name, REVIEW)
    if judged is None or marked is None:
        return {}
    drawn, given = reviewed_rows(run.sample, review.rows), marked.values(name).items()
    return {row: mark for row, mark in given if row in drawn and marked.answers[row] == judged.answers.get(row)}


def correction_of(run: Run, candidate: str, metric: str, review: JudgeReview) -> Correction | None:
    """None until the judge has been asked about every row, and half of the drawn ones have a mark.

    Marks outlive their run, so a few may belong to answers that a new prompt happens to repeat.
    """
    marks, drawn = marks_on(run, candidate, metric, review), reviewed_rows(run.sample, review.rows)
    if 2 * len(marks) < len(drawn) or len(run.asked(run.find(candidate, metric)).rows) < len(run.sample.rows):
        return None
    return Correction(
        metric=metric,
        judged=run.series(candidate, metric),
        marks=Series.of(run.sample, marks),
        drawn=Series.of(run.sample, dict.fromkeys(drawn, 1)),
    )


def _metric(config: Config, check: Check) -> Metric:
    return config.row_metrics.get(check.metric) or metric_named(check.metric)


def _can_fail(check: Check, metric: Metric) -> bool:
    return any(getattr(check, bar) not in (None, metric.worst) for bar in BARS)


def _review_name(metric: Metric, *, main: bool) -> str:
    own = metric.name.partition(".")[2]
    if metric.name == _CORRECTNESS or (main and metric.higher_is_better):
        return DEFAULT_REVIEW
    return own if HUMAN_METRIC.fullmatch(f"human.{own}") and own != DEFAULT_REVIEW else f"judge-{slug(own, 30)}"
