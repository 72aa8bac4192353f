"""Quality against cost, with a numbered badge for each candidate."""

import itertools
import math
from collections.abc import Callable

from orchestrator.common.wording import listed
from orchestrator.decision.ranking import ranked_metric
from orchestrator.metrics import figures
from orchestrator.metrics.figures import figure
from orchestrator.metrics.metric_table import metric_named
from orchestrator.report.axis import Axis, extent
from orchestrator.report.blocks import Mark, Point, Scatter, details
from orchestrator.report.phrases import tone_of
from orchestrator.report.run_report import Scores
from orchestrator.report.sections.calls_and_cost import measured
from orchestrator.report.wording.price_wording import list_price_note

WIDE_RANGE = 10
"""Where the dearest costs this many times the cheapest, the axis is logarithmic."""

BADGE = 6.5
"""The room that a badge takes in the narrowest drawing, as a percentage of either axis."""

_OFFSETS = sorted(itertools.product(range(-6, 7), repeat=2), key=lambda step: (math.hypot(*step), -step[0], -step[1]))


def quality_against_cost(scores: Scores) -> Scatter | None:
    """None unless there are two priced candidates to choose between. A badge's number is the candidate's rank."""
    findings = scores.findings
    metric, operations = ranked_metric(findings.run.config), measured(findings)
    priced = {
        name: (cost, reading)
        for name in findings.ranking
        if name in operations and (cost := operations[name].cost.per_call) is not None
        if (reading := scores.reading(name, metric, None))
    }
    if len(priced) < 2:
        return None
    bar, ceiling = scores.threshold(metric), scores.threshold("cost_per_call")
    costs = [cost for cost, _ in priced.values()]
    near = ceiling if ceiling is not None and ceiling <= 3 * max(costs) else None
    logarithmic = 0 < min(costs) * WIDE_RANGE < max(costs) and near != 0
    position, x_ticks = (_log_axis if logarithmic else _linear_axis)(costs if near is None else [*costs, near])
    up = Axis.spanning([*extent(reading for _, reading in priced.values()), bar])
    plots = {name: plot for name, (_, reading) in priced.items() if (plot := up.plot(reading))}
    dots = [(position(priced[name][0]), plot.estimate) for name, plot in plots.items()]
    results = findings.verdict.candidates
    points = tuple(
        Point(
            name=name,
            number=findings.ranking.index(name) + 1,
            verdict="GO (not final)" if results[name].not_final else results[name].verdict or "",
            tone=tone_of(results[name].verdict, final=not results[name].not_final),
            summary=f"{figures.estimate(metric, priced[name][1])} at {figure('cost_per_call', priced[name][0])}",
            x=dot[0],
            y=plot,
            badge=badge,
        )
        for (name, plot), dot, badge in zip(plots.items(), dots, badges(dots), strict=True)
    )
    undrawn = [name for name in findings.ranking if name not in plots]
    is_rate = metric_named(metric).unit == "rate"
    return Scatter(
        title=f"Quality against cost: {metric}, with its range, by USD a call{' (log scale)' if logarithmic else ''}",
        points=points,
        x_ticks=x_ticks,
        y_ticks=up.ticks(lambda score: f"{score * 100:g}%" if is_rate else f"{score:g}"),
        x_bar=None if near is None else Mark(position(near), "ceiling"),
        y_bar=None if bar is None else Mark(up.position(bar), "bar"),
        note=" ".join(
            details(
                None if bar is None else f"The bar is {figure(metric, bar)}.",
                f"Not drawn, for want of a cost or a score: {listed(undrawn)}." if undrawn else None,
                list_price_note(findings.run.config),
            )
        ),
    )


def badges(dots: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """For each dot, the nearest place in the drawing that covers no dot and no other badge."""
    placed: list[tuple[float, float]] = []

    def is_free(place: tuple[float, float]) -> bool:
        inside = min(place) >= BADGE / 2 and max(place) <= 100
        clear = all(math.dist(place, dot) >= 0.7 * BADGE for dot in dots)
        return inside and clear and all(math.dist(place, other) >= BADGE for other in placed)

    for x, y in dots:
        places = ((round(x + across * BADGE * 0.75, 1), round(y + up * BADGE * 0.75, 1)) for across, up in _OFFSETS)
        placed.append(next(filter(is_free, places), (x, y)))
    return placed


def _linear_axis(costs: list[float]) -> tuple[Callable[[float], float], tuple[Mark, ...]]:
    axis = Axis.spanning([0, max(costs) * 1.05], steps=4)
    return axis.position, axis.ticks(_usd)


def _log_axis(costs: list[float]) -> tuple[Callable[[float], float], tuple[Mark, ...]]:
    axis = Axis(math.floor(math.log10(min(costs))), math.ceil(math.log10(max(costs))), 1)
    return lambda cost: axis.position(math.log10(cost)), axis.ticks(lambda power: _usd(10**power))


def _usd(amount: float) -> str:
    return f"{amount:.8f}".rstrip("0").rstrip(".")
