"""What a run could not test."""

from orchestrator.decision.findings import Findings
from orchestrator.planning.history_warnings import history_warnings
from orchestrator.report.blocks import Notes, Section, section
from orchestrator.report.run_report import Report
from orchestrator.report.sections.calls_and_cost import operations_notes
from orchestrator.report.sections.money import values_of
from orchestrator.report.wording.model_wording import model_limits
from orchestrator.report.wording.pilot_wording import condition_sentence
from orchestrator.scoring.judge_correction import judge_reviews

JUDGE_LIMIT = "The bounds cover the luck of the draw, not a judge's bias."
MARKS_LIMIT = "A judge's bias is removed only from checks that say they are corrected. Those take the marks as right."


def limits_section(report: Report) -> Section:
    parts = (untested_link, conditions, other_limits, operations_notes)
    return section("limits", "What this run could not test", *(part(report.findings) for part in parts))


def untested_link(findings: Findings) -> Notes:
    return Notes("The untested link", tuple(value.assumption for value in values_of(findings).values())[:1])


def conditions(findings: Findings) -> Notes:
    criterion = findings.run.config.settings.criterion
    signed = criterion.conditions if criterion and findings.verdict.verdict else ()
    return Notes("Signed conditions for the next stage", tuple(map(condition_sentence, signed)))


def other_limits(findings: Findings) -> Notes:
    config = findings.run.config
    truths = ", and takes its truths as right" if config.settings.history.columns.truth else ""
    lines = [f"The sample stands for the history that it was drawn from{truths}."]
    lines += history_warnings(config.settings.history, findings.run.sample)
    lines += model_limits(findings.run.targets)
    if config.judge:
        lines.append(MARKS_LIMIT if judge_reviews(config) else JUDGE_LIMIT)
    if any(source.metered for source in config.sources):
        lines.append(
            "Times were taken from where the calls were made, at this run's load and not at production's peak."
        )
    else:
        lines.append(
            "No harness ran, so tokens, latency, cost and quota were not measured."
            if config.models
            else "The answers were made elsewhere, so their time and cost were not measured."
        )
    if config.settings.value is None and not config.settings.history.free_text:
        lines.append("No value was stated, so the scores are not turned into money.")
    return Notes("Other limits" if config.settings.value or conditions(findings).lines else "", tuple(lines))
