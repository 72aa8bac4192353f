"""One command at a time may change an evaluation's files."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from orchestrator.common.errors import BusyError
from orchestrator.workspace.workspace import Workspace, keep_out_of_git


@contextmanager
def locked(workspace: Workspace) -> Iterator[None]:
    """The system releases the lock when its process ends, however it ends."""
    keep_out_of_git(workspace.runs_folder)
    lock = FileLock(workspace.runs_folder / f".{workspace.signature_folder.name}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise BusyError(
            "Another bedrock-eval command is at work in this folder. Wait for it, or see `bedrock-eval status`."
        ) from None
    try:
        yield
    finally:
        lock.release()
