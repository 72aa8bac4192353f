"""The rules that close checks between waves. The verdict applies them to one sample, and `plan` to thousands at once.

Checks lie along the last axis of every array.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from orchestrator.stats.bounds import Array

Flags = NDArray[np.bool_]

type Forecast = Callable[[Flags], Flags]
"""Says something about the last wave, of the checks that are flagged. It is dear, so it is asked only when needed."""


@dataclass(frozen=True, kw_only=True)
class OpenChecks:
    """The state of the checks after a wave.

    `out_of_reach` marks the samples in which no GO is to be expected, so that nothing more may pass.
    """

    open: Flags
    passed: Flags
    failed: Flags
    out_of_reach: Flags

    @classmethod
    def all(cls, *shape: int) -> Self:
        none = np.zeros(shape, dtype=bool)
        return cls(open=~none, passed=none, failed=none, out_of_reach=np.zeros((*shape[:-1], 1), dtype=bool))

    def after(self, passes: Flags, fails: Flags, *, could_pass: Forecast, would_fail: Forecast) -> OpenChecks:
        """A check that passes stays passed, and one that fails ends it all.

        Once any check could not pass the last wave, only those stay open that would then give a NO-GO.
        """
        passed = self.passed | (self.open & passes & ~self.out_of_reach)
        failed = self.failed | (self.open & fails)
        still = self.open & ~passed & ~failed.any(axis=-1, keepdims=True)
        hoping = still & ~self.out_of_reach
        out_of_reach = self.out_of_reach | (hoping & ~could_pass(hoping)).any(axis=-1, keepdims=True)
        still &= ~out_of_reach | would_fail(still & out_of_reach)
        return OpenChecks(open=still, passed=passed, failed=failed, out_of_reach=out_of_reach)

    def drawn(self, covers: Flags) -> Flags:
        """The categories that the next wave draws. `covers` flags, for each check, the categories that it reads."""
        # numpy multiplies matrices of floats many times as fast as those of flags.
        return np.asarray(np.matmul(self.open, covers, dtype=np.float32) > 0)


def hoped_rate(present: Array | float, highest_bar: float) -> Array:
    """The best that the remaining rows can be hoped to do: halfway from the bar to perfect, or as well as so far."""
    return np.asarray(np.maximum(present, (1 + min(highest_bar, 1)) / 2), dtype=np.float64)


def good_among(rows: Array | int, rate: Array | float) -> Array:
    """How many of so many imagined rows are good."""
    return np.asarray(np.floor(np.multiply(rows, rate) + 0.5 + 1e-9), dtype=np.float64)
