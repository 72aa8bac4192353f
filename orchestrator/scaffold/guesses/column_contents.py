"""What a column's cells say of its role."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from orchestrator.common.text import canonical, counted
from orchestrator.common.wording import percent
from orchestrator.dataset.history.dates import readings
from orchestrator.dataset.history.slips import FAILED_CELLS
from orchestrator.scaffold.guesses.headings import Heading

MISSING = ("NA", "N/A", "NULL", *FAILED_CELLS)
NEARLY_ALL = 0.98

_FIGURE = re.compile(r"[\W\d_]+")
_NUMBER = re.compile(r"\d+(\.\d+)?")
_AMOUNT = re.compile(r"\W?\d[\d,]*\.\d*[1-9]\d*")
_BLANKS = {"", *map(str.casefold, MISSING)}


def is_blank(cell: str) -> bool:
    return cell.strip().casefold() in _BLANKS


def length_in_words(text: str) -> float:
    """Chinese and Japanese put no spaces between words, which have about two characters each."""
    wide = 0 if text.isascii() else sum(unicodedata.east_asian_width(char) == "W" for char in text)
    return max(len(text.split()), wide / 2)


def mean_words(texts: Collection[str]) -> float:
    return sum(map(length_in_words, texts)) / max(len(texts), 1)


@dataclass(frozen=True, eq=False)
class Column:
    """`cells` has one for each row that was looked at, and "" for a blank."""

    heading: Heading
    cells: list[str]

    @property
    def name(self) -> str:
        return self.heading.name

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(map(canonical, filter(None, self.cells)))

    @property
    def filled(self) -> float:
        return self.counts.total() / len(self.cells)

    @property
    def variety(self) -> float:
        """1 if no two cells are the same."""
        return len(self.counts) / max(self.counts.total(), 1)

    @cached_property
    def words(self) -> float:
        return mean_words(self.counts)

    @cached_property
    def is_figures(self) -> bool:
        return self._share(_FIGURE.fullmatch) > 0.5

    @cached_property
    def is_amounts(self) -> bool:
        """Costs or hours. Codes such as 4.1 repeat more than those do."""
        return self._share(_AMOUNT.fullmatch) > 0.5 and self.variety > 0.2

    @cached_property
    def is_dates(self) -> bool:
        """A bare number is a date only under a heading that says so."""
        cells = list(islice(filter(None, self.cells), 50))
        dates = [
            cell for cell in cells if readings(cell) and (self.heading.names_a_time or not _NUMBER.fullmatch(cell))
        ]
        return len(dates) > 0.9 * len(cells)

    @property
    def is_wording(self) -> bool:
        return len(self.counts) > 1 and not (self.is_figures or self.is_dates)

    @property
    def is_serial(self) -> bool:
        return self.variety > 0.9 and self._share(re.compile(r"\d").search) > 0.9

    @property
    def could_name_rows(self) -> bool:
        return self.filled == 1 and self.words < 2 and not (self.is_dates or self.is_amounts)

    @property
    def description(self) -> str:
        if not self.counts:
            return "blank"
        blank = f", {percent(1 - self.filled, 0)} blank" if self.filled < 1 else ""
        example = " ".join(next(filter(None, self.cells)).split())
        return f'{counted(len(self.counts), "value")}{blank}, such as "{example[:50]}"'

    def determines(self, other: Column) -> bool:
        """Whether a row's cell here all but gives away its cell in `other`, among the rows that have both."""
        pairs = Counter(pair for pair in zip(self.cells, other.cells, strict=True) if all(pair))
        commonest = {ours: rows for (ours, _), rows in reversed(pairs.most_common())}
        return sum(commonest.values()) >= NEARLY_ALL * pairs.total() > 0

    def recodes(self, other: Column) -> bool:
        """Whether the two hold one thing in two forms, as `fault_type_id` and `fault_type` do."""
        alike = abs(self.filled - other.filled) < 0.1 and self.variety < 0.5
        return alike and self.determines(other) and other.determines(self)

    def _share(self, fits: Callable[[str], object]) -> float:
        return sum(rows for cell, rows in self.counts.items() if fits(cell)) / max(self.counts.total(), 1)
