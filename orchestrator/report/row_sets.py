"""The sets of rows that the report counts, and the names by which its links ask for them."""

from collections.abc import Iterator
from dataclasses import dataclass

from orchestrator.decision.deciding import courses_of
from orchestrator.decision.findings import Findings
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.results.comparisons import Agreement, Difference
from orchestrator.records.verdict import CheckResult
from orchestrator.report.blocks import View

WITH_TRUTH = "truth is not empty"


@dataclass(frozen=True)
class Selection:
    """Rows of one candidate that some table counts. A `View` may narrow them to a category.

    One that is not `listed` is reached only by its link, since there may be hundreds.
    """

    candidate: str
    name: str
    rows: tuple[str, ...]
    listed: bool = True


def disagreement_name(agreement: Agreement) -> str:
    return f"{agreement.metric} disagrees with {agreement.against}"


def difference_view(difference: Difference, reference: str | None = None, way: str = "differs from") -> View:
    """`way` may also be "is better than" or "is worse than"."""
    other = f"run {reference}" if reference else difference.other or "the baseline"
    name = f"{difference.metric} {way} {other}"
    return View(candidate=difference.candidate, metric=difference.metric, category=difference.category, show=name)


def deciding_name(check: CheckResult) -> str:
    return f"decided {check.metric} against {check.threshold:g}{'' if check.category is None else ' by category'}"


def counted_selections(findings: Findings) -> Iterator[Selection]:
    for agreement in findings.agreements:
        if agreement.category is None:
            yield Selection(agreement.candidate, disagreement_name(agreement), agreement.disagreements)
    yield from _differing(findings)
    if any(summary.non_empty for summary in findings.summaries):
        rows = tuple(row.id for row in findings.run.sample.rows if row.truth)
        yield from (Selection(name, WITH_TRUTH, rows) for name in findings.run.evaluated)
    yield from _deciding(findings)


def _differing(findings: Findings) -> Iterator[Selection]:
    found: list[tuple[Difference, str | None]] = [(difference, None) for difference in findings.differences]
    if comparison := findings.comparison:
        found += [(d, comparison.reference) for change in comparison.candidates for d in change.differences]
    for difference, reference in found:
        if difference.category is None:
            name = difference.candidate
            yield Selection(name, difference_view(difference, reference).show, difference.worse + difference.better)
            for way, rows in (("is better than", difference.better), ("is worse than", difference.worse)):
                yield Selection(name, difference_view(difference, reference, way).show, rows, listed=False)


def _deciding(findings: Findings) -> Iterator[Selection]:
    """Under waves, the rows on which each bar was last tried. The floors of one check share a set."""
    for name, course in (courses_of(findings.run) or {}).items():
        sets: dict[str, list[str]] = {}
        for check, trial in zip(findings.verdict.candidates[name].checks, course.trials, strict=True):
            if check.rows and not check.regression and metric_named(check.metric).kind == "mean":
                rows = trial.measurements.run.sample.rows_of(check.category)
                sets.setdefault(deciding_name(check), []).extend(row.id for row in rows)
        yield from (Selection(name, key, tuple(dict.fromkeys(rows)), listed=False) for key, rows in sets.items())
