"""Spellings that may be slips: categories that look alike, and numbers as a spreadsheet shows them."""

from collections.abc import Iterable, Sequence

from orchestrator.common.errors import InputError
from orchestrator.common.labels import label_key, label_set, likeness_key, plain_number
from orchestrator.config.config import Config
from orchestrator.dataset.history.categories import Spelling
from orchestrator.dataset.history.cells import DECIMAL
from orchestrator.records.rows import Row


class Slips:
    """The first of each kind in a history. Only a new draw refuses them: rows that are signed stay usable."""

    def __init__(self, config: Config, table: str) -> None:
        self._config, self._table = config, table
        self._strata: dict[str, tuple[int, Spelling]] = {}
        self._look_alikes = self._with_point = self._with_other_mark = ""
        self._has_decimals = False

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
            if not is_in_doubt(self._config, label):
                self._has_decimals |= "." in label and bool(DECIMAL.fullmatch(label))
            elif DECIMAL.fullmatch(label):
                self._with_point = self._with_point or self._doubted(line, label)
            else:
                self._with_other_mark = self._with_other_mark or self._doubted(line, label)

    def refuse(self, rows: Sequence[Row]) -> None:
        """Beside a truth such as 4.1, the point in 4.100 separates no thousands. `rows` are for their baselines."""
        if problem := self._look_alikes or self._with_other_mark or ("" if self._has_decimals else self._with_point):
            raise InputError(problem)
        truths = label_set(label for row in rows for label in row.truth)
        for row in rows:
            if label := missed_by_format(self._config, row.baseline or (), truths):
                raise InputError(f'{self._table}, row "{row.id}": the baseline {doubt_about(label)}')

    def _doubted(self, line: int, label: str) -> str:
        return f"{self._table}:{line}: the truth {doubt_about(label)}"


def is_in_doubt(config: Config, label: str) -> bool:
    """Whether it may be a number with its separators, and no setting or alias says if it is."""
    history, aliases = config.settings.history, config.alias_keys
    if plain_number(label) == label or history.number_labels or history.free_text:
        return False
    return label_key(label) not in aliases


def missed_by_format(config: Config, labels: Iterable[str], truths: frozenset[str]) -> str | None:
    """The first of `labels` that is among the keys of `truths` only without its separators."""
    doubted = (label for label in labels if is_in_doubt(config, label) and label_key(label) not in truths)
    return next((label for label in doubted if label_key(plain_number(label)) in truths), None)


def doubt_about(label: str) -> str:
    return (
        f'"{label[:80]}" may be the number {plain_number(label)[:80]}, which it would not match. Set '
        "`history.number_labels` to `plain` if such labels are formatted numbers, or to `as_written` if they are codes."
    )
