"""A marked review sheet, added to the run that it came from."""

from pathlib import Path

from orchestrator.common.errors import InputError
from orchestrator.report.results.result import Result
from orchestrator.runs.conclusion import conclude
from orchestrator.sources.review_sheets import read_sheet, review_for, save_review, with_marks
from orchestrator.workspace.workspace import Workspace


def import_sheet(workspace: Workspace, sheet: Path, *, encoding: str) -> Result:
    """The run that it was exported from, decided again. Later runs that carried its key on are decided again too."""
    lines = read_sheet(sheet, encoding=encoding)
    items = {line.item for line in lines}
    keyed = {run: review for run in workspace.runs() if (review := review_for(run.reviews_path, lines))}
    origins = [run for run, review in keyed.items() if review.run == run.id]
    if not origins:
        raise InputError(f"{sheet} was not exported from any run in {workspace.runs_folder}.")
    # Runs that gave some of the same answers share those items, so the closest key is the sheet's own.
    origin = min(reversed(origins), key=lambda run: len(items ^ keyed[run].items.keys()))
    marked = {run: with_marks(key, lines, sheet=sheet.name) for run, key in keyed.items() if key.run == origin.id}
    # Newest first, so that if this is killed, the run which later ones follow has the marks.
    for run, review in reversed(marked.items()):
        run.withdraw_verdict()
        save_review(run.reviews_path, review)
    results = {run: conclude(workspace, run) for run in marked if run.finished or run == origin}
    return results[origin]
