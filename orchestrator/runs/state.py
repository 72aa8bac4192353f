"""Access to an evaluation's stored state, for commands that change it and for those that only read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from orchestrator.aws.connection import Aws
from orchestrator.runs.lock import locked
from orchestrator.runs.workspace import Workspace


@contextmanager
def changing(workspace: Workspace, aws: Aws | None) -> Iterator[Callable[[], None]]:
    """Sole use of the state. Yields a function to call often during long work."""
    with locked(workspace):
        yield lambda: None


def refresh(workspace: Workspace, aws: Aws | None) -> None:
    """Bring the local state up to date before reading it."""
