"""What is remembered of each use of the rows. It holds no row's text, and belongs in git."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from orchestrator.common.version import FORMAT
from orchestrator.records.rows import Slice
from orchestrator.records.verdict import Decision


@dataclass(frozen=True, kw_only=True)
class Figure:
    """A score that a later run must not forget. `basis` is the hash of the settings that give it its meaning.

    `value` is None for a time that never ended.
    """

    metric: str
    category: str | None = None
    regression: bool = False
    value: float | None
    basis: str = ""


@dataclass(frozen=True, kw_only=True)
class LookResult:
    """What a look showed of one candidate, on evidence begun at `at`.

    `figures` has the checks that failed or, where no verdict was asked for, the scores for all traffic.
    With `gate_passed`, it had regression checks, and passed them all on the rows that a GO needs.
    """

    verdict: Decision | None
    final: bool = False
    confirmed: bool = False
    gate_passed: bool = False
    at: datetime
    figures: tuple[Figure, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Look:
    """One use of a slice. `variants` holds, for each candidate that took part, the hash of its model and prompt.

    `number` is one more than that of any look known when it began, so no clock orders looks; format 1 has 0.
    `origins` names, by candidate, the runs that paid for its evidence. `terms` is the hash of what was signed,
    and `signature` and `acceptance` are the hashes of those in force. `reevaluated` names the accepted candidate
    if it took part unchanged. `results` is empty until there are some, and `revision` counts their changes.
    A look for the `purpose` "try" has no run folder and never gets results.
    """

    format: int = FORMAT
    run: str
    number: int = 0
    at: datetime
    purpose: Literal["verdict", "explore", "try"] = "verdict"
    slice: Slice
    sandbox: bool
    variants: dict[str, str]
    sample_hash: str = ""
    history_hash: str = ""
    terms: str = ""
    signature: str = ""
    acceptance: str = ""
    reevaluated: str | None = None
    origins: dict[str, tuple[str, ...]] = field(default_factory=dict)
    results: dict[str, LookResult] = field(default_factory=dict)
    revision: int = 0

    @property
    def order(self) -> tuple[int, datetime, str]:
        return self.number, self.at, self.run

    def verdict_of(self, candidate: str) -> Decision | None:
        return self.results[candidate].verdict if candidate in self.results else None

    def failed(self, variant: str) -> bool:
        return any(self.verdict_of(name) == "NO-GO" for name, tried in self.variants.items() if tried == variant)


@dataclass(frozen=True, kw_only=True)
class LookFile:
    """Every look in one file, as the bucket and format 1 keep them."""

    format: int = FORMAT
    looks: tuple[Look, ...] = ()
