"""An example of one case that a history spreads over several rows."""

from collections import defaultdict
from itertools import islice
from pathlib import Path

from orchestrator.common.text import canonical
from orchestrator.config.keys.history_keys import HistorySettings
from orchestrator.dataset.tables.reader import open_table
from orchestrator.records.rows import RepeatedId

LOOKED_AT = 2000
LONGEST_ID = 40


def repeated_id(history: HistorySettings, root: Path) -> RepeatedId | None:
    """Two of the first rows that differ in their truths, and share a text and a cell that no other text has."""
    if history.combine_rows or not history.columns.truth:
        return None
    with open_table(root, history, (history.columns.text, history.columns.truth), skip_shifted=True) as table:
        text_at, truth_at = table.column(history.columns.text), table.column(history.columns.truth)
        rows = [(line, [canonical(cell) for cell in cells], cells) for line, cells in islice(table, LOOKED_AT)]
    if len({keys[text_at] for _, keys, _ in rows}) == 1:
        return None
    for at, heading in enumerate(table.header):
        if at in (text_at, truth_at) or not all(0 < len(keys[at]) <= LONGEST_ID for _, keys, _ in rows):
            continue
        cases = defaultdict[str, dict[tuple[str, str], tuple[int, str]]](dict)
        for line, keys, cells in rows:
            cases[keys[at]].setdefault((keys[text_at], keys[truth_at]), (line, cells[at].strip()))
        if all(len({text for text, _ in case if text}) <= 1 for case in cases.values()):
            for (first, cell), (second, _), *_ in (case.values() for case in cases.values() if len(case) > 1):
                return RepeatedId(column=heading, id=cell, rows=(first, second))
    return None
