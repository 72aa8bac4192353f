"""Which side each text is on, so that no text is both worked on and held out.

A fair, seeded coin places each new text. Letting one side choose first would hand it the common texts,
and leave the other the rare ones.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from orchestrator.dataset.sampling.seeded_hashes import lottery, text_hash
from orchestrator.records.rows import Ledger, Row, Slice, Stratum

SIDES: tuple[Slice, Slice] = ("working", "holdout")

LEAST_COMMON = 5
"""A text that is seen fewer times than this is not called common, however small its stratum."""


def with_repeats(strata: Sequence[Stratum], rows: Iterable[Row]) -> tuple[Stratum, ...]:
    """The strata, with how often their texts repeat among `rows`, a random part of each."""
    texts = {stratum.category: Counter[str]() for stratum in strata}
    for row in rows:
        texts[row.category][text_hash(row.text)] += 1
    measured = []
    for stratum in strata:
        counts, total = texts[stratum.category].values(), texts[stratum.category].total()
        pairs, most = sum(count * (count - 1) for count in counts), max(counts, default=0)
        repeats = pairs / (total * (total - 1)) if pairs else 0.0
        measured.append(replace(stratum, repeats=repeats, commonest=most / total if most >= LEAST_COMMON else 0.0))
    return tuple(measured)


class Sides:
    """A partition of rows by their text. A claimed text never changes side."""

    def __init__(self, rows: Sequence[Row], ledger: Ledger, *, seed: int, holdout: bool) -> None:
        self._claimed: dict[str, Slice] = dict.fromkeys(ledger.holdout, "holdout")
        self._claimed.update(dict.fromkeys(ledger.working, "working"))
        self._text_of = {row.id: text_hash(row.text) for row in rows}
        self._rows: dict[str, list[Row]] = {}
        for row in rows:
            self._rows.setdefault(self._text_of[row.id], []).append(row)
        toss = lottery(seed, "side")
        self._coins = {text: toss(text) for text in self._rows}
        self._side = {
            text: self._claimed.get(text) or SIDES[holdout and coin[-1] % 2] for text, coin in self._coins.items()
        }
        self.supply = {side: Counter(row.category for row in self.rows(side)) for side in SIDES}

    def rows(self, side: Slice) -> list[Row]:
        return [row for text, rows in self._rows.items() if self._side[text] == side for row in rows]

    def balance(self, wanted: Mapping[Slice, Mapping[str, int]]) -> None:
        """Lend unclaimed texts to a side that is short: of a category first, and then of rows of any kind.

        It ends only when no text can move, so a later draw with this one's ledger moves none.
        """
        while any(self._lend(wanted, by_category=flag) for flag in (True, False)):
            pass

    def claim(self, rows: Iterable[Row]) -> Ledger:
        """The ledger, with the texts of `rows` and every text that was lent."""
        texts = (self._text_of[row.id] for row in rows)
        claimed = self._claimed | {text: self._side[text] for text in texts}
        working, holdout = (tuple(sorted(t for t in claimed if claimed[t] == side)) for side in SIDES)
        return Ledger(working=working, holdout=holdout)

    def _lend(self, wanted: Mapping[Slice, Mapping[str, int]], *, by_category: bool) -> bool:
        """One pass over the texts in a seeded order. Returns whether any moved."""

        def units(counts: Mapping[str, int]) -> Counter[str]:
            return Counter(counts) if by_category else Counter({"": sum(counts.values())})

        spare = {side: units(self.supply[side]) for side in SIDES}
        for side in SIDES:
            spare[side].subtract(units(wanted[side]))
        if all(count >= 0 for side in SIDES for count in spare[side].values()):
            return False
        moved = False
        for text in sorted(self._coins.keys() - self._claimed.keys(), key=self._coins.__getitem__):
            lender = self._side[text]
            borrower = SIDES[lender == "working"]
            categories = Counter(row.category for row in self._rows[text])
            load = units(categories)
            needed = any(spare[borrower][unit] < 0 for unit in load)
            if needed and all(spare[lender][unit] >= count for unit, count in load.items()):
                self._side[text] = self._claimed[text] = borrower
                for counts, amount in ((spare, load), (self.supply, categories)):
                    counts[lender].subtract(amount)
                    counts[borrower].update(amount)
                moved = True
        return moved
