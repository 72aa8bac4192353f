"""What a candidate answered against what was true, for its wrong rows."""

import math
from collections import defaultdict
from collections.abc import Iterable

from orchestrator.records.results.mistake_analysis import CandidateMistakes, Mistake
from orchestrator.report.blocks import Confusions, Square
from orchestrator.report.mistake_tables import Link, label_name, mistake_name, rows_with

MOST_LABELS = 12
SHADES = 4


def confusion_chart(found: CandidateMistakes, link: Link) -> Confusions | None:
    """None where no label was mistaken. An item that is only missed, or only added, stands against "(nothing)"."""
    mistakes = [mistake for mistake in found.mistakes if mistake.reason is None]
    if not mistakes:
        return None
    truths, row_of = _axis((mistake.truth, mistake.points) for mistake in mistakes)
    answers, column_of = _axis((mistake.answer, mistake.points) for mistake in mistakes)
    grid: dict[tuple[int, int], list[Mistake]] = defaultdict(list)
    for mistake in mistakes:
        grid[row_of[mistake.truth], column_of[mistake.answer]].append(mistake)
    points = {place: math.fsum(mistake.points for mistake in own) for place, own in grid.items()}
    costliest = max(points.values()) or 1

    def square(row: int, column: int) -> Square | None:
        if not (own := grid.get((row, column))):
            return None
        name = f"{answers[column]} instead of {truths[row]}" if own[1:] else mistake_name(own[0])
        return Square(
            rows=len(rows := rows_with(own)),
            shade=math.ceil(SHADES * (points[row, column] / costliest)),
            summary=f"{name}: {points[row, column]:.2f} pts",
            view=link(name, rows),
        )

    return Confusions(
        title=f"{found.candidate}: what is confused with what",
        truths=truths,
        answers=answers,
        squares=tuple(tuple(square(row, column) for column in range(len(answers))) for row in range(len(truths))),
        note="Each square counts wrong rows. The darker it is, the more points they cost.",
    )


def _axis(costs: Iterable[tuple[str | None, float]]) -> tuple[tuple[str, ...], dict[str | None, int]]:
    """The headings, costliest first, and each label's place among them. The cheapest labels share one."""
    totals: dict[str | None, float] = defaultdict(float)
    for label, points in costs:
        totals[label] += points
    labels = sorted((label for label in totals if label is not None), key=lambda label: -totals[label])
    headings = [label_name(label) for label in labels]
    if len(labels) > MOST_LABELS + 1:
        headings[MOST_LABELS:] = [f"({len(labels) - MOST_LABELS:,} others)"]
    places: dict[str | None, int] = {label: min(place, len(headings) - 1) for place, label in enumerate(labels)}
    if None in totals:
        places[None] = len(headings)
        headings.append("(nothing)")
    return tuple(headings), places
