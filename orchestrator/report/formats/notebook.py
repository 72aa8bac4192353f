"""The decision document as a notebook's output: no script and no style, so it takes the notebook's own."""

from collections.abc import Iterator

from orchestrator.common.display import element, output, table
from orchestrator.report.blocks import Block, Cell, Notes, Table
from orchestrator.report.contents import Slot, sections_in
from orchestrator.report.headline import qualified
from orchestrator.report.next_step import command_line
from orchestrator.report.run_report import Report


def write(report: Report) -> str:
    parts = list(_headline(report))
    for section in sections_in(report, Slot.MARKDOWN):
        if blocks := "".join(part for block in section.blocks for part in _block(block)):
            parts.append(f"<details>{element('summary', section.title)}{blocks}</details>")
    return output(parts)


def _headline(report: Report) -> Iterator[str]:
    headline = report.headline
    yield element("h3", f"{'SANDBOX: ' if headline.sandbox else ''}{headline.name}: {headline.summary}")
    yield element("p", headline.sentence)
    for flag in headline.flags:
        yield element("blockquote", f"{flag.label}. {flag.text}")
    standings = report.leading_standings
    rows = ((s.name, qualified(s.verdict, s.qualifiers), s.plain) for s in standings)
    yield table(("Candidate", "Verdict", "Why"), rows, total=len(standings))
    for point in headline.points:
        yield element("p", f"{point.label} {point.text} {command_line(point.command) if point.command else ''}")


def _block(block: Block) -> Iterator[str]:
    if isinstance(block, Notes):
        yield element("h5", block.title)
        yield from (element("p", line) for line in block.lines)
    elif isinstance(block, Table) and not block.folded:
        yield element("h5", block.title)
        yield table(block.columns, (map(_cell, row) for row in block.rows), total=len(block.rows))
        yield element("p", f"{block.key} {block.note}")


def _cell(cell: Cell) -> str:
    details = f"({'; '.join(cell.details)})" if cell.details else None
    return " ".join(filter(None, (cell.text, cell.outcome, details)))
