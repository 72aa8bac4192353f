"""What `sample` says of a history that has changed since its rows were signed."""

from collections.abc import Iterator, Mapping

from orchestrator.common.text import counted
from orchestrator.common.wording import listed, percent
from orchestrator.dataset.history.history_change import HistoryChange
from orchestrator.records.rows import Sample


def change_lines(change: HistoryChange, sample: Sample) -> Iterator[str]:
    if change.unreadable:
        yield f"The history cannot be read now: {change.unreadable}"
        return
    then = sample.census
    yield "The history has changed since:"
    more, more_usable = change.read - then.read, change.usable - then.usable
    yield f"  Rows: {change.read:,} ({more:+,}). Usable: {change.usable:,} ({more_usable:+,})."
    if change.new_labels:
        new = [f"{label[:80]} ({counted(rows, 'row')})" for label, rows in change.new_labels.items()]
        yield f"  Labels that the draw did not see: {listed(new)}."
    if change.lost_labels:
        yield f"  Labels that no row has now: {listed([label[:80] for label in change.lost_labels])}."
    if moved := moved_shares(sample, change.shares, least=0.001):
        yield f"  Shares of traffic: {listed(moved)}."
    if change.rows_gone or change.rows_altered:
        yield (
            f"  Signed rows that it no longer has: {change.rows_gone:,}. With another text, category or answer: "
            f"{change.rows_altered:,}."
        )


def moved_shares(sample: Sample, now: Mapping[str, float], *, least: float) -> list[str]:
    """Each category whose share has moved by `least` or more since the draw, the furthest first."""
    shares = {c: (float(sample.shares.get(c, 0)), now.get(c, 0)) for c in {**sample.shares, **now}} if now else {}
    moved = [(c, old, new) for c, (old, new) in shares.items() if abs(new - old) >= least]
    moved.sort(key=lambda move: -abs(move[2] - move[1]))
    return [f"{c} from {percent(old, 1)} to {percent(new, 1)}" for c, old, new in moved]
