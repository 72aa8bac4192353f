"""Guessing, from a history alone, which column holds what and how its cells are written."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from orchestrator.common.errors import InputError
from orchestrator.common.text import canonical
from orchestrator.config.keys.history_keys import Columns, HistorySettings, TableSettings
from orchestrator.dataset.history.categories import MAX_CATEGORIES, MAX_CATEGORY_CHARACTERS
from orchestrator.dataset.history.cells import Cells
from orchestrator.dataset.tables.reader import open_table

LOOKED_AT = 20_000
"""The rows that choose the columns. Categories, labels and blanks are then counted over the whole file."""

NO_CATEGORY = "uncategorised"

_MISSING = ("NA", "N/A", "#N/A", "NULL", "NaN")
_FIGURE = re.compile(r"[\W\d_]+")
# Words in a heading that suggest each role, the likeliest first.
_HINTS = {
    "id": "id key ref reference number no",
    "text": "text shorttext description callout message utterance query question body summary notes",
    "baseline": "baseline guess predicted prediction coordinator draft suggested",
    "truth": "truth gold actual used label labels answer target intent parts part tags resolution",
    "category": "category stratum shape segment system group queue channel kind type class",
}


@dataclass(frozen=True, kw_only=True)
class Survey:
    """`traffic` and `labelled` count rows by category. `texts` is how many labelled ones differ, up to a cap."""

    history: HistorySettings
    header: tuple[str, ...]
    rows: int
    unlabelled: int
    texts: int
    traffic: dict[str, int]
    labelled: dict[str, int]
    labels: dict[str, int]


def survey(root: Path, table: TableSettings, given: Mapping[str, str]) -> Survey:
    """`given` has the columns that the user named, by role."""
    with open_table(root, table, list(given.values()), skip_shifted=True) as opened:
        rows = [cells for _, cells in islice(opened, LOOKED_AT)]
        named = {role: opened.header[opened.column(name)] for role, name in given.items()}
        times = Counter(map(canonical, opened.header))
        usable = {name: at for at, name in enumerate(opened.header) if name and times[canonical(name)] == 1}
    if not rows:
        raise InputError(f"{opened.name} has a header and no rows. Export some history first.")
    blanks = {"", *_MISSING}
    values = {name: [row[at].strip() for row in rows if row[at].strip() not in blanks] for name, at in usable.items()}
    columns = _columns(opened.name, values, named, len(rows))
    history = HistorySettings(
        path=table.path,
        encoding=table.encoding,
        sheet=table.sheet,
        columns=columns,
        list_separator=_separator(values[columns.truth]),
        blank_truth="unlabelled",
        missing_values=_MISSING,
    )
    return _counted(root, history)


def _columns(table: str, values: Mapping[str, list[str]], named: Mapping[str, str], rows: int) -> Columns:
    chosen = dict(named)
    if len(set(chosen.values())) < len(chosen):
        raise InputError("--text, --truth and --category must name different columns.")

    def free(fits: Callable[[list[str]], bool]) -> list[str]:
        return [name for name, cells in values.items() if cells and name not in chosen.values() and fits(cells)]

    def choose(role: str, among: Sequence[str], otherwise: str | None = None) -> None:
        if role not in chosen and (name := _hinted(role, among) or otherwise):
            chosen[role] = name

    choose("id", free(lambda cells: len(set(cells)) == rows and _words(cells) < 2))
    choose("baseline", free(lambda cells: len(set(cells)) < rows or _words(cells) < 2))
    prose = sorted(free(_is_wording), key=lambda name: -_words(values[name]) * len(set(values[name])))
    choose("text", [name for name in prose if 2 * len(values[name]) > rows], next(iter(prose), None))
    choose("truth", free(lambda _: True))
    few = free(lambda cells: 1 < len(set(cells)) <= rows / 5)
    # With no better name to go by, a lone "category" is more likely what is predicted than what it is split by.
    lone = _hinted("category", free(_is_wording))
    choose("truth", [], lone if len(free(_is_wording)) == 1 else None)
    choose("category", [name for name in few if name not in chosen.values()])
    choose("truth", [], next(reversed(free(_is_wording)), None))
    if lacking := [role for role in ("text", "truth") if role not in chosen]:
        options = " and ".join(f"--{role} COLUMN" for role in lacking)
        raise InputError(f"Cannot tell which column of {table} is which. Give {options}. It has: {', '.join(values)}.")
    return Columns(**chosen)


def _hinted(role: str, names: Sequence[str]) -> str | None:
    words = {name: re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) for name in names}
    return next((name for hint in _HINTS[role].split() for name in names if hint in words[name]), None)


def _words(cells: list[str]) -> float:
    return sum(len(cell.split()) for cell in cells) / len(cells)


def _is_wording(cells: list[str]) -> bool:
    """Not numbers or dates, for the most part."""
    return 2 * sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) < len(cells)


def _separator(truths: list[str]) -> str | None:
    """A mark that labels may hold themselves counts only if what it splits off is met as a whole cell too."""
    if any(cell.startswith("[") and cell.endswith("]") for cell in truths):
        return ";"
    whole = set(map(canonical, truths))
    for mark in ";|,_+/":
        lists = [cell.split(mark) for cell in truths if mark in cell]
        known = sum(any(canonical(item) in whole for item in items) for items in lists)
        if lists and (mark in ";|" or 2 * known > len(lists)):
            return mark
    return None


def _counted(root: Path, history: HistorySettings) -> Survey:
    """Read the whole file, and drop each guess that some row of it would refuse."""
    columns = history.columns
    wanted = [columns.text, columns.truth, columns.category, columns.id, columns.baseline]
    rows, ids, texts, markers = 0, set[int](), set[int](), set[str]()
    pairs = Counter[tuple[str, str]]()
    with open_table(root, history, list(filter(None, wanted)), skip_shifted=True) as table:
        places = [table.column(name) if name else None for name in wanted]
        for _, row in table:
            text, truth, category, name, baseline = ("" if at is None else row[at].strip() for at in places)
            rows += 1
            if name:
                ids.add(hash(name))
            markers.update(cell for cell in (truth, category, baseline) if cell in _MISSING)
            pairs[category, truth if text else ""] += 1
            if text and truth and truth not in _MISSING and len(texts) < LOOKED_AT:
                texts.add(hash(canonical(text)))
    listed = history.list_separator or (";" if any(truth.startswith('["') for _, truth in pairs) else None)
    history = replace(history, list_separator=listed, missing_values=tuple(m for m in _MISSING if m in markers))
    cells = Cells(history)
    kinds = {canonical(category) for category, _ in pairs}
    fit = len(kinds) <= MAX_CATEGORIES and max(map(len, kinds)) <= MAX_CATEGORY_CHARACTERS
    read = [(cells.plain(c) or NO_CATEGORY, cells.truth(truth), count) for (c, truth), count in pairs.items()]
    labelled = _merged((category, 0 if truth is None else count) for category, truth, count in read)
    columns = replace(columns, id=columns.id if len(ids) == rows else None, category=columns.category if fit else None)
    return Survey(
        history=replace(history, columns=columns),
        header=tuple(filter(None, table.header)),
        rows=rows,
        unlabelled=rows - sum(labelled.values()),
        texts=len(texts),
        traffic=_merged((category, count) for category, _, count in read) if columns.category else {},
        labelled=labelled,
        labels=_merged((label, count) for _, truth, count in read for label in truth or ()),
    )


def _merged(counts: Iterable[tuple[str, int]]) -> dict[str, int]:
    """Counts by name, case and spacing aside, under the first spelling met, commonest first."""
    names: dict[str, str] = {}
    totals = Counter[str]()
    for name, count in counts:
        totals[names.setdefault(canonical(name), " ".join(name.split()))] += count
    return dict(totals.most_common())
