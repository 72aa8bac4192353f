"""Many calls in flight, none of which is dropped once it is paid for."""

import threading
from collections.abc import Callable

from orchestrator.sources.harness.pacing import CancelledError
from orchestrator.sources.source import RunContext

HEARTBEAT_SECONDS = 1

GIVE_UP_AFTER = 10
"""Rows in a row without an answer, after which the fault is taken to be one that hits every row."""


def in_parallel(context: RunContext, calls: list[Callable[[], None]], workers: int, stop: threading.Event) -> None:
    """After any error, Ctrl-C included, calls in flight are waited for, since they are already paid for."""
    waiting, errors = iter(calls), list[BaseException]()

    def work() -> None:
        try:
            for call in waiting:
                if stop.is_set():
                    return
                call()
        except CancelledError:
            pass
        except BaseException as error:
            errors.append(error)
            stop.set()

    # Daemon threads, so that a second Ctrl-C ends the process at once.
    threads = [threading.Thread(target=work, name="calls", daemon=True) for _ in calls[:workers]]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            while _outlasts(thread, HEARTBEAT_SECONDS):
                context.heartbeat()
    except KeyboardInterrupt:
        stop.set()
        context.progress.note("Waiting for the calls in flight, which are paid for. Ctrl-C again gives them up.")
        raise
    finally:
        # An interrupt can land between any two steps, so the threads are asked and not counted.
        # One that is not alive yet will find `stop` set.
        stop.set()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()
    if errors:
        raise errors[0]


def _outlasts(thread: threading.Thread, seconds: float) -> bool:
    thread.join(seconds)
    return thread.is_alive()
