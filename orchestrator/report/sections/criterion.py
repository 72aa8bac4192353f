"""The criterion against each candidate: the bar, the measured figure and the gap."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from orchestrator.common.wording import listed
from orchestrator.decision.checks import decision_of, sign_of
from orchestrator.decision.findings import Findings
from orchestrator.metrics import figures
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.verdict import CheckResult
from orchestrator.report.blocks import Cell, Section, Table, details, section
from orchestrator.report.phrases import (
    ABSENT,
    NOT_MEASURED,
    decided_range,
    gap,
    is_moot,
    is_untried,
    meaning,
    row_count,
)
from orchestrator.report.run_report import Report, Scores
from orchestrator.report.sections.category_scores import unchecked_scores
from orchestrator.report.wording import check_wording

_IN_WAVES = "Each figure is from the rows that its check needed. A check that was not needed has no pass or fail."


def checks_section(report: Report) -> Section:
    title = "Against the criterion" if report.findings.verdict.verdict else "For all traffic"
    return section(
        "checks", title, checks_table(report.scores, report.findings.leaders), unchecked_scores(report.scores)
    )


def checks_table(scores: Scores, names: Sequence[str]) -> Table:
    """A row for each bar. The floors of one check share a row, which shows the weakest category."""
    findings = scores.findings
    currency = check_wording.currency_of(findings.run.config.settings)
    groups: dict[tuple[str, bool, bool, float], dict[str, list[CheckResult]]] = defaultdict(dict)
    for name in names:
        for check in findings.verdict.candidates[name].checks:
            key = (check.metric, check.regression, check.category is not None, check.threshold)
            groups[key].setdefault(name, []).append(check)
    rows, where = [], ", weakest category" if len(findings.run.sample.shares) > 1 else ", floor"
    for (metric, regression, floors, _), checks in groups.items():
        label = f"{'change in ' if regression else ''}{metric}{where if floors else ''}"
        about = (
            "every category must meet the bar"
            if floors
            else "from the reference run"
            if regression
            else meaning(metric)
        )
        bar = check_wording.bar(next(iter(checks.values()))[0], currency=currency)
        signs = bar.replace("at least ", ">=").replace("at most ", "<=")
        results = (_result(scores, name, checks[name], currency) if name in checks else Cell(ABSENT) for name in names)
        rows.append((Cell(label, details(about)), Cell(bar, short=signs), *results))
    key_text, note = " ".join(_key(findings)), _IN_WAVES if findings.run.in_waves else ""
    return Table(title="", columns=("Check", "Needs", *names), rows=tuple(rows), labels=2, key=key_text, note=note)


def _key(findings: Findings) -> Iterator[str]:
    if findings.verdict.rule == "estimate":
        yield "With each figure: its gap to the bar, and its 95% bounds."
        yield "Unsettled: luck could have tipped it, so the stricter confidence rule would leave it undecided."
    else:
        yield "With each figure: its gap to the bar, and the range that decided it."
    if kept := findings.run.manifest.keeps_go:
        yield f"{kept} was accepted, so it passes unless the whole range misses the bar."


def _result(scores: Scores, candidate: str, checks: list[CheckResult], currency: str) -> Cell:
    result = scores.findings.verdict.candidates[candidate]
    check = min([check for check in checks if not is_untried(check)] or checks, key=_weakness)
    moot = is_moot(result, check)
    if moot and is_untried(check):
        return Cell(NOT_MEASURED, ("it had stopped by then",), short=ABSENT)
    alike = sum(other.outcome == check.outcome for other in checks)
    several = alike > 1 and check.outcome != "pass" and not moot
    verb = "fail" if check.outcome == "fail" else "are undecided"
    measured = figures.estimate(check.metric, check, currency=currency, change=check.regression)
    counts = (check.unscored and not check.note) or (result.stop and metric_named(check.metric).kind == "mean")
    return Cell(
        measured,
        details(
            "not needed: it had already failed" if moot else None,
            f"in {check.category}" if len(checks) > 1 else None,
            f"{alike} of {len(checks)} categories {verb}" if several else None,
            gap(check, currency),
            None if moot else decided_range(check, currency),
            _unsettled(checks),
            row_count(check.metric, check) if counts else None,
            check.note,
        ),
        outcome=None if moot else check.outcome,
        short=measured.removeprefix("USD ").removeprefix(f"{currency} "),
        view=scores.view(candidate, check),
    )


def _unsettled(checks: list[CheckResult]) -> str:
    """It names the categories, since the weakest is not always the one that is unsettled."""
    decision = decision_of([check.outcome for check in checks])
    if decision == decision_of([check.confidence_outcome for check in checks]):
        return ""
    deciding = [check for check in checks if decision != "NO-GO" or check.outcome == "fail"]
    names = [check.category or "" for check in deciding if check.outcome != check.confidence_outcome]
    return f"unsettled in {listed(names, most=3)}" if len(checks) > 1 else "unsettled"


def _weakness(check: CheckResult) -> tuple[int, float]:
    score = -math.inf if check.estimate is None else sign_of(check) * check.estimate
    return ("fail", "open", "pass").index(check.outcome), score
