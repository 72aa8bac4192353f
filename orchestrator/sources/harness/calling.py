"""The metered harness: every candidate's calls, interleaved so that the time of day favours none."""

import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import IO

from orchestrator.aws.bedrock.converse import Runtime
from orchestrator.config.keys.source_keys import HarnessSettings
from orchestrator.sources.harness.caller import Caller
from orchestrator.sources.harness.pacing import Pacer
from orchestrator.sources.parallel_calls import in_parallel
from orchestrator.sources.source import RunContext, Task

# Ample for one line of a journal, and the disk block that it may start.
LINE_BYTES, BYTES_A_TOKEN = 8192, 8


class Calling:
    """The harness's calls in one run.

    It lasts from wave to wave, since connections and quotas do. Candidates on one model share its quota.
    """

    def __init__(self, context: RunContext, settings: HarnessSettings) -> None:
        self._context, self._settings, self._stop = context, settings, threading.Event()
        self._pacers: dict[tuple[str, tuple[str, ...]], Pacer] = {}
        self._prepared: set[str] = set()

    def call(self, tasks: Sequence[Task]) -> None:
        """Make the calls that the journals lack, and end each task."""
        context, settings, stop = self._context, self._settings, self._stop
        stop.clear()
        with _spare_room(tasks, settings) as spare, ExitStack() as closing:
            callers = [
                Caller(context, task, settings, self._runtime, self._pacer(task), stop=stop, make_room=spare.close)
                for task in tasks
            ]
            for caller in callers:
                closing.callback(caller.holds.close)
                if caller.todo and caller.task.candidate.name not in self._prepared:
                    self._prepared.add(caller.task.candidate.name)
                    caller.prepare()
            in_parallel(context, list(_interleaved(callers)), settings.concurrency, stop)
        for caller in callers:
            caller.finish()

    @cached_property
    def _runtime(self) -> Runtime:
        return Runtime(self._context.aws, self._settings)

    def _pacer(self, task: Task) -> Pacer:
        settings, target = self._settings, task.target
        own = Pacer(
            target.limits, concurrency=settings.concurrency, pause=settings.backoff_seconds, cancelled=self._stop
        )
        return self._pacers.setdefault((target.model, target.destinations), own)


@contextmanager
def _spare_room(tasks: Sequence[Task], settings: HarnessSettings) -> Iterator[IO[bytes]]:
    """Disk space for the calls in flight. Closing the file frees it, so a full disk loses nothing that was paid for."""
    line = LINE_BYTES + BYTES_A_TOKEN * max(task.candidate.max_tokens for task in tasks)
    (folder := tasks[0].folder.path.parent).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(prefix=".", dir=folder) as file:
        # Random, since a file system may compress zeros away.
        file.write(os.urandom(line * (settings.concurrency + len(tasks))))
        file.flush()
        yield file


def _interleaved(callers: list[Caller]) -> Iterator[Callable[[], None]]:
    """Row by row, with each candidate taking its turn to go first."""
    for index in range(max(len(caller.task.prompts) for caller in callers)):
        first = index % len(callers)
        yield from (partial(c.call, index) for c in callers[first:] + callers[:first] if index in c.todo)
