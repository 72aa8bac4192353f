"""Text and tables fitted to a console. Users' text reaches Rich only as `Text`, never as markup."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from rich.console import Console
from rich.text import Text

from orchestrator.report.blocks import Cell, Table
from orchestrator.report.phrases import one_line

WIDEST_PROSE = 120
WIDEST_NUMBER = 14
"""A column with a longer cell than this holds phrases, and is not aligned on the right."""

_WORDS = {"pass": "pass", "fail": "FAIL", "open": "OPEN"}
_SIGNS = {"pass": "+", "fail": "X", "open": "?"}
_STYLES = {"pass": "green", "fail": "bold red", "open": "bold yellow"}

Lines = list[Text]


@dataclass(frozen=True)
class Screen:
    console: Console

    def show(self, lines: Lines) -> None:
        for line in lines:
            line.rstrip()
        self.console.print(Text("\n").join(lines), soft_wrap=True)

    def text(self, words: str, style: str = "") -> Text:
        """What the console cannot encode is spelled out, as control characters are."""
        encoding = self.console.encoding
        return Text.assemble((one_line(words).encode(encoding, "backslashreplace").decode(encoding), style))

    def prose(self, *parts: str | Text, hang: int = 2) -> Lines:
        whole = Text(" ").join(self.text(part) if isinstance(part, str) else part for part in parts if part)
        first, *others = self.wrap(whole, min(self.console.width, WIDEST_PROSE) - hang)
        return [first, *(Text(" " * hang) + line for line in others)]

    def wrap(self, text: Text, width: int) -> Lines:
        if text.cell_len <= width:
            return [text]
        lines = list(text.wrap(self.console, max(width, 2), overflow="fold"))
        for line in lines:
            line.rstrip()
        return lines


@dataclass(frozen=True)
class Column:
    """`width` is what its cells need; a heading may wrap."""

    heading: Text
    cells: list[Lines]
    width: int


@dataclass(frozen=True)
class Grid:
    """A table's columns in one of the ways that it can be set. A `tight` one has signs for its outcomes."""

    columns: list[Column]
    tight: bool

    @property
    def gutter(self) -> int:
        return 1 if self.tight else 2

    @property
    def width(self) -> int:
        return sum(column.width + self.gutter for column in self.columns) - self.gutter

    def only(self, indexes: list[int]) -> Self:
        return replace(self, columns=[self.columns[index] for index in indexes])

    def lines(self, screen: Screen) -> Iterator[Text]:
        """The widest columns wrap until the table fits. Any room that is left goes to the headings."""
        widths, room = [column.width for column in self.columns], screen.console.width - self.width
        while room < 0 and max(widths) > 2:
            widths[widths.index(max(widths))] -= 1
            room += 1
        for index, column in enumerate(self.columns):
            if 0 < (lack := column.heading.cell_len - widths[index]) <= room:
                widths[index] += lack
                room -= lack
        for row in zip(*([[column.heading], *column.cells] for column in self.columns), strict=True):
            cells = [[p for line in cell for p in screen.wrap(line, w)] for cell, w in zip(row, widths, strict=True)]
            for depth in range(max(map(len, cells))):
                line = Text()
                for cell, width in zip(cells, widths, strict=True):
                    piece = cell[depth] if depth < len(cell) else Text()
                    line.append_text(piece).append(" " * (width + self.gutter - piece.cell_len))
                yield line


def table_lines(screen: Screen, table: Table, *, full: bool) -> Lines:
    """With `full`, nothing is left out; otherwise a figure has at most its first detail."""
    grids = _fitted(screen, table, full=full)
    lines = [line for grid in grids for line in (Text(), *grid.lines(screen))][1:]
    signed = grids[0].tight and any(cell.outcome for row in table.rows for cell in row)
    note = f"{'+ pass, X fail, ? open. ' if signed else ''}{table.note}".strip()
    return lines + (screen.prose(screen.text(note, "dim"), hang=0) if note else [])


def _fitted(screen: Screen, table: Table, *, full: bool) -> list[Grid]:
    """The roomiest setting that fits. Figures that fit in none go on in further grids, and never wrap."""
    room = screen.console.width
    for beside, tight in ((None, False), (0, False)) if full else ((1, False), (0, False), (0, True)):
        grid = _grid(screen, table, beside=beside, tight=tight, full=full)
        if grid.width <= room:
            return [grid]
    if table.kind != "figures":
        return [grid]
    labels, figures = list(range(table.labels)), list(range(table.labels, len(table.columns)))
    for spare in () if full else table.spare:
        labels.remove(spare)
        if (fewer := grid.only(labels + figures)).width <= room:
            return [fewer]
    grid = replace(grid, columns=[replace(column, width=min(column.width, room // 3)) for column in grid.columns])
    parts: list[list[int]] = [[]]
    for index in figures:
        if parts[-1] and grid.only([*labels, *parts[-1], index]).width > room:
            parts.append([])
        parts[-1].append(index)
    return [grid.only(labels + part) for part in parts]


def _grid(screen: Screen, table: Table, *, beside: int | None, tight: bool, full: bool) -> Grid:
    """So many details go `beside` each figure. With `full`, the others go under it."""

    def lines(cell: Cell, width: int, inline: int | None) -> Lines:
        line = screen.text(cell.text)
        line.pad_left(max(width - line.cell_len, 0))
        if cell.outcome:
            line.append(" ").append((_SIGNS if tight else _WORDS)[cell.outcome], _STYLES[cell.outcome])
        if shown := cell.details[:inline]:
            line.append(" ").append_text(screen.text(f"({'; '.join(shown)})", "dim"))
        return [line, *(screen.text(detail, "dim") for detail in cell.details[len(shown) :] if full)]

    columns = []
    for index, name in enumerate(table.columns):
        own = [row[index] for row in table.rows]
        longest = max(len(cell.text) for cell in own)
        aligned = longest if index and table.kind == "figures" and longest <= WIDEST_NUMBER else 0
        cells = [lines(cell, aligned, beside if full or index >= table.labels else 0) for cell in own]
        heading = screen.text(name, "bold")
        longest_word = min(max(map(len, heading.plain.split()), default=1), WIDEST_NUMBER)
        columns.append(Column(heading, cells, max(longest_word, *(line.cell_len for cell in cells for line in cell))))
    return Grid(columns, tight)
