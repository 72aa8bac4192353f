"""Accepting a candidate: from then on, runs re-evaluate it."""

from dataclasses import replace
from datetime import UTC, datetime

from orchestrator.common.errors import InputError, suggestion
from orchestrator.decision.deciding import decide
from orchestrator.decision.judge_doubts import JUDGE_DOUBTS
from orchestrator.decision.tries.finality import standing_drop
from orchestrator.records.looks import Look
from orchestrator.records.manifest import Acceptance, Manifest
from orchestrator.records.verdict import CandidateVerdict, Verdict
from orchestrator.signing.signatures import as_typed, signer
from orchestrator.workspace.known_looks import own_looks, unknown_failures
from orchestrator.workspace.reference_rows import runs_of_variant, short_pieces
from orchestrator.workspace.run_folder import RunFolder
from orchestrator.workspace.workspace import Workspace


def accept(
    workspace: Workspace, run: RunFolder, *, by: str, candidate: str | None = None, reason: str | None = None
) -> Acceptance:
    """Pin a candidate, by default the recommended one, and the run that later ones are compared with."""
    manifest = run.manifest
    if not run.finished or manifest.explore:
        raise InputError(f"Run {run.id} has no verdict, so there is nothing to accept.")
    verdict = decide(run.load())
    if (name := candidate or verdict.recommended) is None:
        raise InputError(
            f"Run {run.id} is {verdict.verdict}. To accept a candidate anyway, name it with --candidate, "
            "and say why with --reason."
        )
    if name not in (evaluated := _evaluated(verdict)):
        raise InputError(f'Run {run.id} did not evaluate "{name}". {suggestion(name, evaluated)}')
    stated = as_typed(reason or "") or None
    if not stated and (lack := lack_of_final_go(workspace, run, name, verdict.candidates[name])):
        raise InputError(
            f"{lack} To accept {name} without a final GO, say why with --reason. Every later report will show it."
        )
    if not stated and any(check.presumed for check in verdict.candidates[name].checks):
        raise InputError(
            f"{name} only kept its GO in run {run.id}, which does not show that it meets every bar. It stays accepted. "
            "To compare later runs with this one all the same, say why with --reason."
        )
    # A re-evaluation is final only because of the acceptance before it, so that one's reason goes with it.
    inherited = manifest.accepted.reason if manifest.accepted and manifest.reevaluated == name else None
    acceptance = Acceptance(
        by=signer(by),
        at=datetime.now(UTC),
        sandbox=manifest.sandbox,
        candidate=name,
        run=run.id,
        reference=_reference(workspace, run, name, may_be_short=bool(stated)).id,
        variant=manifest.variants[name],
        reason=stated or inherited,
        trusts_judge=_trusts_judge(workspace, run, name, verdict.candidates[name]),
    )
    workspace.add_acceptance(acceptance := replace(acceptance, hash=acceptance.own_hash))
    return acceptance


def _trusts_judge(workspace: Workspace, run: RunFolder, name: str, found: CandidateVerdict) -> bool:
    """A reason that had to answer for anything else says nothing of the judge."""
    unchecked = found.not_final in JUDGE_DOUBTS or (run.manifest.judge_trusted_for == name and found.final)
    return unchecked and not lack_of_final_go(workspace, run, name, replace(found, final=True, not_final=None))


def lack_of_final_go(workspace: Workspace, run: RunFolder, name: str, found: CandidateVerdict) -> str | None:
    """What keeps a candidate from having a final GO today."""
    manifest, signature = run.manifest, workspace.signature()
    if found.verdict is None:
        return f"Run {run.id} gave no verdict."
    if found.verdict != "GO":
        return f"{name} is {found.verdict} in run {run.id}."
    if failures := [look for look in unknown_failures(workspace, run) if look.failed(manifest.variants[name])]:
        return f"The model and prompt of {name} are NO-GO in run {failures[-1].run}."
    if later := _no_go_since(workspace, manifest, name):
        return f"The model and prompt of {name} have been NO-GO since, in run {later.run}."
    if drop := standing_drop(manifest, own_looks(workspace), name):
        return f"{name} scored below the accepted run in run {drop.run}, which the hold-out cannot clear."
    if found.not_final == "gate_not_passed":
        return f"In run {run.id}, {name} had yet to pass the regression checks on the working sample."
    if found.not_final == "could_be_luck":
        return f"After the earlier tries, the GO of {name} in run {run.id} could be luck."
    if found.not_final == "too_few_marks":
        return f"The GO of {name} in run {run.id} rests on too few marks for the judge's corrected bound to clear."
    if found.not_final == "judge_unchecked":
        return f"The GO of {name} in run {run.id} rests on a judge that nobody has checked: see `review export`."
    if found.not_final in JUDGE_DOUBTS:
        return f"The GO of {name} in run {run.id} rests on new answers that nobody has marked: see `review export`."
    if not found.final:
        return f"{name} has not passed the hold-out in run {run.id}. `bedrock-eval run --holdout` is the run to accept."
    if signature and signature.terms != manifest.signatures[-1].terms:
        return f"Other terms have been signed since run {run.id}. `bedrock-eval run --if-changed` applies them."
    return None


def _no_go_since(workspace: Workspace, manifest: Manifest, name: str) -> Look | None:
    """On the working sample, with no GO after it. Accepting the earlier run would let that NO-GO lapse."""
    variant, last = manifest.variants[name], None
    for look in own_looks(workspace):
        if (look.slice, look.sandbox) == ("working", manifest.sandbox) and (look.number, look.at) > manifest.order:
            verdicts = {look.verdict_of(other) for other, tried in look.variants.items() if tried == variant}
            last = look if "NO-GO" in verdicts else None if "GO" in verdicts else last
    return last


def _evaluated(verdict: Verdict) -> list[str]:
    return [name for name, found in verdict.candidates.items() if found.verdict not in ("NOT-EVALUATED", "NOT-NEEDED")]


def _reference(workspace: Workspace, run: RunFolder, candidate: str, *, may_be_short: bool) -> RunFolder:
    """Re-evaluation never uses the hold-out, so it is the same variant's run on all of the working sample.

    It is the one nearest before, or else after, so that a drift since the accepted verdict stays a drop.
    """
    manifest, config = run.manifest, run.config()
    if manifest.slice == "working" and (may_be_short or not short_pieces(run, config, candidate)):
        return run
    rows, variant = manifest.signatures[-1].terms["rows"]["working"]["hash"], manifest.variants[candidate]
    found = runs_of_variant(workspace, candidate, variant=variant, rows=rows, sandbox=manifest.sandbox)
    whole = [other for other in found if not short_pieces(other, config, candidate)]
    if usable := whole or (found if may_be_short else []):
        return next((other for other in reversed(usable) if other.manifest.order < manifest.order), usable[0])
    lack = "stopped too early for the regression gate" if found else "has not run with this prompt"
    raise InputError(
        f"Later runs are compared on the working sample, where {candidate} {lack}. Do `bedrock-eval run "
        f"{'--if-changed --all-rows ' if found else ''}--candidate {candidate}`, then accept {run.id} again."
    )
