"""The harness's times against their ceilings, and quality against cost."""

import math
from collections.abc import Callable, Iterator

from orchestrator.decision.measurements import Measurements
from orchestrator.decision.ranking import is_crowded
from orchestrator.metrics.figures import figure
from orchestrator.records.calls import Attempt
from orchestrator.records.readings import Spread
from orchestrator.records.rows import Sample
from orchestrator.report.axis import Axis
from orchestrator.report.blocks import Distributions, Histogram, Mark, Section, section
from orchestrator.report.run_report import Report, Scores
from orchestrator.report.sections.calls_and_cost import duration, measured, operations_detail, operations_table
from orchestrator.report.sections.cost_chart import quality_against_cost

BINS = 60
TAIL = 1.5
"""A time axis reaches this multiple of the slowest p95, so that one stray call cannot flatten the rest."""


def operations_section(report: Report) -> Section:
    return section(
        "operations",
        "Operations",
        *time_charts(report.scores),
        operations_table(report.findings),
        None if is_crowded(report.findings.verdict) else quality_against_cost(report.scores),
        *operations_detail(report.findings),
    )


def time_charts(scores: Scores) -> Iterator[Distributions]:
    wholes = {name: operations.performance[0] for name, operations in measured(scores.findings).items()}
    if latency := {name: whole.latency for name, whole in wholes.items() if whole.latency}:
        yield _distributions(scores, "Latency", "latency_p95", latency, lambda attempt: attempt.elapsed)
    if first := {name: whole.first_token for name, whole in wholes.items() if whole.first_token}:
        yield _distributions(scores, "Time to the first token", "ttft_p95", first, lambda attempt: attempt.first_token)


def _distributions(
    scores: Scores, title: str, metric: str, spreads: dict[str, Spread], timer: Callable[[Attempt], float | None]
) -> Distributions:
    run, ceiling = scores.findings.run, scores.threshold(metric)
    slowest = max(spread.p95 or spread.p50 or 0 for spread in spreads.values())
    near = ceiling if ceiling is not None and (ceiling <= 10 * slowest or not slowest) else None
    axis = Axis.spanning([0, slowest * TAIL, near and near * 1.05])
    histograms = []
    for name, spread in spreads.items():
        times = Measurements(run, name).meter.seconds(timer)
        p50, p95 = duration(spread.p50), duration(spread.p95)
        beyond = sum(seconds > axis.end for seconds in times.values())
        histograms.append(
            Histogram(
                name=name,
                summary=f"p50 {p50}, p95 {p95}" + (f"; {beyond:,} beyond the axis" if beyond else ""),
                heights=_heights(run.sample, times, axis.end),
                p95=None if spread.p95 is None else axis.position(spread.p95),
            )
        )
    if ceiling is not None:
        title += f", against a p95 ceiling of {figure(metric, ceiling)}{'' if near else ' (far beyond the axis)'}"
    return Distributions(
        title=title,
        histograms=tuple(histograms),
        ticks=axis.ticks(lambda seconds: f"{seconds:g} s"),
        ceiling=None if near is None else Mark(axis.position(near), "ceiling"),
    )


def _heights(sample: Sample, times: dict[str, float], end: float) -> tuple[float, ...]:
    """Weighted back to traffic. The last bin also takes every time beyond the axis."""
    bins = [0.0] * BINS
    for category, rows in sample.by_category.items():
        timed = [times[row.id] for row in rows if row.id in times]
        weight = float(sample.shares[category]) / max(len(timed), 1)
        for seconds in timed:
            bins[math.floor(min(seconds / end * BINS, BINS - 1))] += weight
    tallest = max(bins) or 1
    return tuple(round(max(100 * weight / tallest, 3), 1) if weight else 0 for weight in bins)
