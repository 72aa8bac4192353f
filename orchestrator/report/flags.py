"""The facts about a run that change how its verdict should be read."""

from collections.abc import Iterator
from dataclasses import dataclass

from orchestrator.common.text import counted
from orchestrator.common.wording import listed
from orchestrator.decision.findings import Findings
from orchestrator.report.history_lines import moved_shares
from orchestrator.report.phrases import day
from orchestrator.report.sections.reach import NEARLY_WHOLE, ceilings_sentence, floored_percent, left_out
from orchestrator.report.wording.finality_wording import finality_flags

NOTICEABLE_DRIFT = 0.02
"""The change in a category's share of traffic that earns a warning, and not just a line of provenance."""


@dataclass(frozen=True)
class Flag:
    label: str
    text: str


def flags_of(findings: Findings) -> Iterator[Flag]:
    manifest, verdict = findings.run.manifest, findings.verdict
    if verdict.sandbox:
        yield Flag("SANDBOX", "Local stand-ins answered, not Bedrock. These figures say nothing of any real model.")
    if verdict.verdict is None:
        yield Flag("EXPLORATORY", "No verdict was asked for, so this run supports no decision.")
    tried = f"{counted(verdict.variants_tried, 'variant')} of model and prompt tried on these cases"
    yield from (Flag(label, text) for label, text in finality_flags(findings))
    if verdict.first_look is False:
        earlier = counted(sum(look.slice == "holdout" for look in manifest.looks), "earlier run")
        yield Flag("HOLD-OUT REUSED", f"The held-back cases are no longer unseen: {earlier} used them; {tried}.")
    elif verdict.variants_tried > len(set(manifest.variants.values())):
        yield Flag("ROWS REUSED", f"{tried}, counting earlier runs.")
    if verdict.verdict and verdict.signed_after_results:
        again = " again" if len(manifest.signatures) > 1 else ""
        yield Flag("SIGNED AFTER RESULTS", f"The bar was agreed{again} when scores already existed.")
    elif verdict.verdict and len(manifest.signatures) > 1:
        yield Flag("SIGNED AGAIN", f"The bar has been agreed {len(manifest.signatures)} times.")
    if (census := findings.run.sample.census).coverage < NEARLY_WHOLE:
        covered = f"The verdict covers {floored_percent(census.coverage)} of the history."
        yield Flag("PART OF THE HISTORY", f"{covered} {left_out(census)}")
    if ceilings := {name: share for name, share in verdict.list_ceilings.items() if share < 1}:
        yield Flag("LABELS NOT LISTED", ceilings_sentence(ceilings))
    if reused := _reused(findings):
        yield Flag("EVIDENCE REUSED", f"Not measured afresh: {reused}.")
    if drifted := listed(moved_shares(findings.run.sample, manifest.traffic_now, least=NOTICEABLE_DRIFT), most=3):
        yield Flag("TRAFFIC HAS MOVED", f"Scores are weighted by the shares at the draw. Since then: {drifted}.")


def _reused(findings: Findings) -> str:
    manifest = findings.run.manifest
    measured = {(found.candidate, found.source) for found in findings.run.evidence if findings.run.asked(found).rows}
    by_origin: dict[str, dict[str, list[str]]] = {}
    for piece in manifest.pieces:
        if piece.run != manifest.run and (piece.candidate, piece.source) in measured:
            origin = by_origin.setdefault(f"run {piece.run} of {day(piece.at)}", {})
            origin.setdefault(piece.candidate, []).append(findings.run.source_label(piece.source))
    return "; ".join(
        ", ".join(f"{name} ({', '.join(sources)})" for name, sources in pieces.items()) + f" from {origin}"
        for origin, pieces in by_origin.items()
    )
