"""Which run `mistakes` reads, and of whom."""

from orchestrator.common.errors import InputError, suggestion
from orchestrator.records.results.mistake_analysis import Mistakes
from orchestrator.scoring.mistake_counts import answering, mistakes_in
from orchestrator.scoring.scored_run import Run
from orchestrator.workspace.run_folder import RunFolder
from orchestrator.workspace.workspace import Workspace


def latest_working_run(workspace: Workspace, candidate: str | None = None) -> RunFolder:
    """The latest in which `candidate` answered, if any. The hold-out's rows are shown only to who names its run."""
    finished = [run for run in workspace.runs() if run.finished]
    working = [run for run in reversed(finished) if run.manifest.slice == "working"]
    if not working:
        named = f" To read the hold-out's rows, name its run: {finished[-1].id}." if finished else ""
        raise InputError(f"There is no finished run on the working sample. Start one with `bedrock-eval run`.{named}")
    return next((run for run in working if candidate is None or _answered_in(run, candidate)), working[0])


def _answered_in(run: RunFolder, candidate: str) -> bool:
    found = verdict.candidates.get(candidate) if (verdict := run.stored_verdict()) else None
    return found is not None and found.verdict not in ("NOT-EVALUATED", "NOT-NEEDED")


def mistakes_of(run: Run, *, candidate: str | None, category: str | None) -> Mistakes:
    answered, name = answering(run), run.manifest.run
    if run.config.settings.history.free_text:
        raise InputError(f"The answers of run {name} are free text, with no labels to count. Its scorecard has each.")
    if not answered:
        raise InputError(f"Run {name} has no answers that were matched with a true label, so it shows no mistakes.")
    if candidate is not None and candidate not in answered:
        advice = suggestion(candidate, answered)
        if candidate in run.config.settings.candidates:
            advice = f"`bedrock-eval run --candidate {candidate}` asks it."
        raise InputError(f'Run {name} has no answers from "{candidate}". {advice}')
    if category is not None and category not in run.sample.shares:
        raise InputError(f'Run {name} has no category "{category}". {suggestion(category, run.sample.shares)}')
    return mistakes_in(run, answered if candidate is None else [candidate], category)
