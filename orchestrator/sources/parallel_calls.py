"""Many calls in flight, none of which is dropped once it is paid for."""

import queue
import threading
from collections.abc import Callable

from orchestrator.sources.harness.pacing import CancelledError
from orchestrator.sources.source import RunContext

HEARTBEAT_SECONDS = 1

GIVE_UP_AFTER = 10
"""Rows in a row without an answer, after which the fault is taken to be one that hits every row."""


def in_parallel(context: RunContext, calls: list[Callable[[], None]], workers: int, stop: threading.Event) -> None:
    """After any error, Ctrl-C included, calls in flight are waited for, since they are already paid for."""
    waiting = iter(calls)
    ended: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()

    def work() -> None:
        error = None
        try:
            for call in waiting:
                call()
        except CancelledError:
            pass
        except BaseException as raised:
            stop.set()
            error = raised
        ended.put(error)

    running, errors = 0, list[BaseException | None]()
    try:
        for _ in range(min(workers, len(calls))):
            # Daemon threads, so that a second Ctrl-C ends the process at once.
            threading.Thread(target=work, daemon=True).start()
            running += 1
        while len(errors) < running:
            try:
                errors.append(ended.get(timeout=HEARTBEAT_SECONDS))
            except queue.Empty:
                context.heartbeat()
    except KeyboardInterrupt:
        stop.set()
        context.progress.note("Waiting for the calls in flight, which are paid for. Ctrl-C again gives them up.")
        raise
    finally:
        stop.set()
        errors += [ended.get() for _ in range(running - len(errors))]
    if error := next(filter(None, errors), None):
        raise error
