"""Words that several parts of a report share."""

import re
from datetime import UTC, datetime

from orchestrator.common.text import printable
from orchestrator.decision.checks import sign_of
from orchestrator.metrics import figures
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.readings import Reading
from orchestrator.records.verdict import CheckResult

WHOLE = "All traffic"
BASELINE_NAME = "Baseline"
ABSENT = "-"


def one_line(text: str) -> str:
    return re.sub(r"[\n\t]+", " ", printable(text))


def meaning(metric: str) -> str:
    return metric_named(metric).meaning


def category_name(category: str | None) -> str:
    return WHOLE if category is None else category


def moment(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def day(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d}"


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}..."


def row_count(metric: str, reading: Reading) -> str:
    """A score that happens to be all 0s and 1s must not read as a count of matches."""
    if metric_named(metric).unit == "rate" or reading.hits is None:
        return figures.row_count(reading)
    return f"full marks for {figures.row_count(reading)}"


def gap(check: CheckResult, currency: str) -> str:
    """How far the estimate is from its bar, such as "3.42 pts to spare" or "8.57 pts short"."""
    if check.estimate is None or check.regression:
        return ""
    distance = check.estimate - check.threshold
    if not distance:
        return "exactly on the bar"
    size = figures.figure(check.metric, abs(distance), currency=currency, change=True).removeprefix("+")
    clear = sign_of(check) * distance > 0
    if not re.search("[1-9]", size):
        return f"just {'clear' if clear else 'over' if distance > 0 else 'short'}"
    if clear:
        return f"{size} to spare"
    return f"{'up to ' if check.unscored else ''}{size} {'over' if distance > 0 else 'short'}"
