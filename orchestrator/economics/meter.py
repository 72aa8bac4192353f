"""One candidate's journal of attempts, read row by row."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from orchestrator.config.candidate import Candidate
from orchestrator.economics.tokens import attempt_usd, cost_usd, separated, total_input
from orchestrator.records.calls import Attempt, Usage
from orchestrator.records.caveats import Caveat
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


def settled_rows(attempts: list[Attempt]) -> set[str]:
    """Rows that need no further call: answered, or missed through the candidate's fault.

    Faults since the last answer are tried again, because they may have had one cause that is now mended.
    """
    last_answer = max((index for index, attempt in enumerate(attempts) if not attempt.fault), default=-1)
    deciding = deciding_attempts(attempts[: last_answer + 1])
    return {row for row, attempt in deciding.items() if not attempt.fault or attempt.fault in CANDIDATE_FAULTS}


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
        """What a row without an answer could at worst have used: the longest prompt, and the whole cap.

        A function has no cap, so its longest answer stands in.
        """
        longest = max(map(total_input, self.usage.values()), default=0)
        output = self.candidate.max_tokens or max((used.output for used in self.usage.values()), default=0)
        units = max((used.guardrail_units for used in self.usage.values()), default=0)
        tiers = {used.tier for used in self.usage.values()} or {None}
        worst = (Usage(input=longest, output=output, tier=tier, guardrail_units=units) for tier in tiers)
        return max(worst, key=lambda usage: self.cost(usage) or 0)

    @property
    def why_unmetered(self) -> Caveat:
        if self.answered and not self.candidate.model:
            return Caveat("function_reports_no_cost")
        return Caveat("zero_tokens" if self.answered else "no_answered_call")

    def cost(self, usage: Usage) -> float | None:
        return cost_usd(usage, self.candidate.settings.usd_per_million)

    @cached_property
    def costs(self) -> dict[str, float | None]:
        """By row, for each answered call that says what it took."""
        told = {row: a for row, a in self.answered.items() if a.metered or a.usd is not None}
        return {row: attempt_usd(attempt, self.candidate.settings) for row, attempt in told.items()}

    def cost_series(self) -> Series | None:
        """A row without an answer may have cost the most. A function has no cap, so must tell every answer's cost."""
        if self.candidate.model:
            return self.tokens(self.cost)
        known = {row: cost for row, cost in self.costs.items() if cost is not None}
        if not known or len(known) < len(self.answered):
            return None
        return Series.of(self.sample, known, top=max(known.values()))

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
