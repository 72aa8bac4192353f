"""Spellings that may be slips: categories and labels that look alike, and numbers as a spreadsheet shows them."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from orchestrator.common.errors import InputError
from orchestrator.common.labels import label_key, label_set, likeness_key, plain_number
from orchestrator.common.look_alikes import are_negligible, look_alikes
from orchestrator.common.text import counted
from orchestrator.config.config import Config
from orchestrator.dataset.history.categories import Spelling
from orchestrator.dataset.history.cells import DECIMAL, Cells
from orchestrator.dataset.history.truth_tally import TruthTally
from orchestrator.records.rows import Row

MAX_COMPARED_LABELS = 200_000
PAIRS_SHOWN = 20

FAILED_CELLS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "NaN", "\\N")
"""What a spreadsheet, a data frame or a database writes where it has no value."""

_DIFFERENT = "If the rest are different labels, set `history.similar_labels: different`."


class Slips:
    """The first of each kind in a history. Only a new draw refuses them: rows that are signed stay usable."""

    def __init__(self, config: Config, table: str, read: Cells, truths: TruthTally) -> None:
        self._config, self._table, self._read, self._truths = config, table, read, truths
        self._label_lines: dict[str, int] = {}
        self._strata: dict[str, tuple[int, Spelling]] = {}
        self._look_alikes = ""

    def note_category(self, line: int, spelling: Spelling) -> None:
        first_line, first = self._strata.setdefault(likeness_key(spelling.stratum), (line, spelling))
        if first.stratum != spelling.stratum and not self._look_alikes:
            self._look_alikes = (
                f'{self._table}:{line}: the category "{spelling.name}" looks like "{first.name}" on line {first_line}, '
                "but would be judged apart. If they are one, spell them alike or list both in one `sample.pool`. "
                "If not, rename one."
            )

    def note_truth(self, line: int, labels: Iterable[str]) -> None:
        for label in labels:
            if len(self._label_lines) < MAX_COMPARED_LABELS:
                self._label_lines.setdefault(label, line)

    def refuse(self, rows: Sequence[Row]) -> None:
        """`rows` are for their baselines and further fields."""
        history = self._config.settings.history
        if self._look_alikes:
            raise InputError(self._look_alikes)
        self._refuse_failed_cells(rows)
        if not (history.number_labels or history.free_text):
            self._refuse_formatted_numbers(rows)
        if not (history.similar_labels or history.free_text):
            self._refuse_look_alike_labels(rows)

    def _refuse_failed_cells(self, rows: Sequence[Row]) -> None:
        failed = label_set(FAILED_CELLS).difference(self._config.alias_keys)
        places = {label: f', row "{row.id}": the baseline' for row in rows for label in row.baseline or ()}
        places |= {label: f":{line}: the truth" for label, line in self._label_lines.items()}
        if label := next((label for label in places if label_key(label) in failed), None):
            raise InputError(
                f'{self._table}{places[label]} "{label}" is what an export writes where it has no value. Mend the '
                "cell, or add it to `history.missing_values`. If it is a real label, give it an alias."
            )

    def _refuse_formatted_numbers(self, rows: Sequence[Row]) -> None:
        if cell := self._read.split_number:
            raise InputError(f"{self._table}: the cell {doubt_about_comma(cell)}")
        if label := formatted_number([n for n in self._label_lines if label_key(n) not in self._config.alias_keys]):
            raise InputError(f"{self._table}:{self._label_lines[label]}: the truth {doubt_about(label)}")
        truths = label_set(label for row in rows for label in row.truth)
        for row in rows:
            if label := missed_by_format(self._config, row.baseline or (), truths):
                raise InputError(f'{self._table}, row "{row.id}": the baseline {doubt_about(label)}')
        for name in (name for pair in self._config.aliases.items() for name in pair):
            if _is_only_plain_among(name, truths):
                raise InputError(f"In `history.aliases`, {doubt_about(name)}")

    def _refuse_look_alike_labels(self, rows: Sequence[Row]) -> None:
        """A model's one spelling would miss the rows of the other, and a baseline's would lower the bar."""
        uses = Counter(self._truths.label_rows() or (label for row in rows for label in row.truth))
        places = {label: f"line {line}" for label, line in self._label_lines.items()}
        commonest_first = sorted(places, key=lambda label: -uses[label])
        others = {label: f'the baseline of "{row.id}"' for row in rows for label in row.baseline or ()}
        others |= {name: "`history.aliases`" for pair in self._config.aliases.items() for name in pair}
        pairs = look_alikes([*commonest_first, *others], self._config.alias_keys)
        pairs = {label: twin for label, twin in pairs.items() if twin in places}
        if pairs and not are_negligible(pairs, uses, others):
            label, twin = next(iter(pairs.items()))
            raise InputError(
                f'{self._table}: the label "{label[:80]}" ({(others | places)[label]}) looks like "{twin[:80]}" '
                f"({places[twin]}), but would be scored apart. Spell alike those that are one label, or list them in "
                f"a file that `history.aliases` names. {_DIFFERENT} It has {counted(len(pairs), 'such pair')}:\n"
                + aliases_table(dict(islice(pairs.items(), PAIRS_SHOWN))).rstrip()
            )
        for field, column in self._config.settings.history.fields.items():
            for label, twin in look_alikes(row.fields[field] for row in rows).items():
                raise InputError(
                    f'{self._table}: in "{column}", "{label[:80]}" looks like "{twin[:80]}", but would be scored '
                    f"apart. Spell alike those that are one label. {_DIFFERENT}"
                )


def aliases_table(pairs: Mapping[str, str]) -> str:
    """A file for `history.aliases`."""
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([("alias", "label"), *pairs.items()])
    return text.getvalue()


def formatted_number(labels: Sequence[str]) -> str | None:
    """The first that may be a number with its separators. Beside a label such as 4.1, the point in 4.100 is none."""
    has_decimals = any(DECIMAL.fullmatch(label) and plain_number(label) == label for label in labels)
    formatted = (label for label in labels if plain_number(label) != label)
    return next((label for label in formatted if not (has_decimals and DECIMAL.fullmatch(label))), None)


def missed_by_format(config: Config, labels: Iterable[str], truths: frozenset[str]) -> str | None:
    """The first of `labels` that is among the keys of `truths` only without its separators, if nothing says why."""
    if config.settings.history.number_labels or config.settings.history.free_text:
        return None
    unaliased = (label for label in labels if label_key(label) not in config.alias_keys)
    return next((label for label in unaliased if _is_only_plain_among(label, truths)), None)


def _is_only_plain_among(label: str, truths: frozenset[str]) -> bool:
    return label_key(label) not in truths and label_key(plain_number(label)) in truths


def doubt_about_comma(cell: str) -> str:
    return (
        f'"{cell[:80]}" has a comma that may part two labels, or the thousands of one. Set `history.number_labels` '
        "to `plain` if 1,230 is the one label 1230, or to `as_written` if it is 1 and 230."
    )


def doubt_about(label: str) -> str:
    return (
        f'"{label[:80]}" may be the number {plain_number(label)[:80]}, which it would not match. Set '
        "`history.number_labels` to `plain` if such labels are formatted numbers, or to `as_written` if they are codes."
    )
