"""One runner at a time, over all machines: an object in the bucket that changes only by conditional write."""

import platform
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

import msgspec

from orchestrator.aws.storage import Storage, Stored
from orchestrator.common import files
from orchestrator.common.errors import BusyError, EvaluationError
from orchestrator.common.text import counted, digest
from orchestrator.config.place import place
from orchestrator.workspace.workspace import Workspace

RENEWALS = 4
"""In one lifetime of the lease."""


@dataclass(frozen=True, kw_only=True)
class Claim:
    """The object's content. No two writes are alike, so an ETag stands for exactly one of them."""

    holder: str
    place: str
    seconds: float
    renewal: int = 0
    released: bool = False


class Lease:
    """Nobody's clock is compared with another's: expiry goes by S3's, and the holder only measures durations."""

    def __init__(self, storage: Storage, claim: Claim) -> None:
        self._storage, self._claim = storage, claim
        self._key = f"{storage.prefix}lease/holder.json"
        self._etag: str | None = None
        self._written = (0.0, 0.0)
        self._lock = threading.Lock()

    def take(self, *, dead: str | None) -> None:
        """`dead` is a holder that is known to have ended, whose lease need not be waited out."""
        if self._write(None):
            return
        found = self._storage.read(self._key)
        other = self._claim_in(found)
        left = 0 if other.released or other.holder == dead else other.seconds + 1 - self._age(found)
        if left > 0:
            raise BusyError(
                f"Another runner, on {other.place}, is at work on this evaluation, so nothing was started here. "
                f"Wait for it, or see `bedrock-eval status`. If it has died, its lease ends in "
                f"{counted(round(left), 'second')}."
            )
        if not self._write(found.etag):
            raise BusyError(
                "Another runner has just started on this evaluation, so nothing was started here. "
                "Wait for it, or see `bedrock-eval status`."
            )

    def renew(self) -> None:
        """Prove that the lease is still ours, and start its time again."""
        with self._lock:
            if not (self._etag and self._write(self._etag)):
                raise EvaluationError(
                    "This runner was silent for longer than aws.lease_seconds and another has taken over, so it "
                    "stops here. `bedrock-eval status` shows how the run stands."
                )

    def require(self) -> None:
        """As `renew`, but free while the last renewal is recent."""
        # The monotonic clock stands still while a laptop sleeps, and the wall clock can be set back.
        elapsed = max(time.monotonic() - self._written[0], time.time() - self._written[1])
        if self._etag is None or elapsed > self._claim.seconds / 2:
            self.renew()

    def release(self) -> None:
        self._claim = replace(self._claim, released=True)
        self.renew()

    def _write(self, etag: str | None) -> bool:
        # A write that fails may yet have landed. It is then repeated as it was, and so recognised as ours.
        began, claim = (time.monotonic(), time.time()), replace(self._claim, renewal=self._claim.renewal + 1)
        self._etag = self._storage.replace(self._key, files.as_json(claim), etag=etag)
        self._claim, self._written = claim, began
        return self._etag is not None

    def _age(self, found: Stored) -> float:
        """S3 tells the time by dating a new object."""
        self._storage.put(clock := f"{self._storage.prefix}lease/clock", b"")
        return (self._storage.read(clock).modified - found.modified).total_seconds()

    def _claim_in(self, found: Stored) -> Claim:
        try:
            return msgspec.json.decode(found.content, type=Claim)
        except msgspec.DecodeError, UnicodeDecodeError:
            return Claim(holder="", place="an unknown machine", seconds=self._claim.seconds)


@contextmanager
def leased(workspace: Workspace, storage: Storage) -> Iterator[Lease]:
    """Hold the lease, renewing it in the background. The caller must hold the folder's own lock."""
    seconds, done = workspace.config.aws.lease_seconds, threading.Event()

    def holder(token: bytes) -> str:
        return digest([token, platform.node(), str(workspace.root.resolve())])

    def keep() -> None:
        while not done.wait(seconds / RENEWALS):
            # The working thread meets the same error at its next checkpoint, if it lasts.
            with suppress(EvaluationError):
                lease.renew()

    # As we have the folder's lock, whichever command last took the lease from this folder has ended.
    last, token = workspace.runs_folder / f".{workspace.signature_folder.name}.lease", uuid.uuid4().hex.encode()
    lease = Lease(storage, Claim(holder=holder(token), place=place(workspace.config), seconds=seconds))
    lease.take(dead=holder(last.read_bytes()) if last.exists() else None)
    keeper = threading.Thread(target=keep, daemon=True)
    try:
        keeper.start()
        files.write_whole(last, token)
        yield lease
    finally:
        done.set()
        if keeper.is_alive():
            keeper.join()
        # A lease that cannot be released runs out.
        with suppress(EvaluationError):
            lease.release()
