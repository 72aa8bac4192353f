"""What a run's candidates got wrong. A point is one percent of the traffic, and every `rows` holds ids."""

from dataclasses import dataclass, field
from typing import Literal

from orchestrator.common.display import displayed
from orchestrator.records.rows import Slice


@dataclass(frozen=True, kw_only=True)
class Mistake:
    """One way of being wrong, and the points of `match` that it costs.

    `answer` was given instead of `truth` ("confused"), `truth` was left out ("missed"), or `answer` was put in
    ("added"). For a `reason`, a reply held no answer ("failed"), or none came ("unscored"). A row with several
    mistakes shares its points equally between them.
    """

    kind: Literal["confused", "missed", "added", "failed", "unscored"]
    truth: str | None = None
    answer: str | None = None
    reason: str | None = None
    points: float = 0.0
    rows: tuple[str, ...] = field(default=(), repr=False)


@dataclass(frozen=True, kw_only=True)
class LabelScore:
    """How well a candidate does on one label.

    `precision` and `recall` are weighted back to traffic, and None for a label never given, or never true.

    A row without an answer gives no label. `points` is the traffic in which the label is `missed` or `added`.
    """

    label: str
    precision: float | None
    recall: float | None
    true_rows: int
    points: float
    missed: tuple[str, ...] = field(repr=False)
    added: tuple[str, ...] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class WrongRow:
    """A row that a candidate got wrong. `answer` is None where there is none, and `problem` then says why."""

    id: str
    category: str
    text: str
    truth: tuple[str, ...]
    answer: tuple[str, ...] | None
    reply: str | None
    problem: str | None
    points: float


@displayed
@dataclass(frozen=True, kw_only=True)
class CandidateMistakes:
    """Over the rows that it was `asked`. The `points` of its `mistakes` add up to all that it lacks of 100% `match`.

    `mistakes` and `labels` run from the costliest down.
    """

    candidate: str
    asked: int
    points: float
    mistakes: tuple[Mistake, ...] = field(repr=False)
    labels: tuple[LabelScore, ...] = field(repr=False)
    wrong: tuple[WrongRow, ...] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class DoubtedTruth:
    """A row on which all who answered, two at least, gave one `answer` that is not the truth."""

    id: str
    category: str
    text: str
    truth: tuple[str, ...]
    answer: tuple[str, ...]
    candidates: tuple[str, ...]
    baseline: bool


@displayed
@dataclass(frozen=True, kw_only=True)
class Mistakes:
    """What each candidate got wrong in a run. With a `category`, that category is taken for all the traffic."""

    run: str
    slice: Slice
    sandbox: bool
    category: str | None
    candidates: dict[str, CandidateMistakes]
    truths_to_check: tuple[DoubtedTruth, ...] = field(repr=False)
