"""Figures and checks in words, the same in every form of report."""

from orchestrator.config.consistency import BARS
from orchestrator.config.metrics import metric_named
from orchestrator.config.settings import Settings
from orchestrator.records.measures import Reading
from orchestrator.records.text import counted
from orchestrator.records.verdict import CheckResult


def percent(share: float, digits: int = 2) -> str:
    return f"{share * 100:,.{digits}f}%"


def money(amount: float, currency: str) -> str:
    """Whole units for large amounts, cents for middling ones, three significant digits for one call's."""
    size = abs(amount)
    digits = 0 if size >= 1000 else 2 if size >= 1 or not size else 2 - int(f"{size:e}".split("e")[1])
    return f"{currency} {amount:,.{digits}f}"


def currency_of(settings: Settings) -> str:
    return settings.value.currency if settings.value else ""


def number(value: float) -> str:
    """A count or an input, without needless decimals."""
    return f"{value:,.2f}".rstrip("0").rstrip(".")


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
    """Such as "24 of 28", or "2 of 3 scored, 1 of 4 unscored"."""
    scored = reading.rows - reading.unscored
    if reading.unscored:
        hits = "" if reading.hits is None else f"{reading.hits:,} of "
        return f"{hits}{scored:,} scored, {reading.unscored:,} of {reading.rows:,} unscored"
    return counted(scored, "row") if reading.hits is None else f"{reading.hits:,} of {scored:,}"


def check_name(check: CheckResult) -> str:
    """Such as "match in phone" or "change in match"."""
    name = f"change in {check.metric}" if check.regression else check.metric
    return name if check.category is None else f"{name} in {check.category}"


def bar(check: CheckResult, *, currency: str = "") -> str:
    """Such as "at least 88.00%"."""
    if check.regression and not check.threshold:
        return "no shown drop"
    threshold = figure(check.metric, check.threshold, currency=currency, change=check.regression)
    return f"{check.direction.replace('_', ' ')} {threshold}"


def check_sentence(check: CheckResult, *, currency: str = "") -> str:
    """Such as "match in phone is 71.43% (20 of 28) and needs at least 80.00%"."""
    measured = estimate(check.metric, check, currency=currency, change=check.regression)
    counts = check.category and check.hits is not None and metric_named(check.metric).unit == "rate"
    rows = f" ({row_count(check)})" if check.unscored or counts else ""
    note = f": {check.note}" if check.note else ""
    return f"{check_name(check)} is {measured}{rows} and needs {bar(check, currency=currency)}{note}"


def criterion_lines(settings: Settings) -> list[str]:
    """The criterion as its signer should read it."""
    if (criterion := settings.criterion) is None:
        return []
    currency, lines = currency_of(settings), [f"rule: {criterion.rule}"]
    for check in criterion.checks:
        bars = [
            f"{key.replace('_', ' ')} {figure(check.metric, value, currency=currency)}"
            for key in BARS
            if (value := getattr(check, key)) is not None
        ]
        if check.no_regression:
            drop = f"no drop of {check.margin:g} or more" if check.margin else "no shown drop"
            bars.append(f"{drop} {'overall' if check.no_regression == 'overall' else 'overall or in any category'}")
        lines.append(f"{check.metric}: {', '.join(bars)}")
    return [*lines, *(f"condition: {condition}" for condition in criterion.conditions)]


def listed(names: list[str], *, most: int = 5) -> str:
    """Such as "a, b and c", or "a, b, c, d, e and 3 more"."""
    shown = names if len(names) <= most + 1 else [*names[:most], f"{len(names) - most} more"]
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def chance(share: float) -> str:
    """A simulated chance, no finer than it is known, and never a flat 0% or 100%."""
    if not 0.001 <= share <= 0.999:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return percent(share, 0 if 0.1 <= share <= 0.99 else 1)
