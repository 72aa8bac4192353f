"""What is recorded of each call to a model or a function."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Fault = Literal["throttled", "service", "broken_stream", "timeout", "model_error", "rejected", "denied"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    """Token counts exactly as the service gave them, the service `tier` that it named, and a guardrail's paid units."""

    input: int
    output: int
    cache_read: int = 0
    cache_write: int = 0
    total: int | None = None
    tier: str | None = None
    guardrail_units: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Hold:
    """The most that a call may cost, written before it is sent. `at` is its attempt's `started_at`."""

    run: str
    row: str | None
    at: datetime
    usd: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Attempt:
    """One request on the wire. Times are seconds, and leave out any wait in our own queue.

    An attempt without a `fault` holds the row's answer. `final` marks a fault after which the row was
    given up, and `backoff` is the pause before a retry. A warm-up call has no `row`: it is paid for,
    and counts in no other figure. `miss` says why a reply holds no answer, as when a guardrail blocked it.
    `usd` is what a function said that its call cost.
    """

    run: str
    place: str = ""
    row: str | None
    number: int
    started_at: datetime
    elapsed: float
    request_id: str | None = None
    text: str = ""
    stop_reason: str | None = None
    miss: str | None = None
    usage: Usage | None = None
    service_latency: float | None = None
    first_delta: float | None = None
    first_token: float | None = None
    fault: Fault | None = None
    error: str | None = None
    final: bool = False
    backoff: float = 0.0
    usd: float | None = None

    @property
    def blocked(self) -> bool:
        return self.stop_reason == "guardrail_intervened" and self.miss is not None

    @property
    def metered(self) -> Usage | None:
        """Its usage, unless that counts no tokens for the prompt or for the text: unknown is never zero."""
        usage = self.usage
        if self.blocked:
            return usage
        if usage and usage.input + usage.cache_read + usage.cache_write and (usage.output or not self.text):
            return usage
        return None
