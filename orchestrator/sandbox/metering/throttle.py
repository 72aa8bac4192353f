"""Token and request quotas over a sliding window: a reservation first, then the burndown."""

import heapq
import threading
from collections import defaultdict

from orchestrator.sandbox.http.wire import ServiceError
from orchestrator.sandbox.script import Quota


class _Window:
    """Running totals, with a heap of the changes that time will make to them."""

    def __init__(self) -> None:
        self.tokens = 0.0
        self.requests = 0
        self.changes: list[tuple[float, float, int]] = []

    def advance(self, now: float) -> None:
        while self.changes and self.changes[0][0] <= now:
            _, tokens, requests = heapq.heappop(self.changes)
            self.tokens += tokens
            self.requests += requests


class Throttle:
    """The quota in use on each model. It is not shared between processes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._windows: dict[str, _Window] = defaultdict(_Window)

    def admit(self, key: str, quota: Quota, *, now: float, seconds: float, reserved: int, settled: float) -> None:
        """Hold `reserved` tokens for a call of `seconds`, then `settled`; or throttle the call."""
        if 0 in (quota.tokens, quota.requests, quota.tokens_per_day):
            raise throttled("tokens per day")
        if quota.tokens is None and quota.requests is None:
            return
        with self._lock:
            window = self._windows[key]
            window.advance(now)
            if quota.requests is not None and window.requests >= quota.requests:
                raise throttled("requests")
            if quota.tokens is not None and window.tokens + reserved > quota.tokens:
                raise throttled("tokens")
            window.tokens += reserved
            window.requests += 1
            ends = now + min(seconds, quota.window_seconds)
            heapq.heappush(window.changes, (ends, settled - reserved, 0))
            heapq.heappush(window.changes, (now + quota.window_seconds, -settled, -1))


def throttled(what: str) -> ServiceError:
    """Bedrock's refusal for too many tokens or requests."""
    return ServiceError("ThrottlingException", f"Too many {what}, please wait before trying again.")
