"""Seeded chance made from hashes, so that no result depends on a file's order or a library's version."""

from collections.abc import Callable
from hashlib import blake2s, sha256
from typing import Literal

from orchestrator.common.text import canonical

TICKET_BYTES = 32


def lottery(seed: int, purpose: Literal["row", "side", "order"]) -> Callable[[str], bytes]:
    """From a name to its ticket: uniformly random bytes, independent between seeds and purposes."""
    begun = blake2s(f"{seed} {purpose} ".encode())

    def ticket(name: str) -> bytes:
        hashed = begun.copy()  # Quicker than making one.
        hashed.update(name.encode())
        return hashed.digest()

    return ticket


def text_hash(text: str) -> str:
    """How the ledger knows a text, case and spacing aside."""
    return sha256(canonical(text).encode()).hexdigest()[:24]
