"""A difference between two sets of answers as cells, and the rows behind it."""

from collections.abc import Sequence

from orchestrator.common.wording import listed
from orchestrator.metrics import figures
from orchestrator.records.results.comparisons import Difference
from orchestrator.report.axis import Axis, extent
from orchestrator.report.blocks import Cell, details
from orchestrator.report.phrases import ABSENT, direction_of
from orchestrator.report.row_sets import difference_view

LISTED_ROWS = 40
"""The most row ids in one list. The page links to them all."""


def change_axis(differences: Sequence[Difference]) -> Axis:
    return Axis.spanning([0, *extent(differences)], steps=10)


def change_cell(difference: Difference | None, axis: Axis, reference: str | None = None) -> Cell:
    if difference is None:
        return Cell(ABSENT)
    metric = difference.metric
    counts = {f"{cell.text} {word}": cell.view for word, cell in flipped_cells(difference, reference).items()}
    return Cell(
        ", ".join(details(figures.estimate(metric, difference, change=True), direction_of(difference))),
        details(figures.interval(metric, difference, change=True), *counts, unscored_count(difference)),
        plot=axis.plot(difference, bar=0),
        view=difference_view(difference, reference) if difference.better or difference.worse else None,
        links=frozendict({count: view for count, view in counts.items() if view}),
    )


def flipped_cells(difference: Difference, reference: str | None) -> dict[str, Cell]:
    return {
        word: Cell(f"{len(rows):,}", view=difference_view(difference, reference, f"is {word} than") if rows else None)
        for word, rows in (("better", difference.better), ("worse", difference.worse))
    }


def unscored_count(difference: Difference) -> str:
    return f"{difference.unscored:,} unscored" if difference.unscored else ""


def row_ids(rows: Sequence[str]) -> str:
    return listed(list(rows), most=LISTED_ROWS)
