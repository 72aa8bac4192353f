"""Runs and their jobs as they stand, and stopping them. Neither writes to a journal, so both work beside a `run`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from orchestrator.aws.bedrock.evaluation_jobs import JobStatus, find_job, job_status, stop_job
from orchestrator.aws.connection import Aws
from orchestrator.common.errors import InputError
from orchestrator.economics.meter import deciding_attempts
from orchestrator.records.jobs import Job
from orchestrator.records.rows import Slice
from orchestrator.sources.source_table import source_named
from orchestrator.workspace.run_folder import RunFolder
from orchestrator.workspace.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class RunStatus:
    """How far a run has got.

    `state` is the verdict, "explored", "stopped" or "unfinished". `calls` counts the harness's rows done.
    """

    run: str
    at: datetime
    slice: Slice
    sandbox: bool
    state: str
    final: bool = False
    calls: dict[str, int]
    jobs: tuple[Job, ...]


def recorded_status(folder: RunFolder) -> RunStatus:
    """As the folder has it, without asking AWS."""
    manifest, verdict = folder.manifest, folder.verdict()
    metered = [] if verdict else [piece for piece in manifest.pieces if source_named(piece.source).metered]
    return RunStatus(
        run=folder.id,
        at=manifest.at,
        slice=manifest.slice,
        sandbox=manifest.sandbox,
        state=(verdict.verdict or "explored") if verdict else "stopped" if folder.stopped else "unfinished",
        final=verdict is not None and verdict.final,
        calls={piece.candidate: len(deciding_attempts(folder.piece(piece).calls().read())) for piece in metered},
        jobs=tuple(folder.jobs()),
    )


def live_status(folder: RunFolder, aws: Aws) -> RunStatus:
    return _after(folder, aws, job_status)


def runs_at_work(workspace: Workspace, account: str) -> list[RunFolder]:
    """The latest run if it is unfinished, and any earlier one with a job that no later run saw to its end."""
    runs = [run for run in workspace.runs() if run.manifest.account == account]
    last_word = {job.name: (run, job) for run in runs for job in run.jobs()}
    busy = {run for run, job in last_word.values() if job.active}
    return [run for run in runs if not run.finished and (run in busy or run == runs[-1])]


def stop_run(folder: RunFolder, aws: Aws | None) -> RunStatus:
    """Stop its jobs, and any `run` that is working on it. What was finished is kept."""
    if not folder.finished:
        folder.mark_stopped()
    return _after(folder, aws, stop_job) if aws else recorded_status(folder)


def _after(folder: RunFolder, aws: Aws, action: Callable[[Aws, str], JobStatus]) -> RunStatus:
    def acted_on(job: Job) -> Job:
        if not job.active:
            return job
        if aws.identity.account != folder.manifest.account:
            hint = "Add --sandbox." if folder.manifest.sandbox else "Sign in to that account."
            raise InputError(f"Run {folder.id} is in account {folder.manifest.account}. {hint}")
        if (arn := job.arn or find_job(aws, job.name)) is None:
            return replace(job, status="Waiting")
        seen = action(aws, arn)
        return replace(job, arn=arn, status=seen.status, failure=seen.failure)

    status = recorded_status(folder)
    return replace(status, jobs=tuple(map(acted_on, status.jobs)))
