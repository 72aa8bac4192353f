"""How a ledger knows a row: by a mark for its text, which its near-duplicates share, and one for its group."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from orchestrator.common.near_duplicates import near_duplicate_key
from orchestrator.common.version import FORMAT
from orchestrator.dataset.sampling.seeded_hashes import text_hash
from orchestrator.records.likeness import group_key, has_columns_beside_text, text_key, words_key
from orchestrator.records.pool import PastCase
from orchestrator.records.rows import Ledger, Row

_remembered_hash = lru_cache(maxsize=50_000)(text_hash)


def text_mark(row: Row) -> str:
    return _remembered_hash(text_key(row))


def exact_mark(row: Row) -> str:
    """The mark of format 1, which is `text_mark` too unless the text has a stamp."""
    return text_hash(row.text)


def group_mark(row: Row) -> str:
    """A row in no group is a group of its own."""
    return text_hash(f"\0group {group_key(row)}" if row.group else f"\0row {row.id}")


def case_mark(row: Row) -> str:
    """It lasts when a row's photos are shrunk, or their column is dropped, which changes its `text_mark`."""
    return text_hash(f"\0case {row.id} {row.text}")


def former_marks(row: Row) -> tuple[str, ...]:
    """How a draw in format 1, or one with other files or turns, knew the row."""
    marks = (exact_mark(row), case_mark(row))
    return (*marks, text_hash(words_key(row))) if has_columns_beside_text(row) else marks


def shown_marks(case: PastCase) -> tuple[str, ...]:
    row = Row("", case.text, "", case.truth, group=case.group)
    return (text_mark(row), group_mark(row)) if case.group else (text_mark(row),)


def marks_of(row: Row) -> set[str]:
    return {text_mark(row), *former_marks(row), group_mark(row)}


def with_near_duplicates(ledger: Ledger, texts: Iterable[str]) -> Ledger:
    """The ledger, where each of `texts` that format 1 put in it also stands for its near-duplicates.

    Where those were on both sides they have been worked on, so none can be held out again.
    """
    working, holdout = set(ledger.working), set(ledger.holdout)
    twins = {mark: text for text in texts if (mark := text_hash(text)) in working or mark in holdout}
    keys = {mark: key for mark, text in twins.items() if (key := text_hash(near_duplicate_key(text))) != mark}
    seen = {key for mark, key in keys.items() if mark in working}
    return with_sides(replace(ledger, format=FORMAT), working | seen, holdout | (set(keys.values()) - seen - working))


def with_others(ledger: Ledger, others: Sequence[Ledger], rows: Iterable[Row]) -> Ledger:
    """The ledger, with what other evaluations have marked among `rows`. A row marked on both sides is on neither."""
    if not others:
        return ledger
    marks = set().union(*map(marks_of, rows))
    working = marks.intersection(mark for other in others for mark in other.working)
    holdout = marks.intersection(mark for other in others for mark in other.holdout)
    shown = marks.intersection(mark for other in others for mark in (*other.shown, *other.shown_since))
    ledger = replace(ledger, format=FORMAT, shown=tuple(sorted(shown.union(ledger.shown))))
    return with_sides(ledger, {*ledger.working, *working}, {*ledger.holdout, *holdout})


def for_a_new_draw(ledger: Ledger) -> Ledger:
    return replace(ledger, shown=tuple(sorted({*ledger.shown, *ledger.shown_since})), shown_since=())


def with_sides(ledger: Ledger, working: Iterable[str], holdout: Iterable[str]) -> Ledger:
    return replace(ledger, working=tuple(sorted(working)), holdout=tuple(sorted(holdout)))


def ledger_of(working: Iterable[str], holdout: Iterable[str]) -> Ledger:
    return with_sides(Ledger(), working, holdout)


class Shown:
    """Tells the rows whose words or group have been among a prompt's examples."""

    def __init__(self, marks: Iterable[str], held: Iterable[str]) -> None:
        self._marks, self._held = frozenset(marks), frozenset(held)

    def __contains__(self, row: Row) -> bool:
        """An example has only words. A row that is `held` out for its files or turns is another case than that."""
        if not self._marks:
            return False
        another_case = has_columns_beside_text(row) and text_mark(row) in self._held
        return group_mark(row) in self._marks or (text_hash(words_key(row)) in self._marks and not another_case)


class Spare:
    """Tells the rows that a prompt may show, such as examples, from those that would leak a drawn row."""

    def __init__(self, ledger: Ledger, drawn: Iterable[Row] = ()) -> None:
        self.texts = frozenset((*ledger.working, *ledger.holdout, *map(text_mark, drawn)))
        self._held = frozenset(ledger.holdout)

    def __contains__(self, row: Row) -> bool:
        """Neither it nor a near-duplicate was ever drawn, and its group is not held out."""
        return self.texts.isdisjoint((text_mark(row), *former_marks(row))) and group_mark(row) not in self._held
