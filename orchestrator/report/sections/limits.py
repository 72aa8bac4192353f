"""What a run could not test."""

from orchestrator.decision.findings import Findings
from orchestrator.report.blocks import Notes

JUDGE_LIMIT = "The bounds cover the luck of the draw, not a judge's bias."


def untested_link(findings: Findings) -> Notes:
    value = findings.run.config.settings.value
    return Notes("The untested link", (value.assumption,) if value else ())


def conditions(findings: Findings) -> Notes:
    criterion = findings.run.config.settings.criterion
    signed = criterion.conditions if criterion and findings.verdict.verdict else ()
    return Notes("Signed conditions for the next stage", signed)


def other_limits(findings: Findings) -> Notes:
    config = findings.run.config
    lines = ["The sample stands for the history that it was drawn from, and takes its truths as right."]
    if config.judge:
        lines.append(JUDGE_LIMIT)
    if "harness" in config.sources:
        lines.append("Times were taken from where the harness ran, at its load and not at production's peak.")
    else:
        lines.append("No harness ran, so tokens, latency, cost and quota were not measured.")
    if config.settings.value is None:
        lines.append("No value was stated, so the scores are not turned into money.")
    return Notes("Other limits" if config.settings.value or conditions(findings).lines else "", tuple(lines))
