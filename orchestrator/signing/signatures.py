"""Signing the criterion before a run, and checking it at each one."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from orchestrator.common.errors import InputError
from orchestrator.config.config import Config
from orchestrator.planning.adequacy import require_adequate
from orchestrator.records.manifest import Signature
from orchestrator.records.rows import Draw
from orchestrator.signing.signed_rows import current_draw
from orchestrator.workspace.signed_terms import changes, rows_terms, settings_terms
from orchestrator.workspace.workspace import Workspace
lazy from orchestrator.planning.gate_power import require_passable_margins


def sign(workspace: Workspace, *, by: str) -> Signature:
    """Record the agreement, and with it freeze the sample. Earlier signatures stay on file."""
    config, name = workspace.config, signer(by)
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


def _terms(config: Config, draw: Draw) -> dict[str, Any]:
    return {**settings_terms(config), "rows": rows_terms(draw)}


def signer(by: str) -> str:
    if not by.strip():
        raise InputError("--by needs the name of whoever is agreeing to this.")
    return as_typed(by)


def as_typed(argument: str) -> str:
    """On one line. In an ASCII locale, other letters of an argument arrive as escaped bytes."""
    return " ".join(argument.encode(errors="surrogateescape").decode(errors="replace").split())
