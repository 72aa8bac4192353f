"""One candidate's journal of attempts, read row by row."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from orchestrator.config.config import Candidate
from orchestrator.economics.tokens import cost_usd, separated, total_input
from orchestrator.records.calls import Attempt, Usage
from orchestrator.records.jobs import Target
from orchestrator.records.rows import Sample
from orchestrator.stats.series import Series

CANDIDATE_FAULTS = ("timeout", "model_error", "rejected")
"""Faults that count against the candidate. A row given up for any other is unscored."""


def deciding_attempts(attempts: Iterable[Attempt]) -> dict[str, Attempt]:
    """For each row, its first answer, or else the last attempt after which it was given up."""
    deciding: dict[str, Attempt] = {}
    for attempt in attempts:
        if attempt.row is not None and (attempt.final or not attempt.fault):
            earlier = deciding.get(attempt.row)
            if earlier is None or earlier.fault:
                deciding[attempt.row] = attempt
    return deciding


@dataclass(frozen=True)
class Meter:
    sample: Sample
    candidate: Candidate
    target: Target
    attempts: tuple[Attempt, ...]

    @cached_property
    def deciding(self) -> dict[str, Attempt]:
        return deciding_attempts(self.attempts)

    @cached_property
    def answered(self) -> dict[str, Attempt]:
        return {row: attempt for row, attempt in self.deciding.items() if not attempt.fault}

    @cached_property
    def lost(self) -> dict[str | None, float]:
        """By row, the seconds spent on the candidate's own faults. Throttles and our pauses stay out."""
        lost: dict[str | None, float] = {}
        for attempt in self.attempts:
            if attempt.fault in CANDIDATE_FAULTS:
                lost[attempt.row] = lost.get(attempt.row, 0) + attempt.elapsed
        return lost

    @cached_property
    def usage(self) -> dict[str, Usage]:
        """By row, with cached tokens counted once."""
        includes = self.candidate.settings.input_includes_cache
        return {row: separated(a.metered, includes) for row, a in self.answered.items() if a.metered}

    @cached_property
    def dearest(self) -> Usage:
        """What a row without an answer could at worst have used: the longest prompt, and the whole cap."""
        longest = max(map(total_input, self.usage.values()), default=0)
        return Usage(input=longest, output=self.candidate.max_tokens)

    @property
    def why_unmetered(self) -> str:
        return "every reply reported zero tokens" if self.answered else "no call was answered"

    def cost(self, usage: Usage) -> float | None:
        return cost_usd(usage, self.candidate.settings.usd_per_million)

    def seconds(self, timer: Callable[[Attempt], float | None]) -> dict[str, float]:
        """A time for each row, with what its candidate's faults lost. One that never came took for ever."""
        times = {row: math.inf for row, a in self.deciding.items() if a.fault in CANDIDATE_FAULTS}
        for row, attempt in self.answered.items():
            times[row] = math.inf if (seconds := timer(attempt)) is None else seconds + self.lost.get(row, 0)
        return times

    def tokens(self, charge: Callable[[Usage], float | None]) -> Series | None:
        """A charge for each row, or None if it is unknown for one that was answered."""
        charges = {row: amount for row, usage in self.usage.items() if (amount := charge(usage)) is not None}
        worst = charge(self.dearest)
        if worst is None or not charges or len(charges) < len(self.usage):
            return None
        return Series.of(self.sample, charges, top=max(worst, *charges.values()))
