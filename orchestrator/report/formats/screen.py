"""Text and tables fitted to a console. Users' text reaches Rich only as `Text`, never as markup."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from rich.console import Console
from rich.text import Text

from orchestrator.report.blocks import Cell, Table, details
from orchestrator.report.phrases import OUTCOME_WORDS, one_line

WIDEST_PROSE = 120
LONGEST_WORD = 22
WIDEST_NUMBER = 14
"""A column with a longer cell than this holds phrases, and is not aligned on the right."""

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


@dataclass(frozen=True, kw_only=True)
class Setting:
    """One way to set a table. So many details go `beside` each figure (None for all), and the rest `under` it.

    A row's labels keep their details only where all go beside. A `short` setting uses the cells' short texts; a
    `tight` one has narrow gutters, and signs for its outcomes.
    """

    beside: int | None = 0
    under: bool = False
    short: bool = False
    tight: bool = False
    aligned: bool = True


_FULL_SETTINGS = (Setting(beside=None, under=True), Setting(under=True, aligned=False))
_BRIEF_SETTINGS = (Setting(beside=1), Setting(), Setting(short=True), Setting(short=True, tight=True))


@dataclass(frozen=True)
class GridColumn:
    """`width` is what its cells need, and `least` what they need if they wrap. A heading may always wrap."""

    heading: Text
    cells: list[Lines]
    width: int
    least: int


@dataclass(frozen=True)
class Grid:
    """A table's columns in one of the ways that it can be set."""

    columns: list[GridColumn]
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
        """Columns wrap until the table fits, between words if they can. Any room that is left goes to the headings."""
        widths, room = [column.width for column in self.columns], screen.console.width - self.width
        while room < 0 and max(widths) > 2:
            slack = [(width - column.least, width) for width, column in zip(widths, self.columns, strict=True)]
            widths[slack.index(max(slack)) if max(slack)[0] > 0 else widths.index(max(widths))] -= 1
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
    signs = "+ pass, X fail, ? undecided." if signed else None
    note = " ".join(details(signs, table.key if full else None, table.footnote))
    return lines + (screen.prose(screen.text(note, "dim"), hang=0) if note else [])


def _fitted(screen: Screen, table: Table, *, full: bool) -> list[Grid]:
    """The roomiest setting that fits. Figures that fit in none go on in further grids."""
    room = screen.console.width
    for setting in _FULL_SETTINGS if full else _BRIEF_SETTINGS:
        if (grid := _grid(screen, table, setting)).width <= room:
            return [grid]
    if table.kind != "figures":
        return [grid]
    labels, figures = list(range(table.labels)), list(range(table.labels, len(table.columns)))
    for spare in () if full else table.spare:
        labels.remove(spare)
        if (fewer := grid.only(labels + figures)).width <= room:
            return [fewer]
    wrapped = _grid(screen, table, replace(setting, aligned=False)).only(labels + figures)
    if sum(column.least + wrapped.gutter for column in wrapped.columns) - wrapped.gutter <= room:
        return [wrapped]
    grid = replace(grid, columns=[replace(column, width=min(column.width, room // 3)) for column in grid.columns])
    parts: list[list[int]] = [[]]
    for index in figures:
        if parts[-1] and grid.only([*labels, *parts[-1], index]).width > room:
            parts.append([])
        parts[-1].append(index)
    return [grid.only(labels + part) for part in parts]


def _grid(screen: Screen, table: Table, setting: Setting) -> Grid:
    columns = []
    for index, name in enumerate(table.columns):
        own = [row[index] for row in table.rows]
        if setting.short:
            own = [replace(cell, text=cell.short or cell.text) for cell in own]
        if index < table.labels and setting.beside is not None and table.kind == "figures":
            own = [replace(cell, details=()) for cell in own]
        longest = max(len(cell.text) for cell in own)
        numbers = table.kind == "figures" and index and longest <= WIDEST_NUMBER
        numbers = numbers and (index >= table.labels or not any(cell.short for cell in own))
        cells = [_cell_lines(screen, cell, setting, longest if numbers and setting.aligned else 0) for cell in own]
        heading = screen.text(name, "bold")
        least = max(_longest_word(heading.plain), *(_longest_word(cell.text) + 2 * bool(cell.outcome) for cell in own))
        width = max(line.cell_len for cell in cells for line in cell)
        if setting.under and index >= table.labels:
            least = max(least, min(width, LONGEST_WORD))
        columns.append(GridColumn(heading, cells, max(width, _longest_word(heading.plain)), least))
    return Grid(columns, setting.tight)


def _cell_lines(screen: Screen, cell: Cell, setting: Setting, width: int) -> Lines:
    line = screen.text(cell.text)
    line.pad_left(max(width - line.cell_len, 0))
    if cell.outcome:
        line.append(" ").append((_SIGNS if setting.tight else OUTCOME_WORDS)[cell.outcome], _STYLES[cell.outcome])
    if beside := cell.details[: setting.beside]:
        line.append(" ").append_text(screen.text(f"({'; '.join(beside)})", "dim"))
    return [line, *(screen.text(detail, "dim") for detail in cell.details[len(beside) :] if setting.under)]


def _longest_word(text: str) -> int:
    return min(max(map(len, text.split()), default=1), LONGEST_WORD)
