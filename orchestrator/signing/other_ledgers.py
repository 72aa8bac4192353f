"""Evaluations in one folder respect each other's hold-outs, whatever their names."""

from dataclasses import replace

from orchestrator.common import files
from orchestrator.common.errors import InputError
from orchestrator.common.text import counted
from orchestrator.dataset.sampling.ledger_marks import Shown, exact_mark, text_mark
from orchestrator.records.rows import Draw, Ledger
from orchestrator.workspace.workspace import Workspace


def other_ledgers(workspace: Workspace) -> dict[str, Ledger]:
    """By the name of each other evaluation's folder."""
    paths = sorted(workspace.signature_folder.parent.glob("*/ledger.json"))
    return {path.parent.name: files.load(path, Ledger) for path in paths if path.parent != workspace.signature_folder}


def require_unseen_holdout(workspace: Workspace, draw: Draw) -> None:
    """A draw made by an earlier version, or in another clone, may have taken held-out rows, or shown them."""
    own, held = set(map(text_mark, draw.working.rows)), set(map(text_mark, draw.holdout.rows))
    ledgers = other_ledgers(workspace) | {workspace.signature_folder.name: replace(workspace.ledger(), working=())}
    for name, ledger in ledgers.items():
        worked, shown = set(ledger.working) - own, Shown((*ledger.shown, *ledger.shown_since), held)
        rows = draw.holdout.rows
        if seen := sum(row in shown or not worked.isdisjoint((text_mark(row), exact_mark(row))) for row in rows):
            raise InputError(
                f'The hold-out has {counted(seen, "row")} worked on by the evaluation "{name}" in this folder, so it '
                "is no fair test. `bedrock-eval sample --redraw` draws one without them; then sign again."
            )
