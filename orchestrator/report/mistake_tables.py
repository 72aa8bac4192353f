"""A candidate's mistakes and labels as tables, for the page and the terminal alike."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from math import fsum

from orchestrator.common.wording import listed, percent
from orchestrator.records.results.mistake_analysis import CandidateMistakes, DoubtedTruth, Mistake
from orchestrator.report.blocks import Cell, Table, View, cells
from orchestrator.report.phrases import ABSENT, shortened

LABEL_LENGTH = 60
TEXT_LENGTH = 160

type Link = Callable[[str, Sequence[str]], View | None]
"""Gives the view that opens exactly those rows under that name, in a form that has links."""


def unlinked(_name: str, _rows: Sequence[str]) -> None:
    return None


def label_name(label: str | None) -> str:
    return shortened(label or "", LABEL_LENGTH)


def items_name(items: Sequence[str]) -> str:
    return ", ".join(map(label_name, items)) or "(nothing)"


def mistake_name(mistake: Mistake) -> str:
    truth, answer = label_name(mistake.truth), label_name(mistake.answer)
    return {
        "confused": f"{answer} instead of {truth}",
        "missed": f"missing {truth}",
        "added": f"extra {answer}",
        "failed": f"answer {label_name(mistake.reason)}",
        "unscored": f"unscored: {label_name(mistake.reason)}",
    }[mistake.kind]


def rows_with(mistakes: Iterable[Mistake]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(row for mistake in mistakes for row in mistake.rows))


def tally(found: CandidateMistakes) -> str:
    return f"{len(found.wrong):,} of {found.asked:,} rows are not right, which costs {found.points:.2f} pts of match"


def mistakes_table(found: CandidateMistakes, link: Link, *, most: int | None) -> Table:
    """Beyond the first `most`, there is a line for each kind, so that the table still holds every wrong row."""
    categories = {row.id: row.category for row in found.wrong}
    lines = [(mistake_name(mistake), [mistake]) for mistake in found.mistakes[:most]]
    others = found.mistakes[len(lines) :]
    for kind, plural in _PLURALS.items():
        if alike := [mistake for mistake in others if mistake.kind == kind]:
            lines.append((f"{len(alike):,} other {plural}" if alike[1:] else mistake_name(alike[0]), alike))

    def line(name: str, mistakes: list[Mistake]) -> tuple[Cell, ...]:
        rows = rows_with(mistakes)
        places = [f"{place} ({count:,})" for place, count in Counter(categories[row] for row in rows).most_common()]
        points = f"{fsum(mistake.points for mistake in mistakes):.2f}"
        return Cell(name), Cell(points), _count(name, rows, link), Cell(listed(places, most=1))

    return Table(
        title=f"{found.candidate}: {tally(found)}",
        columns=("Mistake", "Points", "Rows", "Categories"),
        rows=tuple(line(*each) for each in lines),
        note="A point is 1% of the traffic. A row with several mistakes shares its points between them.",
    )


_PLURALS = frozendict(
    confused="confusions",
    missed="missing items",
    added="extra items",
    failed="kinds of unusable answer",
    unscored="reasons for no answer",
)


def labels_table(found: CandidateMistakes, link: Link, *, most: int | None) -> Table:
    shown = found.labels[:most]
    rows = tuple(
        (
            *cells(label_name(score.label), f"{score.points:.2f}", _rate(score.precision), _rate(score.recall)),
            Cell(f"{score.true_rows:,}"),
            _count(f"{label_name(score.label)} is true and not given", score.missed, link),
            _count(f"{label_name(score.label)} is given and not true", score.added, link),
        )
        for score in shown
    )
    note = "Weighted back to traffic. Points are the traffic in which the label is missed or added."
    if len(shown) < len(found.labels):
        note += f" These are the costliest {len(shown)} of {len(found.labels):,}; `mistakes --all` lists them all."
    return Table(
        title=f"{found.candidate}: precision and recall of each label",
        columns=("Label", "Points", "Precision", "Recall", "True in", "Missed", "Added"),
        rows=rows,
        note=note,
    )


def truths_table(
    truths: Sequence[DoubtedTruth], view: Callable[[DoubtedTruth], View | None], most: int | None
) -> Table:
    shown = truths[:most]
    note = "All who answered these rows agree, and differ from the truth. The history may be what is wrong."
    if len(shown) < len(truths):
        note += f" These are the first {len(shown)}; `mistakes --all` lists them all."
    return Table(
        title=f"Truths to check: {len(truths):,}",
        columns=("Row", "Text", "Truth", "Agreed answer"),
        rows=tuple(
            (
                Cell(row.id),
                Cell(shortened(row.text, TEXT_LENGTH), view=view(row)),
                *cells(items_name(row.truth), items_name(row.answer)),
            )
            for row in shown
        ),
        kind="text",
        note=note,
    )


def _count(name: str, rows: Sequence[str], link: Link) -> Cell:
    return Cell(f"{len(rows):,}", view=link(name, rows) if rows else None)


def _rate(rate: float | None) -> str:
    return ABSENT if rate is None else percent(rate, 1)
