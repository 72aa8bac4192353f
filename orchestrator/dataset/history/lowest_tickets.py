"""The rows of each stratum with the lowest tickets, kept as a history goes by."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence

import msgspec

from orchestrator.dataset.sampling.seeded_hashes import TICKET_BYTES

NO_TICKET = b"\xff" * (TICKET_BYTES + 1)
"""Above every ticket."""

SHARED_EVENLY = 30_000

_pack = msgspec.msgpack.Encoder().encode
_unpack = msgspec.msgpack.Decoder(tuple[str, list[str]]).decode

type Allowance = Callable[[Sequence[bytes]], int]
"""From a stratum's sorted entries to how many of them to keep."""


def likely_need(entries: Sequence[bytes], *, keep: int, strata: int, rows: int) -> int:
    """`keep` rows of each of 1,000 strata would be the whole history. A draw seldom needs more than an even part
    of `SHARED_EVENLY`, or twice the stratum's share of `keep`."""
    top = 256**TICKET_BYTES
    share = bisect_left(entries, min(top * 2 * keep // rows, top - 1).to_bytes(TICKET_BYTES))
    return max(SHARED_EVENLY // strata, share)


class LowestTickets:
    """Every row with a ticket under `bar`, which falls as rows are added.

    An entry is a ticket followed by the packed id and cells: far less memory than a list of texts.
    """

    def __init__(self, keep: int, allowance: Allowance) -> None:
        self.bar = NO_TICKET if keep else b""
        self._keep, self._allowance = keep, allowance
        self._entries: list[bytes] = []
        self._room = 0

    @property
    def cut_short(self) -> bool:
        """Whether it has let go of a row that is among the `keep` lowest."""
        return self.bar != NO_TICKET and len(self._entries) < self._keep

    def add(self, ticket: bytes, row_id: str, cells: Sequence[str]) -> None:
        self._entries.append(ticket + _pack((row_id, cells)))
        if len(self._entries) > self._room:
            self._trim()

    def __iter__(self) -> Iterator[tuple[str, list[str]]]:
        self._entries.sort()
        return (_unpack(entry[TICKET_BYTES:]) for entry in self._entries[: self._keep])

    def _trim(self) -> None:
        self._entries.sort()
        kept = min(self._keep, self._allowance(self._entries))
        if len(self._entries) > kept:
            self.bar = self._entries[kept][:TICKET_BYTES]
            del self._entries[kept:]
        self._room = len(self._entries) * 5 // 4 + 10
