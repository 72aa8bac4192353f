"""A limit on the time that a user's template or pattern may take."""

from collections.abc import Callable
from time import perf_counter

import regex

RESERVE_SECONDS = 3.0
SECONDS_A_SEARCH = 0.001
SECONDS_A_CHARACTER = 0.000_002
LONGEST_CHARGE = 0.5
"""One search is charged no more than this, since the machine may have slept during it."""


class TimeAllowance:
    """Seconds for a program that runs once for each row: a reserve, which each row refills by `each_row`.

    So one endless row uses it up, and so do many slow ones, while any number of quick ones never do.
    """

    def __init__(self, each_row: float) -> None:
        self._each_row = each_row
        self._most = self.left = RESERVE_SECONDS + each_row

    def spend(self, seconds: float) -> None:
        """Count one row."""
        if seconds > self._each_row or self.left < self._most:
            self.left = min(self._most, max(0.0, self.left - seconds) + self._each_row)


def timed_search(pattern: str, *, any_case: bool = False) -> Callable[[str], bool]:
    """Whether a text holds `pattern`; or TimeoutError, on any thread. Unlike `re`, `regex` can give up."""
    search = regex.compile(pattern, regex.IGNORECASE if any_case else 0).search
    allowance = TimeAllowance(SECONDS_A_SEARCH)

    def finds(text: str) -> bool:
        started, reading = perf_counter(), SECONDS_A_CHARACTER * len(text)
        found = search(text, timeout=allowance.left + reading, concurrent=False)
        allowance.spend(min(perf_counter() - started - reading, LONGEST_CHARGE))
        return found is not None

    return finds
