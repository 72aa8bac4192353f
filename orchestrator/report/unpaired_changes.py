"""A run against one on other rows, as a table and as sentences."""

from collections.abc import Iterator

from orchestrator.metrics import figures
from orchestrator.records.readings import Reading
from orchestrator.records.results.comparisons import CandidateChange, UnpairedChange
from orchestrator.report.blocks import Cell, Table, details
from orchestrator.report.phrases import category_name


def unpaired_tables(name: str, change: CandidateChange) -> Iterator[Table]:
    for metric in dict.fromkeys(each.metric for each in change.unpaired):
        lines = [each for each in change.unpaired if each.metric == metric]
        yield Table(
            title=f"{name}: change in {metric}, on different rows",
            columns=("Category", "Before", "Now", "Change", "95% bounds"),
            rows=tuple(map(_line, lines if len(lines) > 2 else lines[:1])),
            note="All traffic has both runs at today's shares. A change is named only when its bounds leave out zero.",
        )


def unpaired_lines(change: CandidateChange, leading_metric: str, reference: str) -> Iterator[str]:
    """The change in the leading metric, and each one that is shown to be for the worse."""
    for each in change.unpaired:
        if each.shown == "worse" or (each.metric, each.category) == (leading_metric, None):
            where = "" if each.category is None else f" in {each.category}"
            moved = f"{_moved(each)} ({figures.interval(each.metric, each, change=True)})"
            yield f"{change.candidate} since run {reference}, on different rows: {each.metric}{where} {moved}."


def _line(change: UnpairedChange) -> tuple[Cell, ...]:
    def level(reading: Reading) -> Cell:
        return Cell(figures.estimate(change.metric, reading), details(figures.row_count(reading)))

    bounds = figures.interval(change.metric, change, change=True)
    return (
        Cell(category_name(change.category)),
        level(change.before),
        level(change.now),
        Cell(_moved(change)),
        Cell(bounds),
    )


def _moved(change: UnpairedChange) -> str:
    return ", ".join(details(figures.estimate(change.metric, change, change=True), change.shown))
