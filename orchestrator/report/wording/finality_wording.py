"""The words for what earlier and later runs do to a verdict."""

from collections.abc import Iterator

from orchestrator.common.text import counted
from orchestrator.common.wording import listed
from orchestrator.decision.findings import Findings
from orchestrator.records.verdict import CandidateVerdict, EarlierTry, NotFinal, Verdict

TRIES_NAMED = 4
_MARK_AGAIN = "Have people mark the sheet that `bedrock-eval review export` writes."


def upheld_sentence(upheld: EarlierTry) -> str:
    if upheld.slice == "holdout":
        return f"This model and prompt failed the hold-out in run {upheld.run}, and that stands."
    return f"This model and prompt were NO-GO in run {upheld.run}, which stands until it is `max_age_days` old."


def not_final_sentence(why: NotFinal) -> str:
    last_test = "the last test, on the cases that were held back: `bedrock-eval run --holdout`"
    match why:
        case "holdout_not_passed":
            return f"It has yet to pass {last_test}."
        case "changed_since_accepted":
            return f"Its model or prompt has changed since it was accepted, so it must again pass {last_test}."
        case "judge_unchecked":
            return (
                "It rests on a judge that nobody has checked. Have people mark the sheet that `bedrock-eval review "
                "export` writes. `review import` then corrects the judge's score by their marks."
            )
        case "judge_unproven":
            return (
                "Enough of its answers are new to hide a missed bar, and no marks show that the judge would catch "
                f"wrong ones. {_MARK_AGAIN} To trust the judge without that, `accept` this run with a reason."
            )
        case "marks_outdated":
            return f"The judge scores its new answers lower, so the last marks no longer speak for it. {_MARK_AGAIN}"
        case "gate_not_passed":
            return (
                "It has yet to pass the regression checks against the accepted run, which is on the working sample. "
                "Get a GO there with `bedrock-eval run`. Then `run --holdout --if-changed` reuses these answers."
            )
        case "regressed":
            return "On the working sample it scored below the accepted run, and the hold-out cannot clear that."
        case "too_few_marks":
            return (
                "The judge's corrected score meets the criterion, but its bound does not. "
                "It needs better answers, or a criterion that is signed with more `review_rows`."
            )
        case "could_be_luck":
            return (
                "An earlier try missed the criterion or was broken off, and this one could be luck. "
                "It needs a clear gain, or enough rows for its bounds to meet the criterion."
            )


def finality_flags(findings: Findings) -> Iterator[tuple[str, str]]:
    """Each a label and its text."""
    verdict, manifest = findings.verdict, findings.run.manifest
    if left_out := list(findings.run.config.left_out):
        yield "SOME CANDIDATES", f"Left out of this run: {listed(left_out)}. It says nothing of them."
    for name, why in findings.run.shortfalls.items():
        yield "NOT ALL ROWS", f"{name} could not be measured in full, which changes no verdict. {why}"
    if failed := list(_holdout_failures(findings)):
        yield "FAILED THE HOLD-OUT", f"{listed(failed)}."
    if earlier := [f"{name}: {_tries(found)}" for name, found in verdict.candidates.items() if found.earlier]:
        yield "TRIED BEFORE", f"{'; '.join(earlier)}."
    if (accepted := manifest.accepted) and accepted.reason:
        yield "ACCEPTED WITH A REASON", f"{accepted.by}, on accepting {accepted.candidate}: {accepted.reason}"
    if findings.stored and (changes := list(_changes(findings.stored, verdict))):
        yield "DECIDED DIFFERENTLY THEN", f"Under version {manifest.version}, {'; '.join(changes)}."


def _holdout_failures(findings: Findings) -> Iterator[str]:
    for name, found in findings.verdict.candidates.items():
        variant = findings.run.manifest.variants[name]
        runs = [
            *(each.run for each in found.earlier if (each.slice, each.verdict) == ("holdout", "NO-GO")),
            *(look.run for look in findings.later_failures if look.slice == "holdout" and look.failed(variant)),
        ]
        if runs:
            yield f"{name} failed the hold-out in run {runs[0]}"


def _tries(found: CandidateVerdict) -> str:
    named = [
        f"{each.verdict or 'no verdict'} in run {each.run}{' (hold-out)' if each.slice == 'holdout' else ''}"
        for each in found.earlier[-TRIES_NAMED:]
    ]
    if before := found.earlier[:-TRIES_NAMED]:
        failed = sum(each.verdict == "NO-GO" for each in before)
        named.insert(0, f"{counted(len(before), 'older try', 'older tries')} ({failed} NO-GO)")
    return ", ".join(named)


def _changes(stored: Verdict, today: Verdict) -> Iterator[str]:
    for name, found in today.candidates.items():
        then = stored.candidates[name].verdict
        if then != found.verdict:
            yield f"{name} was {then}, and by today's rules is {found.verdict}"
        elif found.not_final and (stored.format == 1 or stored.candidates[name].final):
            yield f"{name} was GO, with exit code 0, and by today's rules is a GO that is not final"
        elif stored.candidates[name].confirmed and not found.confirmed:
            yield f"{name} was a confirmed {then}, and by today's rules is not confirmed"
