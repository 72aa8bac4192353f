"""Access to an evaluation's stored state, for commands that change it and for those that only read.

Commands always work on local files. With `aws.state: s3` those are a copy of what the bucket holds.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from orchestrator.aws.connection import Aws
from orchestrator.common.errors import EvaluationError
from orchestrator.common.signals import signals_as_interrupts
from orchestrator.state.lock import locked
from orchestrator.workspace.run_folder import RunFolder
from orchestrator.workspace.workspace import Workspace, keep_out_of_git
lazy from orchestrator.aws.storage import Storage
lazy from orchestrator.preflight.account_checks import require_bucket
lazy from orchestrator.state.lease import leased
lazy from orchestrator.state.mirror import Mirror


@contextmanager
def changing(workspace: Workspace, aws: Aws | None) -> Iterator[Callable[[], None]]:
    """Sole use of the state. Yields a function to call often during long work, and before paying for a job.

    That function stores what is new and takes in any stop. It raises if another runner has taken over.
    """
    with signals_as_interrupts(then_die=True), locked(workspace):
        if (storage := _storage(workspace, aws)) is None:
            yield lambda: None
            return
        require_bucket(storage.aws, workspace.config)
        with _copying(workspace), leased(workspace, storage) as lease:
            mirror = Mirror(workspace, storage)
            mirror.pull()
            mirror.push(lease)
            try:
                yield lambda: mirror.checkpoint(lease)
            except BaseException:
                # The first error is the one to report. What is not stored now goes up with the next command.
                with suppress(EvaluationError):
                    mirror.push(lease)
                raise
            mirror.push(lease)


def refresh(workspace: Workspace, aws: Aws | None) -> None:
    """Bring the local state up to date before reading it, unless a command at work here is seeing to that."""
    if storage := _storage(workspace, aws):
        with suppress(Timeout), _copying(workspace).acquire(blocking=False):
            Mirror(workspace, storage).pull()


def announce_stop(workspace: Workspace, aws: Aws, run: RunFolder) -> None:
    """Tell a runner on any machine to stop, and learn of every job that it may have launched.

    A runner stores a job's name and then looks for a stop. This does the reverse, so one of them sees the other.
    """
    if not run.finished and (storage := _storage(workspace, aws)):
        Mirror(workspace, storage).push_stop(run)
        refresh(workspace, aws)


def linked(workspace: Workspace, aws: Aws | None) -> Workspace:
    """The workspace, able to fetch the rest of a run of which it has only the summary."""

    def fetch(folder: Path) -> None:
        if storage := _storage(workspace, aws):
            Mirror(workspace, storage).fetch(RunFolder(folder))

    return replace(workspace, fetch_run=fetch)


def _storage(workspace: Workspace, aws: Aws | None) -> Storage | None:
    return Storage.of(aws, workspace.config) if aws and workspace.config.aws.state == "s3" else None


def _copying(workspace: Workspace) -> BaseFileLock:
    """A lock of its own, so that a `status` which is pulling delays a `run` and does not turn it away."""
    keep_out_of_git(workspace.runs_folder)
    return FileLock(workspace.runs_folder / f".{workspace.signature_folder.name}.copying")
