"""The questions that a manager asks of a verdict, each answered in everyday words."""

from collections.abc import Iterator
from dataclasses import dataclass

from orchestrator.common.wording import money
from orchestrator.decision.findings import Findings
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.results.comparisons import Difference
from orchestrator.records.verdict import CandidateVerdict
from orchestrator.report.next_step import next_step
from orchestrator.report.phrases import day, direction_of
from orchestrator.report.wording.plain_checks import plain_subject, round_money

_NOT_FINAL = frozendict(
    holdout_not_passed="it has yet to pass a last test, on cases that were held back while the prompt was written",
    changed_since_accepted="its model or prompt has changed since it was accepted, so it must pass the last test again",
    gate_not_passed="it has yet to be shown no worse than the accepted model, on the same cases",
    regressed="it scored below the accepted model on the cases that both were given",
    could_be_luck="an earlier try missed the bar or was broken off, so this pass could be luck",
    too_few_marks="people have checked too few of the AI judge's marks to rule out luck",
    judge_unproven="many of its answers are new, and nobody has shown that the AI judge would catch wrong ones",
    marks_outdated="the AI judge scores its new answers lower, and no person has checked them",
    judge_unchecked="it rests on marks from an AI judge that no person has checked",
)
_DOUBTS = frozendict(
    too_few_rows="There were few enough cases that luck could have tipped it.",
    judge_errors="The AI judge's own mistakes could have tipped it.",
    common_text="One very common case was not shared evenly between the two tests.",
    other_variants="Other prompts or models were tried on the same cases, which can flatter the one that passes.",
)


@dataclass(frozen=True)
class KeyPoint:
    """A question and its answer, on a report's first screen.

    `command` has what follows `bedrock-eval`. A form that is short of room keeps the `brief` points.
    """

    label: str
    text: str
    command: tuple[str, ...] = ()
    brief: bool = False


def key_points(findings: Findings) -> Iterator[KeyPoint]:
    step = next_step(findings)
    points = (
        KeyPoint("Which model?", _model(findings)),
        KeyPoint("Is it final?", _finality(findings), brief=True),
        KeyPoint("How sure?", _certainty(findings), brief=not findings.verdict.confirmed),
        KeyPoint("What next?", step.text, step.command, brief=True),
        KeyPoint("What is it worth?", _worth(findings)),
        KeyPoint("What has changed?", _change(findings)),
        KeyPoint("Who accepted it?", _acceptance(findings)),
        KeyPoint("Who set the bar?", _agreement(findings)),
    )
    return (point for point in points if point.text)


def _leader(findings: Findings) -> CandidateVerdict:
    return findings.verdict.candidates[findings.ranking[0]]


def _model(findings: Findings) -> str:
    name = findings.ranking[0]
    return findings.run.config.settings.candidates[name].label if findings.verdict.verdict == "GO" else ""


def _finality(findings: Findings) -> str:
    verdict, leader = findings.verdict, _leader(findings)
    if verdict.verdict is None:
        return ""
    if verdict.verdict == "INCONCLUSIVE":
        return "No. This is neither a yes nor a no."
    if leader.not_final:
        return f"No: {_NOT_FINAL[leader.not_final]}."
    if verdict.verdict == "GO":
        held_back = verdict.slice == "holdout"
        return "Yes. It passed the last test, on held-back cases." if held_back else "Yes. No further test is due."
    if verdict.slice == "holdout":
        return "Yes, for what was tested. A failure on the held-back cases stands for good."
    if findings.run.manifest.reevaluated:
        return "Yes, until a later run shows a clear recovery."
    return "Yes, for what was tested. A better prompt or another model may still pass."


def _certainty(findings: Findings) -> str:
    verdict = findings.verdict
    if verdict.verdict not in ("GO", "NO-GO"):
        return ""
    if verdict.verdict == "GO" and findings.run.manifest.keeps_go:
        return "It passed before, and keeps that pass until it is shown to be worse."
    if verdict.confirmed:
        return "Luck in which cases were drawn is unlikely to explain it."
    deciding = [_leader(findings)] if verdict.accepted or verdict.recommended else verdict.candidates.values()
    kinds = dict.fromkeys(doubt.kind for result in deciding for doubt in result.doubt_facts)
    return " ".join(_DOUBTS[kind] for kind in kinds)


def _worth(findings: Findings) -> str:
    """A candidate that has not passed is worth nothing yet. Its figures are further down."""
    leader = _leader(findings)
    if findings.verdict.verdict != "GO" or (value := leader.value) is None:
        return ""
    annual, currency = value.annual or value.from_match.annual, value.currency
    if annual.estimate is None:
        return ""
    bounded = next((check.as_decided() for check in leader.checks if check.metric == "annual_value"), annual)
    text = (
        f"{'About' if annual.estimate >= 0 else 'A loss of about'} {round_money(abs(annual.estimate), currency)} a year"
    )
    if bounded.lower is not None and bounded.upper is not None:
        text += f" (it could be {round_money(bounded.lower, currency)} to {round_money(bounded.upper, currency)})"
    if value.investment:
        text += f", against an investment of {money(value.investment, currency)}"
    if findings.pilot:
        return f"{text}. In the pilot, the agreed conditions are: {findings.pilot.state}."
    return f"{text}. Only a pilot can show that better answers save this money."


def _change(findings: Findings) -> str:
    if (comparison := findings.comparison) is None:
        return ""
    name = findings.ranking[0]
    if (change := next((change for change in comparison.candidates if change.candidate == name), None)) is None:
        return ""
    edits = {"its prompt": change.prompt_diff, "its model or settings": change.settings}
    edited = " and ".join(what for what, changed in edits.items() if changed)
    opening = f"Since the run of {day(comparison.reference_at)}, {name}"
    opening += f" has had {edited} changed." if edited else " has the same model and prompt."
    whole = next((difference for difference in change.differences if difference.category is None), None)
    return f"{opening} {_movement(whole) if whole else 'The scores cannot be compared case by case.'}"


def _movement(difference: Difference) -> str:
    subject = plain_subject(difference.metric)
    moved = direction_of(difference) or "not clearly better or worse"
    sentence = f"{subject[0].upper()}{subject[1:]} is {moved}"
    if not difference.better and not difference.worse:
        return f"{sentence}."
    up, down = ("fixed", "broken") if metric_named(difference.metric).unit == "rate" else ("better", "worse")
    return f"{sentence} (cases {up}: {len(difference.better):,}, {down}: {len(difference.worse):,})."


def _acceptance(findings: Findings) -> str:
    accepted = findings.run.manifest.accepted
    return f"{accepted.by} accepted {accepted.candidate} on {day(accepted.at)}." if accepted else ""


def _agreement(findings: Findings) -> str:
    if not (signatures := findings.run.manifest.signatures) or findings.verdict.verdict is None:
        return ""
    when = "after seeing scores" if findings.verdict.signed_after_results else "before any result was known"
    return f"{signatures[-1].by} agreed to it on {day(signatures[-1].at)}, {when}."
