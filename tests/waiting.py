"""Meeting another thread or process at a known point, however fast or slow the machine is."""

import itertools
import threading
import time
from contextlib import contextmanager

import pytest

from orchestrator.sandbox.http.request_log import RequestLog
from tests.project import CALLS

PATIENCE_SECONDS = 300
"""Only so that a broken test ends."""


def wait_until(condition, process=None):
    """Fails if `process` ends first."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        ended = process is not None and process.poll() is not None
        if condition():
            return
        assert not ended, process.stderr and process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextmanager
def replies_held(*, after=0, operations=CALLS):
    """The sandbox records these requests, but past the first `after` it replies only when the block ends.

    Yields the list of those that wait.
    """
    held, numbers, released, record = [], itertools.count(), threading.Event(), RequestLog.add

    def record_and_hold(log, request):
        record(log, request)
        if request.operation in operations and next(numbers) >= after:
            held.append(request)
            released.wait(PATIENCE_SECONDS)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(RequestLog, "add", record_and_hold)
        try:
            yield held
        finally:
            released.set()
