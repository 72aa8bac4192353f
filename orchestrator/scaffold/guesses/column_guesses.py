"""Which column holds what. A role is filled only where one column fits it; where several do, the user is asked."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

from orchestrator.common.errors import InputError
from orchestrator.common.text import canonical
from orchestrator.common.wording import listed
from orchestrator.scaffold.guesses.column_contents import NEARLY_ALL, Column
from orchestrator.scaffold.questions import NONE, Ask, Question

MOSTLY_BLANK = 0.1
"""A column with a smaller share of its cells filled is never taken for the truth unasked."""

_MEANINGS = {
    "text": "the text that the model is asked about",
    "truth": "the right answer",
    "category": "the category, each of which gets a floor of its own",
    "id": "the id that the rows of one case share",
    "baseline": "what people answer today",
    "date": "the date on which a case arrived",
}


class ColumnChooser:
    """Chooses the history's column for each role.

    `chosen` has each role that is settled: its column, or None where the history has none.
    """

    def __init__(self, table: str, columns: Sequence[Column], named: Mapping[str, Column | None], ask: Ask) -> None:
        self._table, self._columns, self._ask = table, columns, ask
        self.chosen = dict(named)
        taken = [column for column in named.values() if column]
        if len(set(taken)) < len(taken):
            raise InputError(f"{', '.join(f'--{role}' for role in named)} must name different columns.")

    def text(self) -> Column:
        wording = [column for column in self._free() if column.is_wording and column.filled > MOSTLY_BLANK]
        asked = [column for column in wording if not column.heading.names_an_outcome]
        prose = [column for column in asked if column.words >= 3 or (column.words >= 2 and column.variety > 0.5)]
        named = [column for column in prose or asked if column.heading.names_a_text and column.filled > 0.5]
        # A label's own description repeats, and would hand the model its answer.
        most = max((len(column.counts) for column in wording if column.words >= 3), default=0)
        fitting = [column for column in named or prose if 2 * len(column.counts) >= most]
        return self._required("text", fitting if len(fitting) == len(named or prose) else [], among=wording)

    def truth(self) -> Column:
        answers = _without_recodings([column for column in self._free() if _could_be_answers(column)])
        ours = [column for column in answers if not column.heading.names_a_baseline]
        usual = [column for column in ours if column.filled >= MOSTLY_BLANK]
        named = [column for column in ours if column.heading.names_a_truth]
        fitting = named or usual
        if "truth" not in self.chosen:
            self._refuse_a_spread_truth(fitting)
        sure = all(column.filled >= MOSTLY_BLANK and column.heading.may_name_a_truth for column in fitting)
        return self._required("truth", fitting if sure else [], among=answers)

    def combines_rows(self, text: Column, truth: Column, wanted: bool | None) -> bool:
        """Whether a case takes several rows, one for each of its truths. If so, this settles the id."""
        if wanted is False:
            return False
        among = [self.chosen["id"]] if "id" in self.chosen else self._free()
        keys = [c for c in among if c and c.could_name_rows and c.variety < 1 and _groups_cases(c, text, truth)]
        if not keys:
            if wanted:
                self._row_id()
                if self.chosen["id"]:
                    return True
            if wanted or _in_runs(text, truth):
                raise InputError(
                    f"{self._table} seems to have a row for each truth of a case, but no column that tells which rows "
                    "are one case. Name it with --id COLUMN --combine-rows, or fill one in on every row. If each row "
                    "is a case of its own, pass --no-combine-rows."
                )
            return False
        key = max(keys, key=lambda column: (column.heading.names_a_case, column.heading.names_a_key, column.variety))
        # A case lists each part once. Repeats are more like annotators' votes, or an alarm's code.
        once_each = len(set(zip(key.cells, truth.cells, strict=True))) >= 0.9 * len(key.cells)
        sure = once_each and key.determines(text) and (key.heading.names_a_key or "id" in self.chosen)
        if not (wanted or sure):
            question = Question(
                text=f'Rows of {self._table} share a "{key.name}" and a text, but not a truth. Are they one case?',
                choices={"yes": "its answer is all of their truths", "no": "each row is a case of its own"},
                options="--combine-rows or --no-combine-rows",
            )
            if self._ask(question) == "no":
                return False
        self.chosen["id"] = key
        return True

    def further_roles(self, truth: Column, *, combined: bool) -> None:
        """Where rows are combined, a case's category must be the same on each of its rows."""
        self._baseline(truth)
        self._row_id()
        key = self.chosen["id"] if combined else None
        of_the_case = [column for column in self._free() if not key or key.determines(column)]
        self._category(truth, of_the_case)
        self._date()

    def _baseline(self, truth: Column) -> None:
        """It must use the truth's labels: a column called `coordinator` may hold people's names."""
        labels = _pieces(truth)
        named = [column for column in self._free() if column.heading.names_a_baseline]
        self._optional("baseline", [c for c in named if 2 * len(_pieces(c) & labels) > len(_pieces(c))])

    def _category(self, truth: Column, among: Sequence[Column]) -> None:
        few = [c for c in among if 1 < len(c.counts) <= len(c.cells) / 5 and c.filled > 0.5 and not c.is_dates]
        named = [column for column in few if column.heading.category_rank is not None]
        apart = [c for c in named if c.heading.subject != truth.heading.subject and not c.recodes(truth)]
        best = min((column.heading.category_rank or 0 for column in apart), default=0)
        self._optional("category", _without_recodings([c for c in apart if c.heading.category_rank == best]))

    def _date(self) -> None:
        dates = [column for column in self._free() if column.is_dates and column.filled > 0.5]
        arrivals = [column for column in dates if column.heading.names_an_arrival]
        self._optional("date", arrivals or [c for c in dates if not c.heading.names_a_later_time] or dates)

    def _row_id(self) -> None:
        """Any column that names each row will do, so there is nothing to ask."""
        distinct = [c for c in self._free() if c.could_name_rows and c.variety == 1 and c.heading.names_a_key]
        self._optional("id", sorted(distinct, key=lambda column: not column.heading.names_a_case)[:1])

    def _refuse_a_spread_truth(self, fitting: Sequence[Column]) -> None:
        for column in fitting:
            series = [other for other in self._columns if column.heading.series == other.heading.series]
            if column.heading.series and sum(bool(_pieces(column) & _pieces(other)) for other in series) > 1:
                raise InputError(
                    f"{self._table} seems to spread its truth over {listed([other.name for other in series])}. Join "
                    'them in one column, with ";" between labels. If one has the whole truth, give --truth COLUMN.'
                )

    def _free(self) -> list[Column]:
        return [column for column in self._columns if column not in self.chosen.values()]

    def _required(self, role: str, fitting: Sequence[Column], *, among: Sequence[Column]) -> Column:
        if not (column := self.chosen.get(role)):
            offered = list(dict.fromkeys([*fitting, *(among or self._free())]))
            if not offered:
                raise InputError(f"{self._table} has no column left for {_MEANINGS[role]}. Add one to the export.")
            column = fitting[0] if len(fitting) == 1 else {c.name: c for c in offered}[self._which(role, offered)]
            self.chosen[role] = column
        return column

    def _optional(self, role: str, fitting: Sequence[Column]) -> None:
        if role not in self.chosen:
            if len(fitting) > 1:
                answer = self._which(role, fitting, {NONE: "do without"})
                fitting = [column for column in fitting if column.name == answer]
            self.chosen[role] = next(iter(fitting), None)

    def _which(self, role: str, offered: Sequence[Column], further: Mapping[str, str] = frozendict()) -> str:
        return self._ask(
            Question(
                text=f"Which column of {self._table} holds {_MEANINGS[role]}?",
                choices={**{column.name: column.description for column in offered}, **further},
                options=f"--{role} COLUMN",
            )
        )


def _could_be_answers(column: Column) -> bool:
    if column.heading.names_a_truth:
        return bool(column.counts) and not column.is_dates
    names_rows = column.could_name_rows and (column.heading.names_a_case or column.is_serial)
    return len(column.counts) > 1 and not (column.is_dates or column.is_amounts or names_rows)


def _without_recodings(columns: Sequence[Column]) -> list[Column]:
    """Of the columns that hold one thing, the one that says it in words."""
    kept: list[Column] = []
    for column in sorted(columns, key=lambda c: (c.is_figures, not c.heading.names_a_truth, c.heading.names_a_code)):
        if not any(column.heading.subject & other.heading.subject and column.recodes(other) for other in kept):
            kept.append(column)
    return [column for column in columns if column in kept]


def _pieces(column: Column) -> set[str]:
    return {piece for cell in column.counts for piece in re.findall(r"[^\W_]+", cell)}


def _groups_cases(key: Column, text: Column, truth: Column) -> bool:
    """Whether rows that share a cell of `key` mostly share their text, and some of them not their truth."""
    firsts: dict[str, tuple[str, str]] = {}
    later = Counter[str]()
    for name, wording, answer in zip(key.cells, text.cells, truth.cells, strict=True):
        if name not in firsts:
            firsts[name] = (canonical(wording), answer)
        elif wording and canonical(wording) != firsts[name][0]:
            later["another text"] += 1
        else:
            later["same truth" if answer == firsts[name][1] else "another truth"] += 1
    return later["another truth"] > 0 and later["another text"] < later.total() / 2


def _in_runs(text: Column, truth: Column) -> bool:
    """Whether rows often repeat the text above them or leave it blank, and then nearly always with another truth."""
    rows = pairwise(zip(text.cells, truth.cells, strict=True))
    differs = [above[1] != below[1] for above, below in rows if below[1] and below[0] in (above[0], "")]
    return len(differs) > 0.05 * len(text.cells) and sum(differs) >= NEARLY_ALL * len(differs)
