"""The parts that a report is made of. They hold plain text; each form escapes it in its own way."""

from dataclasses import dataclass
from typing import Literal

from orchestrator.records.verdict import Outcome

type Tone = Literal["yes", "no", "wait", "none"]
"""The colour of a verdict. Only a final GO is a yes."""

_UNDECIDED = "Undecided: the evidence is not enough to pass or fail it."


@dataclass(frozen=True, kw_only=True)
class View:
    """A selection of rows. `show` is "all", "failures", "passes", "unscored" or the name of a `Selection`."""

    candidate: str
    metric: str | None = None
    category: str | None = None
    show: str = "all"


@dataclass(frozen=True, kw_only=True)
class Plot:
    """A reading drawn on an axis. Every position is a percentage of the axis's length."""

    estimate: float
    best_case: float
    lower: float
    upper: float
    bar: float | None
    baseline: float | None

    @property
    def has_range(self) -> bool:
        return self.lower != self.upper

    @property
    def has_best_case(self) -> bool:
        return self.best_case != self.estimate


@dataclass(frozen=True)
class Cell:
    """A figure or a phrase. `details` runs from the most telling to the least, so a form may stop early.

    `short` can stand in for `text` where there is no room. `view` has the rows that it counts, and `links` those of
    any detail that counts others.
    """

    text: str
    details: tuple[str, ...] = ()
    outcome: Outcome | None = None
    plot: Plot | None = None
    view: View | None = None
    short: str = ""
    links: frozendict[str, View] = frozendict()


@dataclass(frozen=True, kw_only=True)
class Table:
    """The first cell of a row names it.

    In a table of `figures`, the first `labels` columns describe the row, and must be repeated if a narrow
    form splits the others. It may leave out the `spare` ones, by index. `key` explains the cells'
    details, for a form that shows them. A `folded` table starts closed.
    """

    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    kind: Literal["figures", "steps", "text"] = "figures"
    labels: int = 1
    spare: tuple[int, ...] = ()
    note: str = ""
    key: str = ""
    axis: tuple[str, str] | None = None
    plotted: Literal["score", "difference"] = "score"
    folded: bool = False

    @property
    def plots(self) -> list[Plot]:
        return [cell.plot for row in self.rows for cell in row if cell.plot]

    @property
    def footnote(self) -> str:
        """The note, and what the one outcome that is not an everyday word means."""
        undecided = any(cell.outcome == "open" for row in self.rows for cell in row)
        return " ".join(details(self.note, _UNDECIDED if undecided else None))


@dataclass(frozen=True)
class Notes:
    """Sentences, each of which stands alone."""

    title: str
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Diff:
    """A unified diff."""

    title: str
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Mark:
    """A label at a position, as a percentage of an axis."""

    at: float
    label: str


@dataclass(frozen=True, kw_only=True)
class Histogram:
    """A chart of how times are spread. `heights` are percentages of the tallest bin."""

    name: str
    summary: str
    heights: tuple[float, ...]
    p95: float | None


@dataclass(frozen=True, kw_only=True)
class Distributions:
    """A histogram for each candidate, on one axis."""

    title: str
    histograms: tuple[Histogram, ...]
    ticks: tuple[Mark, ...]
    ceiling: Mark | None


@dataclass(frozen=True, kw_only=True)
class Point:
    """A candidate on the chart of score against cost.

    Its `number` is drawn at `badge`, which is near it and clear of the others.
    """

    name: str
    number: int
    verdict: str
    tone: Tone
    badge: tuple[float, float]
    summary: str
    x: float
    y: Plot


@dataclass(frozen=True, kw_only=True)
class Scatter:
    title: str
    points: tuple[Point, ...]
    x_ticks: tuple[Mark, ...]
    y_ticks: tuple[Mark, ...]
    x_bar: Mark | None
    y_bar: Mark | None
    note: str


@dataclass(frozen=True, kw_only=True)
class Square:
    """One cell of the confusion chart. `shade` runs from 1, the lightest, to 4."""

    rows: int
    shade: int
    summary: str
    view: View | None


@dataclass(frozen=True, kw_only=True)
class Confusions:
    """A chart of which label is given for which truth.

    `squares` has a line for each of `truths`, with a place for each of `answers`.
    """

    title: str
    truths: tuple[str, ...]
    answers: tuple[str, ...]
    squares: tuple[tuple[Square | None, ...], ...]
    note: str
    folded: bool = False


Block = Table | Notes | Diff | Distributions | Scatter | Confusions


@dataclass(frozen=True)
class Section:
    """A titled part of a report. `key` is its anchor in the page."""

    key: str
    title: str
    blocks: tuple[Block, ...]


def cells(*texts: str) -> tuple[Cell, ...]:
    return tuple(map(Cell, texts))


def details(*texts: str | None) -> tuple[str, ...]:
    """Those that say something."""
    return tuple(text for text in texts if text)


def section(key: str, title: str, *blocks: Block | None) -> Section:
    """A section of those blocks that have something in them."""
    return Section(key, title, tuple(block for block in blocks if block and not _empty(block)))


def _empty(block: Block) -> bool:
    if isinstance(block, Table):
        return not block.rows
    return isinstance(block, Notes | Diff) and not block.lines
