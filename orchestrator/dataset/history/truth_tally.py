"""What a whole history's truths show: how often each label occurs, and where equal texts disagree."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from orchestrator.common.labels import NO_ALIASES, Aliases, label_key, label_set
from orchestrator.common.text import canonical
from orchestrator.dataset.history.cells import Items
from orchestrator.records.rows import Conflicts, Stratum, traffic_shares

MAX_COUNTED_TRUTHS = 50_000


class TruthTally:
    """A count of the truths that each text has.

    `pairs` has, by stratum, two hashes for each usable row: of what a prompt shows, and of its truth.
    """

    def __init__(self, aliases: Aliases = NO_ALIASES) -> None:
        self.pairs: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))
        self._aliases = aliases
        self._truths: dict[int, Items] = {}

    def hash_of(self, truth: Items) -> int:
        """The same for truths that the same answer matches."""
        hashed = hash(label_set(truth, self._aliases))
        if len(self._truths) <= MAX_COUNTED_TRUTHS:
            self._truths.setdefault(hashed, truth)
        return hashed

    def label_rows(self) -> dict[str, int] | None:
        """The rows that have each label, commonest first. None if there are too many truths to be labels."""
        if len(self._truths) > MAX_COUNTED_TRUTHS:
            return None
        rows, spellings = Counter[str](), dict[str, str]()
        hashes, counts = np.unique(self._column(1, list(self.pairs)), return_counts=True)
        count_of = dict(zip(hashes.tolist(), counts.tolist(), strict=True))
        for hashed, truth in self._truths.items():
            for label in truth:
                rows[spellings.setdefault(label_key(label), label)] += count_of.get(hashed, 0)
        return dict((+rows).most_common())

    def conflicts(self, strata: Sequence[Stratum]) -> Conflicts | None:
        """The best that any model can do is to give each text the truth that has the most traffic."""
        keys, shares = [canonical(stratum.category) for stratum in strata], traffic_shares(strata)
        texts, truths = self._column(0, keys), self._column(1, keys)
        if not (rows := _contested_rows(texts, truths)).size:
            return None
        rows = rows[np.lexsort((truths[rows], texts[rows]))]
        texts, truths = texts[rows], truths[rows]
        per_row = np.array([float(shares[s.category]) / max(s.available, 1) for s in strata])
        weights = per_row[np.searchsorted(np.cumsum([s.available for s in strata]), rows, side="right")]
        answers = np.flatnonzero(_starts(texts) | _starts(truths))
        best = np.maximum.reduceat(np.add.reduceat(weights, answers), np.flatnonzero(_starts(texts[answers])))
        return Conflicts(texts=best.size, rows=rows.size, ceiling=round(float(1 - weights.sum() + best.sum()), 6))

    def _column(self, index: int, keys: Sequence[str]) -> NDArray[np.int64]:
        parts = [np.frombuffer(self.pairs[key], np.int64)[index::2] for key in keys]
        return np.concatenate([np.empty(0, np.int64), *parts])


def _contested_rows(texts: NDArray[np.int64], truths: NDArray[np.int64]) -> NDArray[np.intp]:
    """The places of the rows whose text has more than one truth."""
    order = np.argsort(texts)
    new_text = _starts(texts[order])
    disagrees = _starts(truths[order]) & ~new_text
    if not disagrees.any():
        return order[:0]
    contested = np.logical_or.reduceat(disagrees, np.flatnonzero(new_text))
    return order[np.flatnonzero(contested[np.cumsum(new_text, dtype=np.int32) - 1])]


def _starts(values: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Where a run of equal values begins."""
    return np.concatenate(([True], values[1:] != values[:-1]))
