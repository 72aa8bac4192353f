"""What `init` counts over the whole of a history, once its columns are chosen."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.common.text import canonical
from orchestrator.config.keys.history_keys import HistorySettings, TableSettings
from orchestrator.dataset.history.cells import Cells
from orchestrator.dataset.history.combining import combined_rows
from orchestrator.dataset.history.dates import Dates
from orchestrator.dataset.prompts.attached_files import paths_in
from orchestrator.dataset.tables.reader import open_table
from orchestrator.scaffold.guesses.column_contents import is_blank

MOST_TEXTS = 20_000

_ANY_TEXT = "any text"
"""Stands for every truth that is free text, since there may be a million and only their number matters."""


@dataclass(frozen=True, kw_only=True)
class CaseCounts:
    """Of the cases that have a text or a file. `texts` holds hashes, by whether the truth is blank.

    With `repeated_cases`, some rows share an id and a text, and not a truth. `labels` counts cases by true label.
    """

    pairs: Counter[tuple[str, str]]
    texts: dict[bool, set[int]]
    dates: set[str]
    markers: set[str]
    ids_differ: bool
    repeated_cases: bool
    labels: Counter[str]
    baselines: list[str]
    split_number: str | None


def tally_of(history: HistorySettings) -> CaseCounts:
    """The dates have a pass of their own: rows cannot be combined by them until their order is known."""
    dates = _cells_of(history, history.columns.date) if history.columns.date else set()
    history = replace(history, columns=(columns := replace(history.columns, date=None)))
    wanted = [columns.text, columns.truth, columns.category, columns.id, columns.baseline]
    wanted += [columns.images, columns.documents, columns.messages]
    pairs, markers, read = Counter[tuple[str, str]](), set(map(canonical, filter(is_blank, dates))), Cells(history)
    firsts: dict[int, tuple[int, int]] = {}
    repeated_cases, baselines = False, set[str]()
    texts: dict[bool, set[int]] = {True: set(), False: set()}
    with open_table(Path(), history, list(filter(None, wanted)), skip_shifted=True) as table:
        places = [table.column(name) if name else None for name in wanted]
        rows: Iterable[tuple[int, Sequence[str]]] = table
        if history.combine_rows:
            rows = combined_rows(table, history, read, Dates("", None, tuple), Counter())
        for _, row in rows:
            text, truth, category, name, baseline, *attached = ("" if at is None else row[at].strip() for at in places)
            markers.update(canonical(c) for c in (text, truth, category, baseline) if c and not read.plain(c))
            markers.update(canonical(c) for c in attached if c and not read.plain(c))
            if not (read.plain(text) or any(paths_in(read.plain(cell)) for cell in attached[:2])):
                continue
            baselines.add(baseline)
            if name:
                first_text, first_truth = firsts.setdefault(hash(name), (hash(text), hash(truth)))
                repeated_cases |= first_text == hash(text) and first_truth != hash(truth)
            if history.free_text:
                truth = "" if read.truth(truth) is None else _ANY_TEXT
            pairs[category, truth] += 1
            if len(alike := texts[not read.plain(truth)]) < MOST_TEXTS:
                alike.add(hash((canonical(text), *attached)))
    labels = Counter[str]()
    if not history.list_separator and any(c.startswith("[") for c in (*baselines, *(truth for _, truth in pairs))):
        read = Cells(replace(history, list_separator=";"))  # A late row may be the first to hold a list.
    for (_, truth), cases in () if history.free_text else pairs.items():
        labels.update(dict.fromkeys(read.whole(read.truth(truth) or ()), cases))
    answered = sorted({label for cell in baselines for label in read.whole(read.baseline(cell) or ())})
    return CaseCounts(
        pairs=pairs,
        texts=texts,
        dates=set(filter(read.plain, dates)),
        markers=markers,
        ids_differ=len(firsts) == pairs.total(),
        repeated_cases=repeated_cases,
        labels=labels,
        baselines=answered,
        split_number=read.split_number,
    )


def _cells_of(settings: TableSettings, column: str) -> set[str]:
    with open_table(Path(), settings, [column], skip_shifted=True) as table:
        at = table.column(column)
        return {row[at].strip() for _, row in table}
