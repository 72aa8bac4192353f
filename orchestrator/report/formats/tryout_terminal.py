"""`try`, in a terminal or a pipe: each row as soon as its answers are in."""

import json
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher

from rich.console import Console
from rich.text import Text

from orchestrator.common.text import counted
from orchestrator.common.wording import listed
from orchestrator.metrics.metric_table import computed_metrics
from orchestrator.records.results.tryouts import RowRequest, TriedAnswer, TriedRow, Tryout
from orchestrator.report.blocks import Cell, Table, cells
from orchestrator.report.formats.screen import Screen, table_lines
from orchestrator.report.mistake_tables import items_name
from orchestrator.report.phrases import ABSENT

PROMPT_LINES = 40


class TryoutPrinter:
    """A candidate's first prompt is shown whole. Of later ones, only the lines that differ from it."""

    def __init__(self, console: Console) -> None:
        self._screen = Screen(console)
        self._first_prompts: dict[str, list[str]] = {}

    def row(self, row: TriedRow) -> None:
        screen = self._screen
        truth = ", ".join(row.truth or ()) or "(nothing)"
        table = Table(
            title="",
            columns=("Candidate", "Result", "Answer", "Tokens in, out", "Time", "Reply"),
            rows=tuple(map(_answer_cells, row.answers.values())),
            kind="text",
        )
        screen.show(
            [
                screen.text(f"{row.id} ({row.category})", "bold underline"),
                *self._prompts(row),
                *(() if row.truth is None else screen.prose(screen.text("Truth:", "bold"), truth)),
                *table_lines(screen, table, full=True),
                Text(),
            ]
        )

    def close(self, tryout: Tryout) -> None:
        marks = {
            name: [row.answers[name].scores.get("match") for row in tryout.rows] for name in tryout.rows[0].answers
        }
        right = [f"{name} {own.count(1)}" for name, own in marks.items() if own.count(None) < len(own)]
        rows = counted(len(tryout.rows), "row")
        self._screen.show(
            self._screen.prose(
                self._screen.text("SANDBOX", "bold reverse") if tryout.sandbox else "",
                f"Right, of {rows}: {', '.join(right)}." if right else f"Tried {rows}.",
                "So few support no verdict: `bedrock-eval run` gives one.",
            )
        )

    def _prompts(self, row: TriedRow) -> Iterator[Text]:
        users: dict[tuple[str, ...], list[str]] = {}
        for name, answer in row.answers.items():
            if answer.prompt is not None:
                lines = answer.prompt.splitlines()
                first = self._first_prompts.setdefault(name, lines)
                users.setdefault(_abridged(lines if first is lines else _differing(lines, first)), []).append(name)
        for shown, names in users.items():
            yield self._screen.text(f"Prompt for {listed(names)}:", "bold")
            yield from _quoted(self._screen, shown)
        if not users:
            yield from _quoted(self._screen, _abridged(row.text.splitlines()))


def _quoted(screen: Screen, lines: Iterable[str]) -> Iterator[Text]:
    for line in lines:
        for part in screen.wrap(screen.text(line.expandtabs(4)), screen.console.width - 2):
            yield Text.assemble(("| ", "dim"), part)


def _differing(lines: Sequence[str], first: Sequence[str]) -> list[str]:
    shown: list[str] = []
    for change, _, _, start, end in SequenceMatcher(a=first, b=lines).get_opcodes():
        shown += [f"[{end - start:,} lines as above]"] if change == "equal" and end - start > 2 else lines[start:end]
    return shown


def _abridged(lines: Sequence[str]) -> tuple[str, ...]:
    if len(lines) <= PROMPT_LINES + 1:
        return tuple(lines)
    half, gap = PROMPT_LINES // 2, f"[{len(lines) - PROMPT_LINES:,} more lines, which --show-request prints]"
    return *lines[:half], gap, *lines[-half:]


def _answer_cells(tried: TriedAnswer) -> tuple[Cell, ...]:
    usual = {metric.name for metric in computed_metrics()}
    others = tuple(f"{name} {value:.3g}" for name, value in tried.scores.items() if name not in usual)
    match = tried.scores.get("match")
    return (
        Cell(tried.candidate),
        Cell(ABSENT if match is None else "right" if match else "WRONG", others),
        *cells(
            f"none: {tried.problem}" if tried.answer is None else items_name(tried.answer),
            ABSENT if tried.input_tokens is None else f"{tried.input_tokens:,}, {tried.output_tokens:,}",
            ABSENT if tried.seconds is None else f"{tried.seconds:.2f} s",
            tried.reply or ABSENT,
        ),
    )


def print_requests(requests: Iterable[RowRequest], console: Console) -> None:
    """As an outline in which each text keeps its own lines."""
    screen = Screen(console)
    for each in requests:
        heading = screen.text(f"{each.row}, for {each.candidate}", "bold underline")
        screen.show([heading, *map(screen.text, _outline(each.request)), Text()])


def _outline(value: object) -> Iterator[str]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            first, *others = _outline(item)
            if isinstance(item, dict | list) and item:
                yield from (f"{key}:", *(f"  {line}" for line in (first, *others)))
            else:
                yield from (f"{key}: {first}", *others)
    elif isinstance(value, list) and value:
        for item in value:
            first, *others = _outline(item)
            yield from (f"- {first}", *(f"  {line}" for line in others))
    elif isinstance(value, bytes):
        yield f"[{len(value):,} bytes]"
    elif isinstance(value, str):
        lines = value.expandtabs(4).split("\n")
        yield from ("|", *(f"  {line}" for line in lines)) if lines[1:] else lines
    else:
        yield json.dumps(value)
