"""The waves that a signature fixes: which rows each holds, and what share of alpha it may spend.

A check is tested only at these sizes, with alphas that add up to the whole. Stopping early only takes chances
to pass away, so a false GO is no likelier than under a fixed sample.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from orchestrator.common.text import digest
from orchestrator.decision.checks import Alphas
from orchestrator.records.rows import Sample

FIRST_ROWS = 8


@dataclass(frozen=True)
class Wave:
    """The `part` of each category's rows that has been bought when it ends. With no `go_share` it can only fail."""

    part: Fraction
    go_share: float = 0

    def rows(self, cap: int) -> int:
        return min(max(round(self.part * cap), FIRST_ROWS), cap)

    def alphas(self, whole: Alphas, waves: int) -> Alphas:
        return replace(whole, go=whole.go * self.go_share, no_go=whole.no_go / waves)


CALL_WAVES = (
    Wave(Fraction(0)),
    Wave(Fraction(1, 8)),
    Wave(Fraction(1, 4), 0.1),
    Wave(Fraction(1, 2), 0.2),
    Wave(Fraction(3, 4), 0.3),
    Wave(Fraction(1), 0.4),
)

JOB_WAVES = (Wave(Fraction(1, 2), 0.4), Wave(Fraction(1), 0.6))
"""A job takes about ten minutes, so checks that rest on jobs get few."""

LEAST_FOR_GO = Wave(Fraction(1, 4))
"""Every source measures at least this much of a candidate that passes, whether or not a check reads it."""


def waves_for(*, jobs: bool) -> Sequence[Wave]:
    return JOB_WAVES if jobs else CALL_WAVES


@dataclass(frozen=True)
class RowOrder:
    """Each category's row ids in the order in which they are bought. It follows from the signed seed and ids."""

    by_category: Mapping[str, Sequence[str]]

    @classmethod
    def of(cls, sample: Sample, seed: int) -> RowOrder:
        return cls(
            {
                category: sorted((row.id for row in rows), key=lambda row: digest(["wave", seed, row]))
                for category, rows in sample.by_category.items()
            }
        )

    def through(self, wave: Wave, categories: Iterable[str] | None = None) -> frozenset[str]:
        """The rows of those categories, or of all, up to the end of a wave."""
        ordered = self.by_category.values() if categories is None else map(self.by_category.__getitem__, categories)
        return frozenset(row for rows in ordered for row in rows[: wave.rows(len(rows))])
