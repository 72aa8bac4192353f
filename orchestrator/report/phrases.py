"""Words that several parts of a report share."""

import re
from datetime import UTC, datetime

from orchestrator.common.text import printable
from orchestrator.config.config import Config
from orchestrator.decision.checks import sign_of
from orchestrator.metrics import figures
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.readings import Reading
from orchestrator.records.results.comparisons import Difference
from orchestrator.records.verdict import CandidateVerdict, CheckResult, Decision
from orchestrator.report.blocks import Tone

WHOLE = "All traffic"
ABSENT = "-"
NOT_MEASURED = "not measured"
OUTCOME_WORDS = frozendict({"pass": "pass", "fail": "FAIL", "open": "UNDECIDED"})


def one_line(text: str) -> str:
    return re.sub(r"[\n\t]+", " ", printable(text))


def meaning(metric: str) -> str:
    return metric_named(metric).meaning


def tone_of(verdict: Decision | None, *, final: bool) -> Tone:
    match verdict:
        case "GO":
            return "yes" if final else "wait"
        case "INCONCLUSIVE":
            return "wait"
        case _:
            return "no" if verdict == "NO-GO" else "none"


def baseline_name(config: Config, *, usual: str = "Baseline") -> str:
    return config.settings.history.baseline_name or usual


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
    if metric_named(metric).unit == "rate" or figures.plain_hits(reading) is None:
        return figures.row_count(reading)
    return f"full marks for {figures.row_count(reading)}"


def decided_range(check: CheckResult, currency: str = "") -> str:
    """The range that was held against the bar. An early wave tests only the side on which a check can fail."""
    decided, metric = check.as_decided(), check.metric
    if decided is check or (decided.lower is None) == (decided.upper is None):
        return figures.interval(metric, decided, currency=currency, change=check.regression)
    side, end = ("at most", decided.upper) if decided.lower is None else ("at least", decided.lower)
    return f"{side} {figures.figure(metric, end, currency=currency, change=check.regression)}"


def is_moot(result: CandidateVerdict, check: CheckResult) -> bool:
    """Whether a check is open only because the waves had no need to settle it."""
    return check.outcome == "open" and result.stop is not None and (result.stop.reason == "failed" or is_untried(check))


def is_untried(check: CheckResult) -> bool:
    return not check.rows and check.estimate is None and not metric_named(check.metric).reviewed


def direction_of(difference: Difference) -> str:
    """Either "better" or "worse" if the bounds leave out zero, and otherwise empty."""
    rose = difference.lower is not None and difference.lower > 0
    fell = difference.upper is not None and difference.upper < 0
    if rose == fell:
        return ""
    return "better" if rose == metric_named(difference.metric).higher_is_better else "worse"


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
