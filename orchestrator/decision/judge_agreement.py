"""The judge, checked against `match` and against people, on the very answers that it judged."""

from collections.abc import Iterator, Mapping

from orchestrator.metrics.metric import Metric
from orchestrator.records.evidence import REVIEW, Evidence
from orchestrator.records.readings import Reading
from orchestrator.records.results.comparisons import Agreement
from orchestrator.records.rows import Sample
from orchestrator.scoring.scored_run import Run
from orchestrator.stats.measure import Measure
from orchestrator.stats.series import LOW, Series


def agreements(run: Run) -> Iterator[Agreement]:
    for candidate in run.evaluated:
        for metric, against, right in _yardsticks(run, candidate):
            if judged := run.find(candidate, metric):
                yield from _agreement(run.sample, judged, metric, against, right)


def without_judge_errors(run: Run, candidate: str, metric: str, *, passes: bool) -> Iterator[Series]:
    """The judge's scores with its false passes (or false fails) put right, once for each yardstick."""
    if (judged := run.find(candidate, metric)) is None:
        return
    for name, against, right in _yardsticks(run, candidate):
        if name == metric and right:
            truth = 0.0 if passes else 1.0
            corrected = judged.values(metric) | {row: truth for row, value in right.items() if value == truth}
            yield Series.of(run.sample, corrected, scope=None if against == "match" else right)


def _yardsticks(run: Run, candidate: str) -> Iterator[tuple[str, str, dict[str, float]]]:
    """A judge metric, what it is held against, and which of the judged answers that calls right."""
    for judge in (source for source in run.config.sources_for(candidate) if source.is_judge):
        if judged := run.answered(candidate, judge.name):
            opinions = [metric for metric in judge.metrics(run.config) if not metric.by_formula]
            yield from _yardsticks_of(run, judged, opinions)


def _yardsticks_of(run: Run, judged: Evidence, metrics: list[Metric]) -> Iterator[tuple[str, str, dict[str, float]]]:
    if "match" in judged.scores:
        yield from ((metric.name, "match", judged.values("match")) for metric in metrics if metric.reads_truth)
    for marks in run.evidence:
        if (marks.candidate, marks.source) != (judged.candidate, REVIEW):
            continue
        same = {row for row, answer in marks.answers.items() if answer == judged.answers.get(row)}
        for name in marks.scores:
            right = {row: float(mark == 1) for row, mark in marks.values(name).items() if row in same}
            yield from ((metric.name, name, right) for metric in metrics if metric.higher_is_better)


def _agreement(
    sample: Sample, judged: Evidence, metric: str, against: str, right: Mapping[str, float]
) -> Iterator[Agreement]:
    passed = {row: float(score == 1) for row, score in judged.values(metric).items() if row in right}
    differing = {row for row in passed if passed[row] != right[row]}

    def series(values: Mapping[str, float]) -> Series:
        return Series.of(sample, values, scope=passed)

    everything, passes, rights = series(dict.fromkeys(passed, 1.0)), series(passed), series(right)
    wrongs = series({row: 1 - right[row] for row in passed})
    errors = series({row: float(row in differing) for row in passed})
    for category in (None, *sample.shares):
        both = everything.only(category)
        if not both.rows:
            continue
        p, r, e = (float(s.only(category).where(both).mean(LOW)) for s in (passes, rights, errors))
        by_chance = p * (1 - r) + r * (1 - p)
        yield Agreement(
            candidate=judged.candidate,
            metric=metric,
            against=against,
            category=category,
            rows=both.rows,
            agreement=1 - e,
            kappa=1 - e / by_chance if by_chance else None,
            false_pass=_rate(errors.only(category).where(wrongs.only(category))),
            false_fail=_rate(errors.only(category).where(rights.only(category))),
            disagreements=tuple(row.id for row in sample.rows_of(category) if row.id in differing),
        )


def _rate(errors: Series) -> Reading:
    return Measure.mean(errors).reading() if errors.rows else Reading(estimate=None, rows=0)
