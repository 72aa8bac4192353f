"""The past cases, and the entries of a catalogue, that are nearest to a row."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from functools import lru_cache
from itertools import chain, islice, zip_longest

import numpy as np
from numpy.typing import NDArray

from orchestrator.common.labels import Aliases, label_set
from orchestrator.common.text import canonical
from orchestrator.dataset.prompts.text_index import Scores, TextIndex
from orchestrator.records.pool import PastCase, Pool, ShownCase
from orchestrator.records.rows import Row

REMEMBERED_ROWS = 10_000


class NearestCases:
    """A case may inform a row only if it is of another group, and with dates, earlier."""

    def __init__(self, cases: Sequence[PastCase]) -> None:
        self.cases = cases
        self._index = TextIndex(case.text for case in cases)
        self._days = np.array([case.date.toordinal() if case.date else 0 for case in cases])
        groups = [canonical(case.group or "") for case in cases]
        self._groups, self._group_number = _numbered(groups), {name: n for n, name in enumerate(dict.fromkeys(groups))}
        self._truths = _numbered(case.truth for case in cases)
        self._wordings = _numbered((canonical(case.text), case.truth) for case in cases)
        self._remembered = lru_cache(maxsize=REMEMBERED_ROWS)(self._search)

    def examples(self, row: Row, most: int) -> tuple[ShownCase, ...]:
        """The nearest first, and none twice. A case that shares no word with the row is no example."""
        return tuple(ShownCase(text=case.text, truth=case.truth) for case in self.nearest(row, most))

    def nearest(self, row: Row, most: int) -> tuple[PastCase, ...]:
        return self._remembered(row.text, row.date, row.group, most)

    def truths(self, row: Row) -> Iterator[tuple[str, ...]]:
        """Each distinct truth, from that of the nearest case on."""
        return (self.cases[at].truth for at in _best_of_each(self._scores(row.text, row.date, row.group), self._truths))

    def _search(self, text: str, day: date | None, group: str | None, most: int) -> tuple[PastCase, ...]:
        places = _best_of_each(self._scores(text, day, group), self._wordings)
        return tuple(self.cases[at] for at in islice(places, most))

    def _scores(self, text: str, day: date | None, group: str | None) -> Scores:
        allowed = (self._days > 0) & (self._days < day.toordinal()) if day else self._days == 0
        if group:
            allowed &= self._groups != self._group_number.get(canonical(group), -1)
        return self._index.scores(text) * allowed


@lru_cache(maxsize=1)
def nearest_cases(pool: Pool) -> NearestCases:
    """Every candidate and both slices share one index."""
    return NearestCases(pool.cases)


class Excerpts:
    """Takes in turn the entries that the nearest cases needed and those whose own words fit the row.

    Any room that is left goes to the entries that are needed most often.
    """

    def __init__(self, entries: Sequence[Mapping[str, str]], pool: Pool, aliases: Aliases) -> None:
        self._cases, self._size = nearest_cases(pool), len(entries)
        self._index = TextIndex(" ".join(entry.values()) for entry in entries)
        holders: dict[str, list[int]] = {}
        for at, entry in enumerate(entries):
            for key in label_set(entry.values(), aliases):
                holders.setdefault(key, []).append(at)
        uses = Counter(label for case in pool.cases for label in case.truth)
        self._entry_of = {
            label: holders[key][0] for label in uses for key in label_set([label], aliases) & holders.keys()
        }
        self._commonest = [self._entry_of[label] for label, _ in uses.most_common() if label in self._entry_of]

    def places(self, row: Row, most: int) -> list[int]:
        """Of the excerpt's entries in the catalogue, the likeliest first."""
        labels = chain.from_iterable(self._cases.truths(row)) if self._entry_of else ()
        needed = _distinct(self._entry_of.get(label) for label in labels)
        fitting = _best_of_each(self._index.scores(row.text), np.arange(self._size))
        in_turn = chain.from_iterable(zip_longest(needed, fitting))
        return list(islice(_distinct(chain(in_turn, self._commonest, range(self._size))), most))


def _best_of_each(scores: Scores, kinds: NDArray[np.int_]) -> Iterator[int]:
    """The place of each kind's highest score above 0, from the highest down. A tie goes to the earlier place."""
    places = np.flatnonzero(scores)
    scores, kinds = scores[places], kinds[places]
    while places.size and scores[best := scores.argmax()] > 0:
        yield int(places[best])
        scores[kinds == kinds[best]] = 0


def _distinct(places: Iterable[int | None]) -> Iterator[int]:
    seen = set()
    for at in places:
        if at is not None and at not in seen:
            seen.add(at)
            yield at


def _numbered(values: Iterable[Hashable]) -> NDArray[np.int_]:
    """Equal values get one number, counting from 0 in the order of their first appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], dtype=np.int_)
