"""The rows of a piece that are bought again, because they were left unscored through no fault of the candidate."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Refill:
    """A record of unscored rows that were bought again.

    `number` counts the times that the piece was reopened for `gaps`. The rows that are `kept` stand.
    """

    number: int = 0
    gaps: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
