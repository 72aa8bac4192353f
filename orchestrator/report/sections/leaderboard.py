"""A crowded field in one table, best first."""

from dataclasses import replace

from orchestrator.common.wording import listed
from orchestrator.decision.ranking import MOST_SIDE_BY_SIDE, is_crowded, ranked_metric
from orchestrator.metrics import figures
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.verdict import CandidateVerdict, CheckResult
from orchestrator.report.blocks import Cell, Section, Table, View, cells, details, section
from orchestrator.report.headline import Standing, qualified
from orchestrator.report.phrases import ABSENT, decided_range
from orchestrator.report.run_report import Report
from orchestrator.report.sections.calls_and_cost import duration
from orchestrator.report.sections.category_scores import category_table
from orchestrator.report.sections.cost_chart import quality_against_cost
from orchestrator.report.sections.criterion import checks_table
from orchestrator.report.wording.check_wording import check_name, currency_of
from orchestrator.report.wording.price_wording import list_price_note


def leaderboard_section(report: Report) -> Section:
    if not is_crowded(report.findings.verdict):
        return section("leaderboard", "Leaderboard")
    return section("leaderboard", "Leaderboard", leaderboard(report), quality_against_cost(report.scores))


def others_section(report: Report) -> Section:
    """For a crowded field, what the decision document says only of those that lead it."""
    findings = report.findings
    if not is_crowded(findings.verdict):
        return section("field", "The whole field")
    others = [standing for standing in _ranked_standings(report) if standing not in report.leading_standings]
    rows = tuple(
        (Cell(s.name, (s.model,)), *cells(qualified(s.verdict, s.qualifiers), " ".join((s.reason, *s.caveats))))
        for s in others
    )
    names = [name for name in findings.ranking if name in findings.run.evaluated]
    checks = replace(checks_table(report.scores, names), title="Every candidate against the criterion", folded=True)
    categories = (category_table(report.scores, m, names=names, folded=True) for m in report.scores.leading_metrics)
    return section(
        "field",
        "The whole field",
        Table(title="The other verdicts", columns=("Candidate", "Verdict", "Why"), rows=rows, kind="text", folded=True),
        *((checks, *categories) if names != findings.leaders else ()),
    )


def leaderboard(report: Report) -> Table:
    """A column that is empty for every candidate is left out."""
    config = report.findings.run.config
    lines = [_line(report, rank, standing) for rank, standing in enumerate(_ranked_standings(report), 1)]
    columns = tuple(column for column in lines[0] if any(line[column].text != ABSENT for line in lines))
    cut = len(report.findings.run.evaluated) > MOST_SIDE_BY_SIDE
    uneven = len({line["Rows"].text for line in lines} - {"0"}) > 1
    return Table(
        title="",
        columns=columns,
        rows=tuple(tuple(line[column] for column in columns) for line in lines),
        note=" ".join(
            details(
                "Any chosen candidate is first, then the rest by verdict and score, with the range that decided.",
                f"Other tables show the first {MOST_SIDE_BY_SIDE}; the full report has all." if cut else None,
                "Candidates were measured on different numbers of rows, so compare the bounds." if uneven else None,
                list_price_note(config) if "USD a call" in columns else None,
            )
        ),
    )


def leaderboard_facts(report: Report, standing: Standing) -> dict[str, str]:
    """One line of the table, for a form that has no tables."""
    shown = {column: cell.text for column, cell in _figures(report, standing.name).items() if cell.text != ABSENT}
    return {"rank": str(report.findings.ranking.index(standing.name) + 1), **shown}


def _ranked_standings(report: Report) -> list[Standing]:
    return sorted(report.headline.standings, key=lambda standing: report.findings.ranking.index(standing.name))


def _line(report: Report, rank: int, standing: Standing) -> dict[str, Cell]:
    result = report.findings.verdict.candidates[standing.name]
    roles = [word for word in standing.qualifiers if word in ("accepted", "recommended")]
    doubts = tuple(word for word in standing.qualifiers if word not in roles)
    return {
        "Candidate": Cell(f"{rank}. {standing.name}"),
        "Verdict": Cell(qualified(standing.verdict, doubts), details(_why(result), *roles)),
        **_figures(report, standing.name),
    }


def _figures(report: Report, name: str) -> dict[str, Cell]:
    config = report.findings.run.config
    result, metric = report.findings.verdict.candidates[name], ranked_metric(config)
    score, operations = report.scores.summary(name, metric, None), result.operations
    latency = operations.performance[0].latency if operations else None
    annual = result.value and (result.value.annual or result.value.from_match.annual)
    return {
        metric: _score(report, name, metric),
        "Weakest category": _weakest(report, name, metric),
        "USD a call": Cell(
            figures.figure("cost_per_call", operations.cost.per_call).removeprefix("USD ") if operations else ABSENT
        ),
        "Latency p95": Cell(duration(latency.p95) if latency else ABSENT),
        "Value a year": Cell(
            figures.estimate("annual_value", annual, currency=currency_of(config.settings)) if annual else ABSENT
        ),
        "Rows": Cell(f"{score.rows if score else 0:,}"),
    }


def _why(result: CandidateVerdict) -> str:
    if result.spared_by:
        return f"dearer than {result.spared_by}"
    outcome, verb = ("fail", "fails") if result.verdict == "NO-GO" else ("open", "undecided:")
    names = list(dict.fromkeys(check_name(check) for check in result.checks if check.outcome == outcome))
    return f"{verb} {listed(names, most=1)}" if names else ""


def _score(report: Report, name: str, metric: str) -> Cell:
    """The range is in the text, so that no form is too narrow to keep it."""
    if (score := report.scores.reading(name, metric, None)) is None:
        return Cell(ABSENT)
    estimate, bounds = figures.estimate(metric, score), figures.interval(metric, score)
    view: View | None = View(candidate=name, metric=metric)
    if isinstance(score, CheckResult):
        bounds, view = decided_range(score), report.scores.view(name, score)
    short = f"{estimate} ({bounds.replace('%', '').replace(' to ', '-')})"
    return Cell(f"{estimate} ({bounds})", short=short, view=view)


def _weakest(report: Report, name: str, metric: str) -> Cell:
    """Among the categories that a floor would apply to."""
    strata = report.findings.run.sample.strata
    sign = 1 if metric_named(metric).higher_is_better else -1
    found = [
        (sign * score.estimate, score)
        for stratum in strata
        if not stratum.exempt and (score := report.scores.summary(name, metric, stratum.category))
        if score.estimate is not None
    ]
    if len(strata) < 2 or not found:
        return Cell(ABSENT)
    _, score = min(found, key=lambda pair: pair[0])
    view = View(candidate=name, metric=metric, category=score.category)
    return Cell(f"{score.category} {figures.estimate(metric, score)}", view=view)
