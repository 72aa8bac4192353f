"""Calls to one model, paced to its quota as Bedrock counts it: a reservation first, then the burndown."""

import math
import threading
import time
from collections import deque
from dataclasses import dataclass

from orchestrator.records.jobs import Limits

WINDOW_SECONDS = 60.0

# Bedrock starts a call's minute a moment after we do, so ours must last a little longer.
_WINDOW_MARGIN = 1.02
_LONGEST_PAUSE = 8
_WAKE_SECONDS = 0.1


class CancelledError(Exception):
    """The run is stopping, so this call is not to be made."""


@dataclass(slots=True)
class Ticket:
    """One call's claim on the quota, from its `start` for the length of a window."""

    start: float
    tokens: float


class Pacer:
    """Keeps within the limits that are known, and slows down when throttled all the same.

    Throttling halves the calls allowed in flight, and if it goes on, pauses them all for longer each time.
    Answers win the room back.
    """

    def __init__(self, limits: Limits, *, concurrency: int, pause: float, cancelled: threading.Event) -> None:
        self._max_tokens = limits.tokens_per_minute or math.inf
        self._max_requests = limits.requests_per_minute or math.inf
        self._concurrency, self._pause, self._cancelled = concurrency, pause, cancelled
        self._window: deque[Ticket] = deque()
        self._tokens = 0.0
        self._in_flight = 0
        self._allowed = float(concurrency)
        self._throttles_running = 0
        self._throttled_at = self._resume_at = -math.inf
        self._changed = threading.Condition()

    def admit(self, tokens: float) -> Ticket:
        """Wait for room, and claim it."""
        with self._changed:
            while not self._cancelled.is_set():
                now = time.monotonic()
                if self._has_room(tokens, now):
                    self._window.append(ticket := Ticket(now, tokens))
                    self._tokens += tokens
                    self._in_flight += 1
                    return ticket
                self._changed.wait(_WAKE_SECONDS)
        raise CancelledError

    def settle(self, ticket: Ticket, tokens: float, *, throttled: bool) -> None:
        """Replace a claim by what the call really took."""
        with self._changed:
            now = time.monotonic()
            if self._window and ticket.start >= self._window[0].start:
                self._tokens += tokens - ticket.tokens
                ticket.tokens = tokens
            # Calls that were already under way when one was throttled say nothing new.
            if throttled and ticket.start >= self._throttled_at:
                self._slow_down(now)
            elif ticket.start >= self._throttled_at:
                self._speed_up()
            self._in_flight -= 1
            self._changed.notify(2)

    def _has_room(self, tokens: float, now: float) -> bool:
        while self._window and now - self._window[0].start > WINDOW_SECONDS * _WINDOW_MARGIN:
            self._tokens -= self._window.popleft().tokens
        fits = self._tokens + tokens <= self._max_tokens and len(self._window) < self._max_requests
        return (fits or not self._window) and self._in_flight < self._allowed and now >= self._resume_at

    def _slow_down(self, now: float) -> None:
        self._allowed = max(1, min(self._allowed, self._in_flight) / 2)
        self._throttled_at = now
        self._resume_at = now + self._pause * min(2**self._throttles_running // 2, _LONGEST_PAUSE)
        self._throttles_running += 1

    def _speed_up(self) -> None:
        self._throttles_running = 0
        self._allowed = min(self._concurrency, self._allowed + 0.25)
