"""The past cases that a prompt may show."""

import datetime as dt
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class PastCase:
    text: str
    truth: tuple[str, ...]
    date: dt.date | None = None
    group: str | None = None


@dataclass(frozen=True, kw_only=True)
class Pool:
    """Rows that are on neither side of a draw, in a seeded order, and every label that a prompt may list."""

    cases: tuple[PastCase, ...] = ()
    labels: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class ShownCase:
    """A past case as a template or a function sees it. A single label is a truth of one item."""

    text: str
    truth: tuple[str, ...]
