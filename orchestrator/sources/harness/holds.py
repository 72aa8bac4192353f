"""Under a spending cap, what calls may cost is written down before they are sent, so that a kill hides none."""

import threading
from dataclasses import replace
from datetime import UTC, datetime

from orchestrator.records.calls import Hold
from orchestrator.sources.source import RunContext, Task

ADVANCE_SHARE = 0.05
"""Of the cap, for all candidates together."""


class Holds:
    """One task's. Worker threads share it.

    Journals reach a bucket only every few seconds. With state there, an advance goes first, and covers the calls
    until the next one. Whoever takes over after a kill counts it as spent.
    """

    def __init__(self, context: RunContext, task: Task) -> None:
        self._context, self._holds, self._advances = context, task.folder.holds(), task.folder.advances()
        self._cap = context.config.settings.max_spend_usd
        self._advance: Hold | None = None
        self._in_flight = self._paid = 0.0
        self._lock = threading.Lock()

    def place(self, row: str | None, usd: float) -> datetime:
        """Returns the time at which the call starts, by which its attempt is matched to this."""
        if self._cap and self._context.config.aws.state == "s3":
            self._cover(usd, ADVANCE_SHARE * self._cap / len(self._context.config.candidates))
        now = datetime.now(UTC)
        if self._cap:
            self._holds.append(Hold(run=self._context.run, row=row, at=now, usd=usd))
        return now

    def settle(self, held: float, paid: float) -> None:
        with self._lock:
            self._in_flight -= held
            self._paid += paid

    def close(self) -> None:
        """Give back the advance: the journals now say all."""
        if self._advance:
            self._advances.append(replace(self._advance, usd=0))

    def _cover(self, usd: float, ahead: float) -> None:
        with self._lock:
            self._in_flight += usd
            if self._advance is None or self._in_flight + self._paid > self._advance.usd:
                at = self._advance.at if self._advance else datetime.now(UTC)
                advance = Hold(run=self._context.run, row=None, at=at, usd=self._in_flight + ahead)
                self._advances.append(advance)
                # It covers nothing until it is stored, which the heartbeat does, with the journals so far.
                self._advance, self._paid = replace(advance, usd=0), 0
                self._context.heartbeat()
                self._advance = advance
