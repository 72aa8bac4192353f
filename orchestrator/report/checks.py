"""The criterion against each candidate: the bar, the measured figure and the gap."""

from collections import defaultdict

from orchestrator.config.metrics import metric_named
from orchestrator.decision import wording
from orchestrator.decision.findings import Findings
from orchestrator.records.verdict import CheckResult
from orchestrator.report.blocks import Cell, Table, View, details
from orchestrator.report.phrases import ABSENT, currency_of, gap, meaning, row_count


def checks_table(findings: Findings) -> Table:
    """A row for each bar. The floors of one check share a row, which shows the weakest category."""
    names, currency = findings.run.evaluated, currency_of(findings.run)
    groups: dict[tuple[str, bool, bool, float], dict[str, list[CheckResult]]] = defaultdict(dict)
    for name in names:
        for check in findings.verdict.candidates[name].checks:
            key = (check.metric, check.regression, check.category is not None, check.threshold)
            groups[key].setdefault(name, []).append(check)
    rows = []
    for (metric, regression, floors, _), checks in groups.items():
        label = f"{'change in ' if regression else ''}{metric}{', weakest category' if floors else ''}"
        about = (
            "the bar holds for every category"
            if floors
            else "from the reference run"
            if regression
            else meaning(metric)
        )
        bar = wording.bar(next(iter(checks.values()))[0], currency=currency)
        results = (_result(name, checks[name], currency) if name in checks else Cell(ABSENT) for name in names)
        rows.append((Cell(label, details(about)), Cell(bar), *results))
    return Table(title="", columns=("Check", "Needs", *names), rows=tuple(rows), labels=2)


def _result(candidate: str, checks: list[CheckResult], currency: str) -> Cell:
    check = min(checks, key=_weakness)
    metric, change = check.metric, check.regression
    alike = sum(other.outcome == check.outcome for other in checks)
    bounds = wording.interval(metric, check, currency=currency, change=change)
    unsettled = any(other.confidence_outcome != check.outcome for other in checks if other.outcome == check.outcome)
    several = f" ({alike} of {len(checks)} {check.outcome})" if alike > 1 and check.outcome != "pass" else ""
    return Cell(
        wording.estimate(metric, check, currency=currency, change=change),
        details(
            check.category and f"{check.category}{several}",
            gap(check, currency),
            bounds,
            row_count(metric, check) if check.unscored and not check.note else None,
            check.note,
            "open on the bounds" if unsettled and check.outcome == "pass" else None,
            "open on the bounds" if check.outcome == "fail" and not _settled_failure(checks) else None,
        ),
        outcome=check.outcome,
        view=View(candidate=candidate, metric=metric, category=check.category) if _has_rows(metric) else None,
    )


def _weakness(check: CheckResult) -> tuple[int, float]:
    sign = 1 if check.direction == "at_least" else -1
    return ("fail", "open", "pass").index(check.outcome), -1e308 if check.estimate is None else sign * check.estimate


def _settled_failure(checks: list[CheckResult]) -> bool:
    return any(check.confidence_outcome == "fail" for check in checks)


def _has_rows(metric: str) -> bool:
    return metric_named(metric).kind == "mean"
