"""A marked review sheet, added to the run that it came from."""

from pathlib import Path

from orchestrator.common.errors import InputError
from orchestrator.runs.conclusion import Result, conclude
from orchestrator.sources.review_sheets import import_marks, read_sheet, review_for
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
    results = []
    for run, review in keyed.items():
        if review.run == origin.id:
            import_marks(run.reviews_path, review, lines, sheet=sheet.name)
            if run.finished or run == origin:
                results.append(conclude(run))
    return results[0]
