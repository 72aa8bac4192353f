"""How today's history differs from the one that a sample was drawn from."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from orchestrator.common.errors import InputError
from orchestrator.common.labels import label_set
from orchestrator.config.config import Config
from orchestrator.dataset.history.scan import Keeping
from orchestrator.dataset.history.shortlist import read_history, shares_now
from orchestrator.records.rows import Draw, Row


@dataclass(frozen=True, kw_only=True)
class HistoryChange:
    """The history as it is now. `unreadable` says why not, if it cannot be read.

    `new_labels` has the rows of each. A draw that did not count its labels lends those of its own rows.
    `shares` is empty where shares are stated. The last two count drawn rows, of either side.
    """

    unreadable: str | None = None
    read: int = 0
    usable: int = 0
    new_labels: dict[str, int] = field(default_factory=dict)
    lost_labels: tuple[str, ...] = ()
    shares: dict[str, float] = field(default_factory=dict)
    rows_gone: int = 0
    rows_altered: int = 0


def history_change(config: Config, root: Path, draw: Draw) -> HistoryChange | None:
    """None if nothing has changed. The drawn rows stand either way, so a bad export is no error."""
    drawn = {row.id: row for row in (*draw.working.rows, *draw.holdout.rows)}
    try:
        history = read_history(config, root, Keeping(most=len(drawn), only=frozenset(drawn)))
        strata = history.tally.counted_strata()
        found = {row.id: row for stratum in strata for row in history.rows(stratum.category)}
    except InputError as error:
        return HistoryChange(unreadable=str(error))
    altered = sum(_scored_on(row) != _scored_on(drawn[row_id]) for row_id, row in found.items())
    shares = {} if config.settings.sample.shares else shares_now(draw.working, strata)
    same_shares = all(share == float(draw.working.shares.get(name, -1)) for name, share in shares.items())
    same_rows = len(found) == len(drawn) and not altered
    if history.census.file_hash == draw.working.census.file_hash and same_shares and same_rows:
        return None
    then = draw.label_rows or Counter(label for row in drawn.values() for label in row.truth)
    now = None if config.settings.history.free_text else history.truths.label_rows()
    return HistoryChange(
        read=history.census.read,
        usable=history.census.usable,
        new_labels={} if now is None else _without(now, then),
        lost_labels=() if now is None else tuple(_without(then, now)),
        shares=shares,
        rows_gone=len(drawn) - len(found),
        rows_altered=altered,
    )


def _scored_on(row: Row) -> object:
    return row.text, label_set([row.category]), label_set(row.truth), label_set(row.baseline or ()), row.fields


def _without(labels: Mapping[str, int], others: Mapping[str, int]) -> dict[str, int]:
    known = label_set(others)
    return {label: rows for label, rows in labels.items() if not label_set([label]) <= known}
