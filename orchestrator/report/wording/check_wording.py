"""Checks in words, the same in every form of report."""

from orchestrator.config.consistency import BARS
from orchestrator.config.settings import Settings
from orchestrator.metrics.figures import estimate, figure, row_count
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.verdict import CheckResult
from orchestrator.report.wording.pilot_wording import condition_sentence


def currency_of(settings: Settings) -> str:
    return settings.value.currency if settings.value else ""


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
    return [*lines, *(f"condition: {condition_sentence(condition)}" for condition in criterion.conditions)]
