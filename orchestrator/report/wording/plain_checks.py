"""A candidate's result in everyday words: no metric's name, and no more digits than it takes."""

from orchestrator.common.text import counted
from orchestrator.common.wording import money, percent
from orchestrator.metrics import figures
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.verdict import CandidateVerdict, CheckResult
from orchestrator.report.wording.verdict_wording import deciding_checks

_SUBJECTS = frozendict(
    match="the share of right answers",
    missing="the share of answers that leave something out",
    extra="the share of answers that add something wrong",
    valid="the share of answers in the right form",
    f1="the overlap with the right answers",
    latency_p95="the wait for a slow answer",
    ttft_p95="the wait for a slow answer to start",
    cost_per_call="the cost of an answer",
    quota_share="the share of the AWS quota that it needs",
    annual_value="the value a year",
)
_FAMILIES = frozendict(judge="an AI judge's mark for {}", human="people's mark for {}", field="the share with {} right")


def plain_subject(metric: str) -> str:
    family, _, own = metric.rpartition(".")
    return _SUBJECTS.get(metric) or _FAMILIES.get(family, "the score for {}").format(own)


def round_money(amount: float, currency: str) -> str:
    """To two significant digits."""
    return money(float(f"{amount:.2g}"), currency).removesuffix(".00").strip()


def plain_figure(metric: str, value: float, *, bar: float | None = None, currency: str = "") -> str:
    """Rounded, but never onto a `bar` that it is not on."""
    match metric_named(metric).unit:
        case "rate":
            marks = {0, 1, bar} - {value, None}
            digits = next((n for n in range(6) if all(percent(value, n) != percent(m or 0, n) for m in marks)), 6)
            return percent(value, digits)
        case "money" if bar is None or abs(value - bar) > 0.1 * abs(bar):
            return round_money(value, currency)
        case _:
            return figures.figure(metric, value, currency=currency)


def plain_result(result: CandidateVerdict, currency: str) -> tuple[str, CheckResult | None]:
    """Why it has its verdict, and the check that this names."""
    if result.verdict == "NOT-NEEDED":
        cheaper = f"{result.spared_by} costs less and passes" if result.spared_by else "a cheaper one is undecided"
        return f"Not tested, since {cheaper}.", None
    if result.upheld and all(check.outcome != "fail" for check in result.checks):
        return f"It failed in an earlier run ({result.upheld.run}), and a repeat does not undo that.", None
    if result.verdict == "GO":
        levels = [check for check in result.checks if not check.regression]
        check = min(levels or result.checks, key=lambda check: check.category is not None)
        passes = "Passes its one check" if len(result.checks) == 1 else f"Passes all {len(result.checks)} checks"
        return f"{passes}. {_measured(check, currency)}", check
    if not (deciding := deciding_checks(result.verdict, result.checks)):
        return result.reason, None
    check, *others = deciding
    if result.verdict == "NO-GO":
        more = f" It also fails {counted(len(others), 'other check')}." if others else ""
        return _measured(check, currency) + _fine_overall(result, check, currency) + more, check
    return f"{_measured(check, currency)} {_why_open(check, currency)}".rstrip(), check


def _fine_overall(result: CandidateVerdict, failed: CheckResult, currency: str) -> str:
    """For a floor that fails, the passing figure for the whole that would have hidden it."""
    wholes = (c for c in result.checks if c.metric == failed.metric and c.category is None and not c.regression)
    whole = next(wholes, None)
    if failed.regression or whole is None or whole.outcome != "pass" or whole.estimate is None:
        return ""
    return f" Overall it looks fine, at {_beside_bar(whole, whole.estimate, currency)}."


def _measured(check: CheckResult, currency: str) -> str:
    subject = plain_subject(check.metric)
    whole = check.category in (None, "all")
    subject = f"{subject[0].upper()}{subject[1:]}" if whole else f'For "{check.category}" cases, {subject}'
    if check.regression:
        said = {"pass": "is no worse than", "fail": "is worse than", "open": "is not yet shown to be as good as"}
        return f"{subject} {said[check.outcome]} in the run that it is compared with."
    limit = "at least" if check.direction == "at_least" else "at most"
    rate = metric_named(check.metric).unit == "rate"
    bar = f"{check.threshold * 100:g}%" if rate else figures.figure(check.metric, check.threshold, currency=currency)
    required = f"the bar is {limit} {bar}" if whole else f"this category must itself be {limit} {bar}"
    if check.estimate is None:
        return f"{subject} is not known; {required}."
    ends = sorted({check.estimate, check.estimate if check.best_case is None else check.best_case})
    shown = " to ".join(dict.fromkeys(_beside_bar(check, end, currency) for end in ends))
    counts = rate and check.category is not None and check.hits is not None and not check.unscored
    return f"{subject} is {shown}{f' ({figures.row_count(check)})' if counts else ''}; {required}."


def _why_open(check: CheckResult, currency: str) -> str:
    if check.recent_miss:
        return f"But the cases since {check.recent_miss.since} miss it."
    if check.note:
        return f"It is undecided: {check.note}."
    if check.unscored:
        return f"No score came back for {check.unscored:,} of {counted(check.rows, 'case')}."
    if check.regression or check.estimate is None:
        return ""
    decided = check.as_decided()
    if decided.lower is None or decided.upper is None:
        return f"On {counted(check.rows, 'case')}, that is too close to call."
    lower, upper = (_beside_bar(check, end, currency) for end in (decided.lower, decided.upper))
    return f"On {counted(check.rows, 'case')}, the true figure could be anywhere from {lower} to {upper}."


def _beside_bar(check: CheckResult, value: float, currency: str) -> str:
    return plain_figure(check.metric, value, bar=check.threshold, currency=currency)
