"""Past cases that prompts have shown as examples. Whoever wrote the prompt may have read them, truths and all."""

from collections.abc import Iterable
from dataclasses import replace

from orchestrator.dataset.sampling.ledger_marks import shown_marks
from orchestrator.records.rows import Draw, Row
from orchestrator.workspace.workspace import Workspace
lazy from orchestrator.dataset.prompts.nearest import nearest_cases


def record_shown(workspace: Workspace, draw: Draw, rows: Iterable[Row]) -> None:
    """Before the prompts of `rows` are written out or sent, so that no later draw holds out their examples."""
    most = max((c.prompt.examples.nearest for c in workspace.config.candidates if c.prompt.examples), default=0)
    if not (most and draw.pool):
        return
    nearest, ledger = nearest_cases(draw.pool), workspace.ledger()
    marks = {mark for row in rows for case in nearest.nearest(row, most) for mark in shown_marks(case)}
    if new := marks.difference(ledger.shown, ledger.shown_since):
        workspace.save_ledger(replace(ledger, shown_since=tuple(sorted(new.union(ledger.shown_since)))))
