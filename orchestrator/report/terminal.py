"""The scorecard and the comparison, in a terminal or a pipe. Our own characters are all ASCII."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich.console import Console
from rich.text import Text

from orchestrator.decision.findings import Findings
from orchestrator.report.blocks import Block, Cell, Diff, Notes, Section, Table
from orchestrator.report.headline import Headline, qualified
from orchestrator.report.model import Report
from orchestrator.report.phrases import one_line

GUTTER = 2
WIDEST_PROSE = 120

_VERDICT_STYLES = {"GO": "bold green", "NO-GO": "bold red", "INCONCLUSIVE": "bold yellow"}
_OUTCOMES = {"pass": ("pass", "green"), "fail": ("FAIL", "bold red"), "open": ("OPEN", "bold yellow")}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}

Lines = list[Text]


def print_scorecard(findings: Findings, console: Console, *, full: bool = False) -> None:
    """With `full`, every table of the page but the rows: each step of arithmetic, the judge, the pairs."""
    report, layout = Report(findings), Layout(console, full=full)
    sections: Sequence[Section] = (report.checks, report.categories, report.in_brief)
    if full:
        details = (report.other_scores, report.operations, report.judge, report.pairs, report.history)
        sections = (*report.decision, *details, report.provenance)
    closing = layout.verdict(report.headline)
    layout.show([*layout.headline(report.headline), *layout.sections(sections), Text(), *closing])


def print_comparison(findings: Findings, console: Console) -> None:
    report, layout = Report(findings), Layout(console, full=True)
    lines = [*layout.verdict(report.headline), *layout.sections([report.history])]
    if findings.comparison is None:
        lines += layout.prose("There is no earlier run to compare with.")
    layout.show([*lines, Text(), *layout.flags(report.headline), *layout.prose(report.sample_age)])


@dataclass(frozen=True)
class Layout:
    """Lays blocks out as lines that fit the console. Users' text reaches Rich only as `Text`, never as markup."""

    console: Console
    full: bool

    def show(self, lines: Lines) -> None:
        for line in lines:
            line.rstrip()
        self.console.print(Text("\n").join(lines), soft_wrap=True)

    def text(self, words: str, style: str = "") -> Text:
        encoding = self.console.encoding
        return Text(one_line(words).encode(encoding, "backslashreplace").decode(encoding), style=style)

    def prose(self, *parts: str | Text, indent: int = 0, hang: int = 2) -> Lines:
        whole = Text(" ").join(self.text(part) if isinstance(part, str) else part for part in parts if part)
        first, *others = self._wrap(whole, min(self.console.width, WIDEST_PROSE) - indent - hang)
        return [Text(" " * indent) + first, *(Text(" " * (indent + hang)) + line for line in others)]

    def verdict(self, headline: Headline) -> Lines:
        sandbox = self.text("SANDBOX", "bold reverse") if headline.sandbox else ""
        verdict = self.text(f"{headline.summary}:", _VERDICT_STYLES.get(headline.verdict, "bold"))
        return self.prose(sandbox, verdict, headline.sentence)

    def flags(self, headline: Headline) -> Lines:
        return [line for f in headline.flags for line in self.prose(self.text(f"{f.label}:", "bold yellow"), f.text)]

    def headline(self, headline: Headline) -> Iterator[Text]:
        yield from self.prose(self.text(f"{headline.name}:", "bold"), f"{headline.about}.", *headline.signatures)
        yield from self.flags(headline)
        yield Text()
        for standing in headline.standings:
            style = _VERDICT_STYLES.get(standing.verdict, "bold")
            verdict = self.text(f"{qualified(standing.verdict, standing.qualifiers)}.", style)
            yield from self.prose(self.text(f"{standing.name}:", "bold"), verdict, standing.reason, *standing.caveats)

    def sections(self, sections: Iterable[Section]) -> Iterator[Text]:
        for section in sections:
            if section.blocks and self.full:
                yield from (Text(), self.text(section.title.upper(), "bold underline"))
            for block in section.blocks:
                if lines := self._block(block):
                    yield from (Text(), *lines)

    def _block(self, block: Block) -> Lines:
        if not isinstance(block, Notes | Diff | Table):
            return []
        titled = block.title and (self.full or isinstance(block, Table))
        lines = self.prose(self.text(block.title, "bold")) if titled else []
        if isinstance(block, Notes):
            return lines + [line for sentence in block.lines for line in self.prose(sentence)]
        if isinstance(block, Diff):
            return lines + [self.text(line, _DIFF_STYLES.get(line[:1], "")) for line in block.lines]
        return lines + self._table(block) + (self.prose(self.text(block.note, "dim"), hang=0) if block.note else [])

    def _table(self, table: Table) -> Lines:
        """As many details as fit beside each figure. Figures that still do not fit go on in a second table."""
        for beside in (None, 1, 0) if self.full else (1, 0):
            columns = self._columns(table, beside)
            widths = [max(line.cell_len for cell in column[1:] for line in cell) for column in columns]
            widths = [max(width, min(column[0][0].cell_len, 10)) for width, column in zip(widths, columns, strict=True)]
            if self._spare(widths) >= 0:
                break
        labels = table.labels if table.kind == "figures" else len(widths)
        if self._spare(widths) < 0:
            widths = [min(width, max(self.console.width // 3, 8)) if labels < len(widths) else width for width in widths]
        parts: list[list[int]] = [[]]
        for index in range(labels, len(widths)):
            if parts[-1] and self._spare([widths[i] for i in (*range(labels), *parts[-1], index)]) < -widths[0] // 3:
                parts.append([])
            parts[-1].append(index)
        lines: Lines = []
        for part in parts:
            shown = [*range(labels), *part]
            lines += [Text()] if lines else []
            lines += self._grid([columns[i] for i in shown], [widths[i] for i in shown])
        return lines

    def _columns(self, table: Table, beside: int | None) -> list[list[Lines]]:
        """By column, then by row. With `full`, the details that are not `beside` a figure go under it."""
        columns = []
        for index, heading in enumerate(table.columns):
            cells = [row[index] for row in table.rows]
            described = self.full or index >= table.labels
            width = max(self.text(cell.text).cell_len for cell in cells) if index >= table.labels else 0
            aligned = width if table.kind == "figures" and width <= 14 else 0
            shown = [self._cell(cell, aligned, beside if described else 0) for cell in cells]
            columns.append([[self.text(heading, "bold")], *shown])
        return columns

    def _cell(self, cell: Cell, width: int, beside: int | None) -> Lines:
        line = self.text(cell.text)
        line.pad_left(max(width - line.cell_len, 0))
        if cell.outcome:
            line = Text.assemble(line, " ", _OUTCOMES[cell.outcome])
        inline = cell.details[:beside]
        if inline:
            line = Text.assemble(line, " ", self.text(f"({'; '.join(inline)})", "dim"))
        return [line, *(self.text(detail, "dim") for detail in cell.details[len(inline) :] if self.full)]

    def _grid(self, columns: list[list[Lines]], widths: list[int]) -> Iterator[Text]:
        while self._spare(widths) < 0 and max(widths) > 1:
            widths[widths.index(max(widths))] -= 1
        for index, column in enumerate(columns):
            widths[index] += max(min(column[0][0].cell_len - widths[index], self._spare(widths)), 0)
        for row in zip(*columns, strict=True):
            cells = [[p for line in cell for p in self._wrap(line, w)] for cell, w in zip(row, widths, strict=True)]
            for depth in range(max(map(len, cells))):
                line = Text()
                for cell, width in zip(cells, widths, strict=True):
                    piece = cell[depth] if depth < len(cell) else Text()
                    line.append_text(piece).append(" " * (width + GUTTER - piece.cell_len))
                yield line

    def _wrap(self, text: Text, width: int) -> Lines:
        if text.cell_len <= width:
            return [text]
        lines = list(text.wrap(self.console, max(width, 2), overflow="fold"))
        for line in lines:
            line.rstrip()
        return lines

    def _spare(self, widths: list[int]) -> int:
        return self.console.width - sum(widths) - GUTTER * (len(widths) - 1)
