"""Rows of history, the samples drawn from them, and their prompts."""

import datetime as dt
from array import array
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Literal, Self

import msgspec

from orchestrator.common.display import displayed
from orchestrator.common.version import FORMAT
from orchestrator.records.attachments import Attachment, Turn
from orchestrator.records.likeness import cluster_numbers
from orchestrator.records.pool import Pool, ShownCase

Slice = Literal["working", "holdout"]

_NOT_CASES = (
    "above the header",
    "combined with an earlier row",
    "empty row",
    "note below the table",
    "repeated header",
    "totals row",
)


@dataclass(frozen=True, slots=True)
class Row:
    """One case from the history. A single label is a truth of one item; None means not recorded.

    `files` and `turns` are None where the history has no column for them.
    """

    id: str
    text: str
    category: str
    truth: tuple[str, ...]
    baseline: tuple[str, ...] | None = None
    second_trip: bool | None = None
    context: dict[str, str] = field(default_factory=dict)
    fields: dict[str, str] = field(default_factory=dict)
    date: dt.date | None = None
    group: str | None = None
    files: tuple[Attachment, ...] | None = None
    turns: tuple[Turn, ...] | None = None


@dataclass(frozen=True, slots=True)
class Stratum:
    """A category's place in the traffic.

    `weight` is its row count in the history, or the share that the user stated. `available` counts the
    rows that could be drawn, and `pooled` names the categories that were folded into this one.

    Where texts are divided between two sides, `repeats` is the chance that two of its rows have the same text,
    and `commonest` the share of its rows that have its commonest text. Otherwise both are 0.
    """

    category: str
    weight: float
    available: int
    exempt: bool = False
    pooled: tuple[str, ...] = ()
    repeats: float = 0.0
    commonest: float = 0.0


def traffic_shares(strata: Sequence[Stratum]) -> dict[str, Fraction]:
    """Each category's share of the traffic, exactly, so that a score on its bar is never lost to rounding."""
    weights = {stratum.category: Fraction(str(stratum.weight)) for stratum in strata}
    whole = sum(weights.values())
    return {category: weight / whole for category, weight in weights.items()}


@dataclass(frozen=True, kw_only=True)
class RepeatedId:
    """A cell that two rows with one text and different truths share, as the rows of one case would."""

    column: str
    id: str
    rows: tuple[int, int]


@dataclass(frozen=True, kw_only=True)
class Conflicts:
    """The texts of a history that have more than one truth, their rows, and the best `match` that they allow."""

    texts: int
    rows: int
    ceiling: float
    repeated: RepeatedId | None = None


@dataclass(frozen=True, kw_only=True)
class Unjoined:
    """A side file's ids that no row of the history has, one of them, and the rows that it does not list."""

    ids: int
    example: str
    rows: int


@dataclass(frozen=True, kw_only=True)
class Census:
    """What became of every row of the history: `read` is `usable` plus all that is `set_aside`, by reason."""

    file_hash: str
    read: int
    usable: int
    set_aside: dict[str, int] = field(default_factory=dict)
    second_trips: int = 0
    second_trips_known: int = 0
    conflicts: Conflicts | None = None
    unjoined: Unjoined | None = None

    @property
    def left_out(self) -> dict[str, int]:
        """The cases that could not be drawn, by reason."""
        return {reason: rows for reason, rows in self.set_aside.items() if reason not in _NOT_CASES}

    @property
    def coverage(self) -> float:
        """The share of the history's cases that a sample stands for."""
        return self.usable / (self.usable + sum(self.left_out.values())) if self.usable else 0.0


@dataclass(frozen=True, kw_only=True)
class RowColumns:
    """What every metric's series needs of a category's rows.

    `days` are ordinals, with 0 for none. `clusters` has two numbers for each row, or nothing if no rows are alike.
    """

    ids: list[str]
    days: array[int]
    clusters: array[int]

    @classmethod
    def of(cls, rows: Sequence[Row], clusters: Mapping[str, tuple[int, int]]) -> Self:
        return cls(
            ids=[row.id for row in rows],
            days=array("q", (row.date.toordinal() if row.date else 0 for row in rows)),
            clusters=array("q", (number for row in rows for number in clusters.get(row.id, ()))),
        )


@displayed
@dataclass(frozen=True, kw_only=True)
class Sample:
    """The rows that one run is measured on: the working sample or the hold-out.

    `labels` is the list that templates see, where `sample.label_list` asks for one.
    """

    slice: Slice
    drawn_at: dt.datetime
    census: Census
    strata: tuple[Stratum, ...]
    rows: tuple[Row, ...]
    labels: tuple[str, ...] | None = None

    @cached_property
    def shares(self) -> dict[str, Fraction]:
        return traffic_shares(self.strata)

    @cached_property
    def by_category(self) -> dict[str, list[Row]]:
        """The rows of every stratum, an empty one too."""
        groups: dict[str, list[Row]] = {stratum.category: [] for stratum in self.strata}
        for row in self.rows:
            groups[row.category].append(row)
        return groups

    @cached_property
    def clusters(self) -> dict[str, tuple[int, int]]:
        return cluster_numbers(self.rows)

    @cached_property
    def columns(self) -> dict[str, RowColumns]:
        return {category: RowColumns.of(rows, self.clusters) for category, rows in self.by_category.items()}

    def only(self, ids: Container[str]) -> Sample:
        """Those of its rows, in the same strata."""
        rows = tuple(row for row in self.rows if row.id in ids)
        return self if len(rows) == len(self.rows) else replace(self, rows=rows)

    def rows_of(self, category: str | None) -> Sequence[Row]:
        """One category's rows; None for all."""
        return self.rows if category is None else self.by_category[category]


@displayed
@dataclass(frozen=True, kw_only=True)
class Draw:
    """Both slices, as drawn in one pass. `recipe` is the hash of the settings that they were drawn with.

    `label_rows` counts the whole history's rows with each label, to show later how it has changed.
    `context` is the `history.context` that the rows hold. `pool` is added when a prompt first needs it.
    """

    format: int = FORMAT
    recipe: str
    working: Sample
    holdout: Sample
    label_rows: dict[str, int] | None = None
    context: dict[str, str] | None = None
    pool: Pool | None = None

    def sample(self, side: Slice) -> Sample:
        return self.working if side == "working" else self.holdout


@dataclass(frozen=True, kw_only=True)
class Ledger:
    """Hashes of every text that was ever drawn, by the side on which it must stay.

    What prompts have `shown` as examples can never be held out. What they have `shown_since` the last draw joins
    that at the next one, so until then the ledger gives the same rows again.
    """

    format: int = FORMAT
    working: tuple[str, ...] = ()
    holdout: tuple[str, ...] = ()
    shown: tuple[str, ...] = ()
    shown_since: tuple[str, ...] = ()


class Prompt(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a candidate is sent for one row. `system` is empty where there is no system prompt.

    `tool` is a toolSpec as JSON, and `examples` are for a function, which has no template to show them.
    A part that is left at its default is no part of the prompt's hash.
    """

    row: str
    system: str
    user: str
    turns: tuple[Turn, ...] = ()
    files: tuple[Attachment, ...] = ()
    tool: str = ""
    examples: tuple[ShownCase, ...] = ()

    @property
    def joined(self) -> str:
        """The prompt as one text, which is all that an evaluation job takes."""
        turns = [f"Earlier, the {turn.role} said: {turn.text}" for turn in self.turns]
        files = [f"[A {file.kind} is attached, and not shown here.]" for file in self.files]
        return "\n\n".join([*filter(None, [self.system]), *turns, *files, self.user])
