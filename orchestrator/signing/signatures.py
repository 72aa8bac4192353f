"""Signing the criterion before a run, checking it at each one, and accepting a candidate afterwards."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from orchestrator.common.errors import InputError, suggestion
from orchestrator.config.config import Config
from orchestrator.planning.adequacy import require_adequate
from orchestrator.planning.gate_power import require_passable_margins
from orchestrator.records.manifest import Acceptance, Signature
from orchestrator.records.rows import Draw
from orchestrator.signing.signed_rows import current_draw
from orchestrator.workspace.run_folder import RunFolder
from orchestrator.workspace.signed_terms import changes, rows_terms, settings_terms
from orchestrator.workspace.workspace import Workspace


def sign(workspace: Workspace, *, by: str) -> Signature:
    """Record the agreement, and with it freeze the sample. Earlier signatures stay on file."""
    config, name = workspace.config, _name(by)
    if config.settings.criterion is None:
        raise InputError(f"{config.document.name} has no `criterion` to sign.")
    draw = current_draw(workspace)
    require_adequate(config, draw.working)
    require_passable_margins(config, draw.working)
    require_honest_share(config, draw)
    signature = Signature(by=name, at=datetime.now(UTC), hash="", terms=_terms(config, draw))
    workspace.add_signature(signature := replace(signature, hash=signature.own_hash))
    return signature


def signed_draw(workspace: Workspace) -> Draw:
    """The signed rows, if everything else that was signed still stands."""
    if (signature := workspace.signature()) is None:
        raise InputError(
            "The criterion is not signed. Agree on it first with `bedrock-eval sign --by NAME`, "
            "or use `run --explore` for scores without a verdict."
        )
    if signature.hash != signature.own_hash:
        raise InputError(f"{workspace.signature_path} was edited after it was signed. Restore it, or sign again.")
    draw = current_draw(workspace)
    if changed := changes(signature.terms, _terms(workspace.config, draw)):
        lines = "".join(f"\n  {line}" for line in changed.values())
        raise InputError(
            f"This has changed since {signature.by} signed on {signature.at:%Y-%m-%d}:{lines}\n"
            "Undo it, or sign again; reports will say if that was after results were seen."
        )
    return draw


def require_honest_share(config: Config, draw: Draw) -> None:
    value = config.settings.value
    rows = (*draw.working.rows, *draw.holdout.rows)
    if value and value.share_of_calls not in (None, 1) and not all(row.truth for row in rows):
        raise InputError(
            f"{config.document.point_at('value', 'share_of_calls')} would count the other calls twice: the sample "
            "already has rows whose truth is empty. Remove it, or set `history.blank_truth: unlabelled`."
        )


def accept(workspace: Workspace, run: RunFolder, *, by: str, candidate: str | None = None) -> Acceptance:
    """Pin a candidate, by default the recommended one, and the run that later ones are compared with."""
    if (verdict := run.verdict()) is None or run.manifest.explore:
        raise InputError(f"Run {run.id} has no verdict, so there is nothing to accept.")
    if (name := candidate or verdict.recommended) is None:
        raise InputError(f"Run {run.id} is {verdict.verdict}. To accept a candidate anyway, name it with --candidate.")
    evaluated = [name for name, found in verdict.candidates.items() if found.verdict != "NOT-EVALUATED"]
    if name not in evaluated:
        raise InputError(f'Run {run.id} did not evaluate "{name}". {suggestion(name, evaluated)}')
    acceptance = Acceptance(
        by=_name(by),
        at=datetime.now(UTC),
        sandbox=run.manifest.sandbox,
        candidate=name,
        run=run.id,
        reference=_on_working_sample(workspace, run, name).id,
    )
    workspace.add_acceptance(acceptance := replace(acceptance, hash=acceptance.own_hash))
    return acceptance


def _on_working_sample(workspace: Workspace, run: RunFolder, candidate: str) -> RunFolder:
    """Re-evaluation never uses the hold-out, so its reference is the same variant's run on the working sample."""
    if run.manifest.slice == "working":
        return run
    wanted = ("working", run.manifest.sandbox, run.manifest.variants[candidate])
    for other in reversed(workspace.runs()):
        same = (other.manifest.slice, other.manifest.sandbox, other.manifest.variants.get(candidate)) == wanted
        if same and other.finished and candidate not in other.failures():
            return other
    raise InputError(
        f"Later runs are compared on the working sample, where {candidate} has not run with this prompt. "
        f"Do `bedrock-eval run`, then accept {run.id} again."
    )


def _terms(config: Config, draw: Draw) -> dict[str, Any]:
    return {**settings_terms(config), "rows": rows_terms(draw)}


def _name(by: str) -> str:
    if not by.strip():
        raise InputError("--by needs the name of whoever is agreeing to this.")
    # In an ASCII locale, other letters of an argument arrive as escaped bytes.
    return " ".join(by.encode(errors="surrogateescape").decode(errors="replace").split())
