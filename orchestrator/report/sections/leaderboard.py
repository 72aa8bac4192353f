"""A crowded field in one table, best first."""

from orchestrator.common.wording import listed
from orchestrator.decision.check_wording import check_name, currency_of
from orchestrator.decision.ranking import is_crowded, ranked_metric
from orchestrator.metrics import figures
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.readings import Reading
from orchestrator.records.verdict import CandidateVerdict
from orchestrator.report.blocks import Cell, Section, Table, View, cells, details, section
from orchestrator.report.phrases import ABSENT
from orchestrator.report.run_report import Report
from orchestrator.report.sections.calls_and_cost import duration
from orchestrator.report.sections.cost_chart import quality_against_cost
from orchestrator.report.sections.headline import Standing, qualified
from orchestrator.report.wording.price_wording import list_price_note


def leaderboard_section(report: Report) -> Section:
    if not is_crowded(report.findings.verdict):
        return section("leaderboard", "Leaderboard")
    return section("leaderboard", "Leaderboard", leaderboard(report), quality_against_cost(report.scores))


def reasons_section(report: Report) -> Section:
    """What the headline would have said of those that it leaves to the leaderboard."""
    others = [standing for standing in _ranked_standings(report) if standing not in report.leading_standings]
    rows = tuple(
        (Cell(s.name, (s.model,)), *cells(qualified(s.verdict, s.qualifiers), " ".join((s.reason, *s.caveats))))
        for s in others
    )
    table = Table(title="", columns=("Candidate", "Verdict", "Why"), rows=rows, kind="text")
    return section("reasons", "The other candidates' verdicts", table)


def leaderboard(report: Report) -> Table:
    """A column that is empty for every candidate is left out."""
    config = report.findings.run.config
    lines = [_line(report, rank, standing) for rank, standing in enumerate(_ranked_standings(report), 1)]
    columns = tuple(column for column in lines[0] if any(line[column].text != ABSENT for line in lines))
    uneven = len({line["Rows"].text for line in lines} - {"0"}) > 1
    return Table(
        title="",
        columns=columns,
        rows=tuple(tuple(line[column] for column in columns) for line in lines),
        note=" ".join(
            details(
                "Any accepted or recommended candidate is first, then the rest by verdict and score, with 95% bounds.",
                "They were measured on different numbers of rows, so compare the bounds." if uneven else None,
                list_price_note(config) if "USD a call" in columns else None,
            )
        ),
    )


def _ranked_standings(report: Report) -> list[Standing]:
    return sorted(report.headline.standings, key=lambda standing: report.findings.ranking.index(standing.name))


def _line(report: Report, rank: int, standing: Standing) -> dict[str, Cell]:
    config, name = report.findings.run.config, standing.name
    result, metric = report.findings.verdict.candidates[name], ranked_metric(config)
    score, operations = report.scores.summary(name, metric, None), result.operations
    latency = operations.performance[0].latency if operations else None
    annual = result.value and (result.value.annual or result.value.from_match.annual)
    return {
        "Candidate": Cell(f"{rank}. {name}"),
        "Verdict": Cell(standing.verdict, details(_deciding_checks(result), ", ".join(standing.qualifiers))),
        metric: _score(name, metric, score),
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


def _deciding_checks(result: CandidateVerdict) -> str:
    outcome, verb = ("fail", "fails") if result.verdict == "NO-GO" else ("open", "open:")
    names = list(dict.fromkeys(check_name(check) for check in result.checks if check.outcome == outcome))
    return f"{verb} {listed(names, most=1)}" if names else ""


def _score(name: str, metric: str, score: Reading | None) -> Cell:
    """The bounds are in the text, so that no form is too narrow to keep them."""
    if score is None:
        return Cell(ABSENT)
    estimate, bounds = figures.estimate(metric, score), figures.interval(metric, score)
    return Cell(f"{estimate} ({bounds})" if bounds else estimate, view=View(candidate=name, metric=metric))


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
