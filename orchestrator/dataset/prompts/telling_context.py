"""Context columns that give the answer away, because they hold it or are a code for it."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from orchestrator.common.near_duplicates import words_in
from orchestrator.common.text import canonical
from orchestrator.config.config import Config
from orchestrator.config.schema import Location
from orchestrator.records.likeness import text_key
from orchestrator.records.rows import Row

TELLING = 0.9
"""The share of a blind guess's mistakes that a column must put right, to count as the answer."""

LEAST_ROWS = 5
CHANCE = 1e-4
"""How seldom a column that says nothing may agree with the truth as well as a code does."""

Case = tuple[str, frozenset[str]]
"""A row's cell and its labels."""


def require_innocent_context(config: Config, drawn: Sequence[Row]) -> None:
    config.document.refuse(_problems(config, drawn))


def _problems(config: Config, drawn: Sequence[Row]) -> Iterator[tuple[Location, str]]:
    history = config.settings.history
    if not history.context:
        return
    rows = list({text_key(row): row for row in drawn}.values())
    answers = {history.columns.truth: [row.truth for row in rows]} if history.columns.truth else {}
    for name, column in history.fields.items():
        answers[column] = [(row.fields.get(name, ""),) for row in rows]
    for answer, truths in answers.items():
        labels = [frozenset(filter(None, map(_plain, truth))) for truth in truths]
        for variable, column in history.context.items():
            cells = (_plain(row.context.get(variable, "")) for row in rows)
            cases = [(cell, truth) for cell, truth in zip(cells, labels, strict=True) if cell]
            if len(cases) >= LEAST_ROWS and ((holds := _holds(cases)) or _recodes(cases)):
                how = "holds" if holds else "is a code for"
                yield (
                    ("history", "context", variable),
                    f'is "{column}", which {how} the answer in "{answer}" in nine drawn rows of ten or more. '
                    "A prompt must not see it. If it is known when a case arrives, a lookup needs no model.",
                )


def _holds(cases: Sequence[Case]) -> bool:
    """The cell names the row's labels and no others. A list of choices names others too."""
    truths = Counter(truth for _, truth in cases if truth)
    known = set().union(*truths)
    lengths = {label.count(" ") + 1 for label in known}

    def names_only(cell: str, truth: frozenset[str]) -> bool:
        if not all(f" {label} " in f" {cell} " for label in truth):
            return False
        words = cell.split()
        named = known.intersection(" ".join(words[at : at + n]) for n in lengths for at in range(len(words)))
        return all(any(f" {other} " in f" {label} " for label in truth) for other in named)

    right = sum(names_only(cell, truth) for cell, truth in cases if truth)
    return truths.total() >= LEAST_ROWS and _telling(right / truths.total(), max(truths.values()) / truths.total())


def _recodes(cases: Sequence[Case]) -> bool:
    """Most cells have come up before, and then with the same truth."""
    truths: dict[str, Counter[frozenset[str]]] = {}
    for cell, truth in cases:
        truths.setdefault(cell, Counter())[truth] += 1
    shared = [counts for counts in truths.values() if counts.total() > 1]
    again, right = sum(c.total() - 1 for c in shared), sum(max(c.values()) - 1 for c in shared)
    if 2 * sum(counts.total() for counts in shared) < len(cases):
        return False
    overall = Counter(truth for _, truth in cases)
    blind = max(overall.values()) / len(cases)
    by_chance = math.prod((overall[t] / len(cases)) ** (n - 1) for c in shared for t, n in c.most_common(1))
    return blind < 1 and by_chance < CHANCE and _telling(right / again, blind)


def _telling(right: float, blind: float) -> bool:
    return right - blind >= TELLING * (1 - blind)


def _plain(text: str) -> str:
    return " ".join(words_in(canonical(text))) or text.strip()
