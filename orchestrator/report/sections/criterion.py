"""The criterion against each candidate: the bar, the measured figure and the gap."""

import math
from collections import defaultdict
from collections.abc import Sequence

from orchestrator.decision.checks import decision_of, sign_of
from orchestrator.decision.findings import Findings
from orchestrator.metrics import figures
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.verdict import CheckResult
from orchestrator.report.blocks import Cell, Section, Table, View, details, section
from orchestrator.report.phrases import ABSENT, gap, meaning, row_count
from orchestrator.report.run_report import Report
from orchestrator.report.sections.category_scores import unchecked_scores
from orchestrator.report.wording import check_wording

_KEY = "With each figure: its gap to the bar, and its 95% bounds. Unsettled: the confidence rule leaves it open."


def checks_section(report: Report) -> Section:
    title = "Against the criterion" if report.findings.verdict.verdict else "For all traffic"
    return section(
        "checks", title, checks_table(report.findings, report.findings.leaders), unchecked_scores(report.scores)
    )


def checks_table(findings: Findings, names: Sequence[str]) -> Table:
    """A row for each bar. The floors of one check share a row, which shows the weakest category."""
    currency = check_wording.currency_of(findings.run.config.settings)
    groups: dict[tuple[str, bool, bool, float], dict[str, list[CheckResult]]] = defaultdict(dict)
    for name in names:
        for check in findings.verdict.candidates[name].checks:
            key = (check.metric, check.regression, check.category is not None, check.threshold)
            groups[key].setdefault(name, []).append(check)
    rows = []
    for (metric, regression, floors, _), checks in groups.items():
        label = f"{'change in ' if regression else ''}{metric}{', weakest category' if floors else ''}"
        about = (
            "every category must meet the bar"
            if floors
            else "from the reference run"
            if regression
            else meaning(metric)
        )
        bar = check_wording.bar(next(iter(checks.values()))[0], currency=currency)
        signs = bar.replace("at least ", ">=").replace("at most ", "<=")
        results = (_result(name, checks[name], currency) if name in checks else Cell(ABSENT) for name in names)
        rows.append((Cell(label, details(about)), Cell(bar, short=signs), *results))
    return Table(title="", columns=("Check", "Needs", *names), rows=tuple(rows), labels=2, key=_KEY)


def _result(candidate: str, checks: list[CheckResult], currency: str) -> Cell:
    check = min(checks, key=_weakness)
    metric, change = check.metric, check.regression
    by_row = metric_named(metric).kind == "mean"
    alike = sum(other.outcome == check.outcome for other in checks)
    bounds = figures.interval(metric, check, currency=currency, change=change)
    unsettled = decision_of([c.outcome for c in checks]) != decision_of([c.confidence_outcome for c in checks])
    several = f" ({alike} of {len(checks)} {check.outcome})" if alike > 1 and check.outcome != "pass" else ""
    measured = figures.estimate(metric, check, currency=currency, change=change)
    return Cell(
        measured,
        details(
            check.category and f"{check.category}{several}",
            gap(check, currency),
            f"{bounds}, unsettled" if bounds and unsettled else bounds,
            row_count(metric, check) if check.unscored and not check.note else None,
            check.note,
        ),
        outcome=check.outcome,
        short=measured.removeprefix("USD ").removeprefix(f"{currency} "),
        view=View(candidate=candidate, metric=metric, category=check.category) if by_row else None,
    )


def _weakness(check: CheckResult) -> tuple[int, float]:
    score = -math.inf if check.estimate is None else sign_of(check) * check.estimate
    return ("fail", "open", "pass").index(check.outcome), score
