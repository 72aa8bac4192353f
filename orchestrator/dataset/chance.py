"""Seeded chance made from hashes, so that no result depends on the order of a file or on a library's version."""

from hashlib import blake2b, sha256
from typing import Literal

from orchestrator.records.text import canonical


def ticket(seed: int, purpose: Literal["row", "side", "order"], name: str) -> bytes:
    """A uniformly random value for `name`, independent between seeds and between purposes."""
    return blake2b(f"{seed} {purpose} {name}".encode(), digest_size=12).digest()


def text_hash(text: str) -> str:
    """How the ledger knows a text, case and spacing aside."""
    return sha256(canonical(text).encode()).hexdigest()[:24]
