"""What a reader must see first: the verdict, how far to trust it, and who agreed to what."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from orchestrator.common.text import counted
from orchestrator.common.wording import listed
from orchestrator.decision.checks import decision_of, sign_of
from orchestrator.decision.findings import Findings
from orchestrator.records.verdict import CandidateVerdict, CheckResult, Outcome, Verdict
from orchestrator.report.history_lines import moved_shares
from orchestrator.report.phrases import day, moment
from orchestrator.report.sections.reach import NEARLY_WHOLE, ceilings_sentence, floored_percent, left_out
from orchestrator.report.wording.finality_wording import finality_flags

NOTICEABLE_DRIFT = 0.02
"""The change in a category's share of traffic that earns a warning, and not just a line of provenance."""


@dataclass(frozen=True)
class Flag:
    """A fact about the run that changes how its verdict should be read."""

    label: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Standing:
    """One candidate's result. `caveats` has its doubts, the other rule's reading and the rows that it needs."""

    name: str
    model: str
    verdict: str
    qualifiers: tuple[str, ...]
    reason: str
    caveats: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Headline:
    name: str
    about: str
    sandbox: bool
    verdict: str
    qualifiers: tuple[str, ...]
    sentence: str
    recommendation: str
    trust: str
    flags: tuple[Flag, ...]
    standings: tuple[Standing, ...]
    signatures: tuple[str, ...]

    @property
    def summary(self) -> str:
        """Such as "GO (not confirmed, not final)"."""
        return qualified(self.verdict, self.qualifiers)


def qualified(verdict: str, qualifiers: tuple[str, ...]) -> str:
    return f"{verdict} ({', '.join(qualifiers)})" if qualifiers else verdict


def headline_of(findings: Findings, *, texts: bool) -> Headline:
    run, verdict = findings.run, findings.verdict
    side = "hold-out" if verdict.slice == "holdout" else "working sample"
    qualifiers = _confirmation(verdict)
    if verdict.verdict == "GO" and not verdict.final:
        qualifiers = ("confirmed on these rows" if verdict.confirmed else "not confirmed", "not final")
    choice = sum(candidate.verdict == "GO" for candidate in verdict.candidates.values()) > 1
    return Headline(
        name=run.manifest.name,
        about=f"Run {verdict.run}, {moment(run.manifest.at)}, {counted(len(run.sample.rows), 'row')} of the {side}, "
        f"which covers {floored_percent(run.sample.census.coverage)} of the history",
        sandbox=verdict.sandbox,
        verdict=verdict.verdict or "NO VERDICT",
        qualifiers=qualifiers,
        sentence=_sentence(verdict),
        recommendation=f"Recommended: {verdict.recommendation}" if choice and not verdict.accepted else "",
        trust=_trust(verdict),
        flags=tuple(_flags(findings)),
        standings=tuple(_standing(findings, name, texts=texts) for name in verdict.candidates),
        signatures=tuple(_signatures(findings)),
    )


def _confirmation(result: Verdict | CandidateVerdict) -> tuple[str, ...]:
    if result.verdict not in ("GO", "NO-GO"):
        return ()
    return ("confirmed" if result.confirmed else "not confirmed",)


def _sentence(verdict: Verdict) -> str:
    if verdict.verdict is None:
        return "These are scores only, not held against a criterion."
    results = {name: candidate.verdict for name, candidate in verdict.candidates.items()}
    if verdict.accepted or len(results) == 1:
        name = verdict.accepted or next(iter(results))
        subject = f"The accepted candidate, {name}," if verdict.accepted else f"The candidate, {name},"
        return {
            "GO": f"{subject} meets the signed criterion.",
            "NO-GO": f"{subject} does not meet the signed criterion.",
            "INCONCLUSIVE": f"{subject} is neither shown to meet the signed criterion nor shown to miss it.",
        }.get(results[name] or "", f"{subject} could not be evaluated.")
    if passing := [name for name, result in results.items() if result == "GO"]:
        if len(passing) == 1:
            return f"One candidate meets the signed criterion: {passing[0]}."
        return f"{len(passing)} candidates meet the signed criterion: {listed(passing)}."
    if verdict.verdict == "NO-GO":
        return "No candidate meets the signed criterion."
    if set(results.values()) == {"NOT-EVALUATED"}:
        return "No candidate could be evaluated."
    undecided = listed([name for name, result in results.items() if result != "NO-GO"])
    return f"No candidate is shown to meet the signed criterion, but {undecided} cannot be ruled out."


def _trust(verdict: Verdict) -> str:
    if verdict.verdict is None:
        return ""
    if verdict.verdict == "INCONCLUSIVE":
        return f"The signed rule is '{verdict.rule}'. This is not a no: the evidence falls short either way."
    if verdict.confirmed:
        return f"Confirmed: the luck of the draw is unlikely to explain it. The signed rule is '{verdict.rule}'."
    return f"Not confirmed: this is what the signed rule, '{verdict.rule}', gives, but there are doubts below."


def _flags(findings: Findings) -> Iterator[Flag]:
    manifest, verdict = findings.run.manifest, findings.verdict
    if verdict.sandbox:
        yield Flag("SANDBOX", "Local stand-ins answered, not Bedrock. These figures say nothing of any real model.")
    if verdict.verdict is None:
        yield Flag("EXPLORATORY", "No verdict was asked for, so this run supports no decision.")
    tried = f"{counted(verdict.variants_tried, 'variant')} of model and prompt tried on these rows"
    yield from (Flag(label, text) for label, text in finality_flags(findings))
    if verdict.first_look is False:
        earlier = counted(sum(look.slice == "holdout" for look in manifest.looks), "earlier run")
        yield Flag("HOLD-OUT REUSED", f"This is not the first look at the hold-out: {earlier} saw it; {tried}.")
    elif verdict.variants_tried > len(set(manifest.variants.values())):
        yield Flag("ROWS REUSED", f"{tried}, counting earlier runs.")
    if verdict.verdict and verdict.signed_after_results:
        again = " again" if len(manifest.signatures) > 1 else ""
        yield Flag("SIGNED AFTER RESULTS", f"The criterion was signed{again} when scores already existed.")
    elif verdict.verdict and len(manifest.signatures) > 1:
        yield Flag("SIGNED AGAIN", f"The criterion has been signed {len(manifest.signatures)} times.")
    if (census := findings.run.sample.census).coverage < NEARLY_WHOLE:
        yield Flag("PART OF THE HISTORY", left_out(census))
    if ceilings := {name: share for name, share in verdict.list_ceilings.items() if share < 1}:
        yield Flag("LABELS NOT LISTED", ceilings_sentence(ceilings))
    if reused := _reused(findings):
        yield Flag("EVIDENCE REUSED", f"Not measured afresh: {reused}.")
    if drifted := _drifted(findings):
        yield Flag("TRAFFIC HAS MOVED", f"Scores are weighted by the shares at the draw. Since then: {drifted}.")


def _reused(findings: Findings) -> str:
    manifest = findings.run.manifest
    by_origin: dict[str, dict[str, list[str]]] = {}
    for piece in manifest.pieces:
        if piece.run != manifest.run:
            origin = by_origin.setdefault(f"run {piece.run} of {day(piece.at)}", {})
            origin.setdefault(piece.candidate, []).append(findings.run.source_label(piece.source))
    return "; ".join(
        ", ".join(f"{name} ({', '.join(sources)})" for name, sources in pieces.items()) + f" from {origin}"
        for origin, pieces in by_origin.items()
    )


def _drifted(findings: Findings) -> str:
    run = findings.run
    return listed(moved_shares(run.sample, run.manifest.traffic_now, least=NOTICEABLE_DRIFT), most=3)


def _standing(findings: Findings, name: str, *, texts: bool) -> Standing:
    verdict = findings.verdict
    result = verdict.candidates[name]
    role = ("accepted",) if name == verdict.accepted else ("recommended",) if name == verdict.recommended else ()
    finality = ("not final",) if result.not_final else ()
    reason = result.reason
    if result.verdict == "NOT-EVALUATED" and not texts:
        # AWS's messages can quote the request that it refused.
        error = re.search(r"\b[A-Z][A-Za-z]+Exception\b", reason)
        reason = f"AWS would not run it{f' ({error[0]})' if error else ''}. The full scorecard has its message."
    return Standing(
        name=name,
        model=findings.run.config.settings.candidates[name].label,
        verdict=result.verdict or "NO VERDICT",
        qualifiers=_confirmation(result) + finality + role,
        reason=reason,
        caveats=(*result.doubts, *_other_reading(verdict, result), *_more_rows(result)),
    )


def _other_reading(verdict: Verdict, result: CandidateVerdict) -> Iterator[str]:
    if not result.checks or result.upheld:
        return
    if verdict.rule == "estimate":
        if not result.confirmed and result.verdict != "INCONCLUSIVE":
            yield f"On the confidence bounds: {decision_of([check.confidence_outcome for check in result.checks])}."
    else:
        yield f"On the estimates alone: {decision_of([_on_estimate(check) for check in result.checks])}."


def _on_estimate(check: CheckResult) -> Outcome:
    if check.outcome != "open" or check.regression or check.estimate is None or check.best_case is None:
        return check.outcome
    sign = sign_of(check)
    if sign * check.best_case < sign * check.threshold:
        return "fail"
    return "pass" if sign * check.estimate >= sign * check.threshold and not check.note else "open"


def _more_rows(result: CandidateVerdict) -> Iterator[str]:
    if result.more_rows:
        yield (
            f"It is about {counted(sum(result.more_rows.values()), 'row')} short of settled. A redraw is a further try "
            "and is held to a stricter test, so make one, with `allocation: waves` and the cap that `plan` gives."
        )


def _signatures(findings: Findings) -> Iterator[str]:
    manifest = findings.run.manifest
    for number, signature in enumerate(manifest.signatures, 1):
        verb = "Signed" if number == 1 else "Signed again"
        superseded = ", superseded" if number < len(manifest.signatures) else ""
        yield f"{verb} by {signature.by}, {moment(signature.at)} (criterion {signature.hash[:12]}{superseded})."
    if not manifest.signatures:
        yield "No criterion was signed for this run."
    if accepted := manifest.accepted:
        yield f"{accepted.candidate} was accepted by {accepted.by}, {moment(accepted.at)}, on run {accepted.run}."
    if findings.verdict.first_look:
        yield "This is the first look at the hold-out."
