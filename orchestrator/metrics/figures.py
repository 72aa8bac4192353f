"""A metric's figures in words, the same wherever they are shown."""

from orchestrator.common.text import counted
from orchestrator.common.wording import money, percent
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.readings import Reading


def figure(metric: str, value: float | None, *, currency: str = "", change: bool = False) -> str:
    """A value in its metric's unit; with `change`, a signed difference."""
    if value is None:
        return "unknown"
    match metric_named(metric).unit:
        case "rate":
            return f"{value * 100:+.2f} pts" if change else percent(value)
        case "seconds":
            return f"{value:.2f} s" if value >= 1 else f"{value:.3f} s"
        case "usd":
            return money(value, "USD")
        case "money":
            return money(value, currency).strip()
        case "score":
            return f"{value:+.3f}" if change else f"{value:.3f}"


def estimate(metric: str, reading: Reading, *, currency: str = "", change: bool = False) -> str:
    """The estimate, or the range that unscored rows leave it in."""
    ends = sorted({end for end in (reading.estimate, reading.best_case) if end is not None})
    shown = [figure(metric, end, currency=currency, change=change) for end in ends]
    if reading.estimate is not None:
        return " to ".join(dict.fromkeys(shown))
    if reading.best_case is None and metric_named(metric).kind == "p95":
        return "no answer in time"
    # A best case of zero is only what unscored rows are filled with.
    return f"{shown[0]} or worse" if reading.best_case else "unknown"


def interval(metric: str, reading: Reading, *, currency: str = "", change: bool = False) -> str:
    """Both one-sided 95% bounds; empty for a figure that has none."""
    if reading.lower is None and reading.upper is None:
        return ""
    lower, upper = (
        "no bound" if end is None else figure(metric, end, currency=currency, change=change)
        for end in (reading.lower, reading.upper)
    )
    return f"{lower} to {upper}"


def row_count(reading: Reading) -> str:
    """Such as "24 of 28", "640 rows, weighted", or "2 of 3 scored, 1 of 4 unscored"."""
    scored, hits = reading.rows - reading.unscored, plain_hits(reading)
    if reading.unscored:
        right = "" if hits is None else f"{hits:,} of "
        return f"{right}{scored:,} scored, {reading.unscored:,} of {reading.rows:,} unscored"
    if hits is not None:
        return f"{hits:,} of {scored:,}"
    return counted(scored, "row") if reading.hits is None else f"{counted(scored, 'row')}, weighted"


def plain_hits(reading: Reading) -> int | None:
    """The count of full marks, unless dividing it by the rows would not give the figure shown beside it."""
    if reading.hits is None or not reading.rows:
        return reading.hits
    shown = {percent(end) for end in (reading.estimate, reading.best_case) if end is not None}
    return reading.hits if percent(reading.hits / reading.rows) in shown else None
