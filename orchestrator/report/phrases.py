"""Words that several parts of a report share."""

import re
from datetime import UTC, datetime

from orchestrator.common.text import printable
from orchestrator.decision.checks import sign_of
from orchestrator.metrics import figures
from orchestrator.metrics.metric import metric_named
from orchestrator.records.readings import Reading
from orchestrator.records.verdict import CheckResult

WHOLE = "All traffic"
BASELINE_NAME = "Baseline"
ABSENT = "-"

SOURCES = {
    "harness": "harness",
    "programmatic": "programmatic job",
    "judge": "judge job",
    "human": "review",
    "baseline": "history",
}

_MEANINGS = {
    "match": "the answer equals the truth",
    "missing": "the answer lacks a true item",
    "extra": "the answer has an item that is not true",
    "f1": "overlap of the answer's items with the true ones, 0 to 1",
    "valid": "the answer parses and fits its schema",
    "programmatic.Accuracy": "Bedrock's word overlap, 0 to 1; not a match rate",
    "judge.Correctness": "the judge's mark, 0 to 1 with half marks; not a match rate",
    "latency_p95": "95% of calls end within this time",
    "ttft_p95": "95% of calls start to answer within this time",
    "cost_per_call": "measured tokens at the stated rates",
    "quota_share": "share of the tightest quota used at peak",
    "annual_value": "the lift over the baseline, as money a year",
}
_FAMILIES = {
    "match": "this field equals its true value",
    "programmatic": "Bedrock's own score",
    "judge": "the judge's mark, 0 to 1",
    "human": "marks from an imported review",
}


def one_line(text: str) -> str:
    return re.sub(r"[\n\t]+", " ", printable(text))


def meaning(metric: str) -> str:
    return _MEANINGS.get(metric) or _FAMILIES.get(metric.partition(".")[0], "")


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
