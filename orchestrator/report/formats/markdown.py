"""The decision document as Markdown, fit for a pull request or a CI summary."""

import re
from collections.abc import Iterable, Iterator

from orchestrator.report.blocks import Block, Cell, Notes, Table
from orchestrator.report.contents import Slot, sections_in
from orchestrator.report.headline import qualified
from orchestrator.report.next_step import command_line
from orchestrator.report.phrases import OUTCOME_WORDS, one_line
from orchestrator.report.run_report import Report

_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_MARKUP = re.compile(
    r"""[\\`*\[\]|~#$@]
    | (?<![^\W_])_ | _(?![^\W_])    # within a word, an underscore is plain
    | :(?=//) | (?<=www)\.          # bare addresses would become links
    | ^[-+=](?![\d.]) """,
    re.VERBOSE | re.IGNORECASE,
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s|$)")


def write(report: Report) -> str:
    parts = list(_headline(report))
    for section in sections_in(report, Slot.MARKDOWN):
        if blocks := [part for block in section.blocks for part in _block(block)]:
            parts += [f"## {section.title}", *blocks]
    return "\n\n".join(parts) + "\n"


def escape(text: str) -> str:
    """Text that reads as itself anywhere in a line of GitHub's Markdown."""
    plain = _MARKUP.sub(r"\\\g<0>", one_line(text).strip()).translate(_ENTITIES)
    return _LIST_NUMBER.sub(r"\1\\\2", plain)


def _headline(report: Report) -> Iterator[str]:
    headline = report.headline
    yield f"# {'SANDBOX: ' if headline.sandbox else ''}{escape(headline.name)}: {headline.summary}"
    yield f"**{escape(headline.sentence)}**"
    for flag in headline.flags:
        yield f"> **{flag.label}.** {escape(flag.text)}"
    yield "\n".join(
        f"- **{escape(standing.name)}: {qualified(standing.verdict, standing.qualifiers)}.** {escape(standing.plain)}"
        for standing in report.leading_standings
    )
    for point in headline.points:
        command = f" `{command_line(point.command)}`" if point.command else ""
        yield f"**{point.label}** {escape(point.text)}{command}"
    yield escape(f"{headline.about}.")


def _block(block: Block) -> Iterator[str]:
    if not isinstance(block, Notes | Table) or (isinstance(block, Table) and block.folded):
        return
    if block.title:
        yield f"### {escape(block.title)}"
    if isinstance(block, Notes):
        yield "\n".join(f"- {escape(line)}" for line in block.lines)
        return
    header = [_row(map(escape, block.columns)), _row("---" for _ in block.columns)]
    yield "\n".join([*header, *(_row(map(_cell, row)) for row in block.rows)])
    if note := escape(f"{block.key} {block.footnote}"):
        yield note


def _row(texts: Iterable[str]) -> str:
    return f"| {' | '.join(texts)} |"


def _cell(cell: Cell) -> str:
    stress = "" if cell.outcome == "pass" else "**"
    outcome = f" {stress}{OUTCOME_WORDS[cell.outcome]}{stress}" if cell.outcome else ""
    details = f" ({escape('; '.join(cell.details))})" if cell.details else ""
    return escape(cell.text) + outcome + details
