"""`mistakes`, in a terminal or a pipe."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from orchestrator.records.results.mistake_analysis import CandidateMistakes, Mistakes
from orchestrator.report.blocks import section
from orchestrator.report.formats.terminal import Layout
from orchestrator.report.mistake_tables import (
    TEXT_LENGTH,
    items_name,
    labels_table,
    mistake_name,
    mistakes_table,
    tally,
    truths_table,
    unlinked,
)
from orchestrator.report.phrases import shortened

MOST_LINES = 10
MISTAKES_TO_READ = 3
ROWS_TO_READ = 2


def print_mistakes(mistakes: Mistakes, console: Console, *, full: bool = False) -> None:
    """With `full`, every mistake, label and wrong row."""
    layout, most = Layout(console, full=False), None if full else MOST_LINES
    rows = "the hold-out" if mistakes.slice == "holdout" else "the working sample"
    within = f" in {mistakes.category}, taken as all the traffic" if mistakes.category is not None else ""
    lines = layout.prose(f"{'SANDBOX run' if mistakes.sandbox else 'Run'} {mistakes.run}, on {rows}{within}.")
    if mistakes.slice == "holdout":
        lines += layout.prose("A prompt that is fitted to these rows can no longer be tested on them.")
    for found in mistakes.candidates.values():
        if not found.mistakes:
            lines += [Text(), *layout.prose(layout.text(f"{found.candidate}: {tally(found)}", "bold"))]
            continue
        tables = mistakes_table(found, unlinked, most=most), labels_table(found, unlinked, most=most)
        lines += [*layout.sections([section("", "", *tables)]), *_rows_to_read(layout, found, full=full)]
    lines += layout.sections([section("", "", truths_table(mistakes.truths_to_check, lambda _: None, most))])
    layout.show(lines)


def _rows_to_read(layout: Layout, found: CandidateMistakes, *, full: bool) -> Iterator[Text]:
    wrong = {row.id: row for row in found.wrong}
    for mistake in found.mistakes[: None if full else MISTAKES_TO_READ]:
        yield from (Text(), *layout.prose(layout.text(f"{found.candidate}: {mistake_name(mistake)}", "bold")))
        for row in map(wrong.__getitem__, mistake.rows[: None if full else ROWS_TO_READ]):
            text = row.text if full else shortened(row.text, TEXT_LENGTH)
            yield from layout.prose(layout.text(f"{row.id}:", "dim"), text, hang=4)
            said = f"Reply: {shortened(row.reply, TEXT_LENGTH)}" if row.reply else "No reply."
            answer = said if row.answer is None else f"Answer: {items_name(row.answer)}."
            yield from layout.prose(f"    Truth: {items_name(row.truth)}.", answer, hang=4)
