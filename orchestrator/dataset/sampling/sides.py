"""Which side each row is on, so that no text, near-duplicate or group is both worked on and held out.

A fair, seeded coin places each new text. Letting one side choose first would hand it the common texts,
and leave the other the rare ones. Each group has a coin too, and a row whose two coins differ is on neither side:
moving it instead would join every group that shares a text.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from orchestrator.dataset.sampling.ledger_marks import Shown, case_mark, former_marks, group_mark, with_sides
from orchestrator.dataset.sampling.seeded_hashes import lottery
from orchestrator.records.likeness import has_columns_beside_text
from orchestrator.records.rows import Ledger, Row, Slice, Stratum

SIDES: tuple[Slice, Slice] = ("working", "holdout")

LEAST_COMMON = 5
"""A text that is seen fewer times than this is not called common, however small its stratum."""

Marker = Callable[[Row], str]
Wanted = Mapping[Slice, Mapping[str, int]]


def with_repeats(strata: Sequence[Stratum], rows: Iterable[Row], mark: Marker) -> tuple[Stratum, ...]:
    """The strata, with how often their texts repeat among `rows`, a random part of each."""
    texts = {stratum.category: Counter[str]() for stratum in strata}
    for row in rows:
        texts[row.category][mark(row)] += 1
    measured = []
    for stratum in strata:
        counts, total = texts[stratum.category].values(), texts[stratum.category].total()
        pairs, most = sum(count * (count - 1) for count in counts), max(counts, default=0)
        repeats = pairs / (total * (total - 1)) if pairs else 0.0
        measured.append(replace(stratum, repeats=repeats, commonest=most / total if most >= LEAST_COMMON else 0.0))
    return tuple(measured)


class Sides:
    """The rows that each side may draw from. What the ledger has marked never changes side."""

    def __init__(
        self, rows: Sequence[Row], ledger: Ledger, wanted: Wanted, mark: Marker, *, seed: int, holdout: bool
    ) -> None:
        self._ledger, self._partitions = ledger, []
        shown = Shown(ledger.shown, ledger.holdout)
        free: Mapping[Slice, Sequence[Row]] = {"working": rows, "holdout": [row for row in rows if row not in shown]}
        if any(row.group for row in rows):
            self._partitions.append(groups := _Partition(free, group_mark, ledger, seed=seed, holdout=holdout))
            free = groups.balanced(wanted)
        free = {side: _unbarred(free[side], ledger, side) for side in SIDES}
        self._partitions.append(texts := _Partition(free, mark, ledger, seed=seed, holdout=holdout))
        self.rows, self.supply = texts.balanced(wanted), texts.supply

    def claim(self, drawn: Mapping[Slice, Sequence[Row]]) -> Ledger:
        """The ledger, with the marks of the drawn rows and every mark that was lent."""
        marks = {"working": set(self._ledger.working), "holdout": set(self._ledger.holdout)}
        for partition in self._partitions:
            for side in SIDES:
                marks[side].update(partition.lent[side], map(partition.mark, drawn[side]))
        for side in SIDES:
            marks[side].update(case_mark(row) for row in drawn[side] if has_columns_beside_text(row))
        return with_sides(self._ledger, **marks)


def _unbarred(rows: Sequence[Row], ledger: Ledger, side: Slice) -> Sequence[Row]:
    barred = set(ledger.holdout if side == "working" else ledger.working)
    return [row for row in rows if barred.isdisjoint(former_marks(row))] if barred else rows


class _Partition:
    """Each mark on one side, where it brings those of its rows that are `free` to be there."""

    def __init__(
        self, free: Mapping[Slice, Sequence[Row]], mark: Marker, ledger: Ledger, *, seed: int, holdout: bool
    ) -> None:
        self.mark = mark
        self.lent: dict[Slice, set[str]] = {side: set() for side in SIDES}
        self._rows: dict[Slice, dict[str, list[Row]]] = {side: {} for side in SIDES}
        claimed = {"working": set(ledger.working), "holdout": set(ledger.holdout)}
        for side, other in (SIDES, SIDES[::-1]):
            for row in free[side]:
                if (name := mark(row)) not in claimed[other]:
                    self._rows[side].setdefault(name, []).append(row)
        toss = lottery(seed, "side")
        coins = {name: toss(name) for name in self._rows["working"] | self._rows["holdout"]}
        self._side = {name: SIDES[holdout and coin[-1] % 2] for name, coin in coins.items()}
        self._side |= {name: side for side in SIDES for name in claimed[side]}
        self._movable = sorted(coins.keys() - claimed["working"] - claimed["holdout"], key=coins.__getitem__)
        self.supply = {side: Counter(row.category for row in self._on(side)) for side in SIDES}

    def balanced(self, wanted: Wanted) -> dict[Slice, Sequence[Row]]:
        """Lend unclaimed marks to a side that is short: of a category first, and then of rows of any kind.

        It ends only when no mark can move, so a later draw with this one's ledger moves none.
        """
        while any(self._lend(wanted, by_category=flag) for flag in (True, False)):
            pass
        return {side: self._on(side) for side in SIDES}

    def _on(self, side: Slice) -> list[Row]:
        return [row for name, rows in self._rows[side].items() if self._side[name] == side for row in rows]

    def _lend(self, wanted: Wanted, *, by_category: bool) -> bool:
        """One pass over the marks in a seeded order. Returns whether any moved."""

        def units(counts: Mapping[str, int]) -> Counter[str]:
            return Counter(counts) if by_category else Counter({"": sum(counts.values())})

        spare = {side: units(self.supply[side]) for side in SIDES}
        for side in SIDES:
            spare[side].subtract(units(wanted[side]))
        if all(count >= 0 for side in SIDES for count in spare[side].values()):
            return False
        moved = set()
        for name in self._movable:
            lender = self._side[name]
            borrower = SIDES[lender == "working"]
            offered = self._rows[borrower].get(name, ())
            if not any(spare[borrower][row.category if by_category else ""] < 0 for row in offered):
                continue
            lost, gained = (
                Counter(row.category for row in self._rows[side].get(name, ())) for side in (lender, borrower)
            )
            if all(spare[lender][unit] >= count for unit, count in (+units(lost)).items()):
                self._side[name] = borrower
                self.lent[borrower].add(name)
                spare[lender].subtract(units(lost))
                spare[borrower].update(units(gained))
                self.supply[lender].subtract(lost)
                self.supply[borrower].update(gained)
                moved.add(name)
        self._movable = [name for name in self._movable if name not in moved]
        return bool(moved)
