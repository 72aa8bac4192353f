"""What a history's cells mean: blanks, labels and lists, yes and no."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache

from orchestrator.common.labels import plain_number, ungrouped, without_point_zero
from orchestrator.common.text import as_list, canonical
from orchestrator.config.keys.history_keys import HistorySettings
from orchestrator.dataset.history.written_lists import format_1_list, written_list, written_object

Items = tuple[str, ...]

FLAGS = {
    **dict.fromkeys(("yes", "y", "true", "t", "1", "1.0"), True),
    **dict.fromkeys(("no", "n", "false", "f", "0", "0.0"), False),
}

DECIMAL = re.compile(r"-?\d*\.\d+")
_OBJECTS = re.compile(r"""\[\s*(?:\{\s*['"]|"\{\\")""")

ROUNDED_NUMBER = re.compile(r"\d(?:[.,]\d+)?[Ee]\+\d\d")
ROUNDED = "is a long number that a spreadsheet has rounded. Export it again, with that column formatted as text."


class CellError(Exception):
    """A cell cannot be read. The caller knows its file and line."""


class Cells:
    """Reads cells under one history's settings. Labels repeat, so each reading is remembered.

    `as_format_1` leaves out what that format did not mend or refuse, so that rows signed under it can be drawn again.
    `split_number` is the first cell that was split at a comma which may be a number's, with no setting to say.
    """

    def __init__(self, history: HistorySettings, *, as_format_1: bool = False) -> None:
        self._history, self.as_format_1 = history, as_format_1
        self._truths_have_decimals = False
        self.split_number: str | None = None
        self._missing = {"", *map(canonical, history.missing_values)}
        self.longest_blank = 2 * max(map(len, self._missing))
        remembered = lru_cache(maxsize=50_000)
        self.is_blank = remembered(self._is_blank)
        self.truth = remembered(self._truth)
        self.baseline = remembered(self._baseline)
        self.second_trip = remembered(self._second_trip)

    def plain(self, cell: str) -> str:
        """The cell without the spaces round it, and "" for one of `missing_values`."""
        cell = cell.strip()
        return "" if len(cell) <= self.longest_blank and self.is_blank(cell) else cell

    def all_labels(self, cells: Sequence[str]) -> str:
        """One cell that holds the labels of several."""
        found = [items for items in map(self._items, cells) if items is not None]
        labels = {canonical(label): label for items in found for label in items}
        if len(labels) > 1 and not self._history.list_separator:
            raise CellError("there are several labels. Set `history.list_separator`, as answers are lists too.")
        return json.dumps(list(labels.values())) if found else ""

    def whole(self, labels: Items) -> Items:
        """The labels with 1234 for 1234.0, which is how a data frame saves a column of codes that has a blank."""
        as_written = self.as_format_1 or self._history.free_text
        return labels if as_written else tuple(dict.fromkeys(map(without_point_zero, labels)))

    def as_meant(self, labels: Items) -> Items:
        """Once every truth is read: where one is such as 4.1, the ".0" of 4.0 is part of its code."""
        return labels if self._truths_have_decimals else self.whole(labels)

    def _is_blank(self, cell: str) -> bool:
        return canonical(cell) in self._missing

    def _truth(self, cell: str) -> Items | None:
        """None where the row is unlabelled."""
        if self._history.columns.truth is None:
            return ()
        if (items := self._items(cell)) is not None:
            self._truths_have_decimals |= "." in cell and any(map(DECIMAL.fullmatch, self.whole(items)))
            return items
        if self._history.blank_truth is None:
            choices = "`unlabelled` to leave such rows out of the sample"
            if self._history.list_separator:
                choices = f"`empty_list` if the right answer is nothing, or to {choices}"
            raise CellError(f'"{self._history.columns.truth}" is blank. Set `history.blank_truth` to {choices}.')
        return () if self._history.blank_truth == "empty_list" else None

    def _baseline(self, cell: str) -> Items | None:
        if (items := self._items(cell)) is not None:
            return items
        return () if (self._history.blank_baseline or self._history.blank_truth) == "empty_list" else None

    def _second_trip(self, cell: str) -> bool | None:
        if self._is_blank(cell):
            return None
        if (flag := FLAGS.get(canonical(cell))) is None:
            raise CellError(
                f'"{self._history.columns.second_trip}" is "{cell[:80]}", but must be yes or no, true or '
                "false, 1 or 0, or blank. If it means unknown, add it to `history.missing_values`."
            )
        return flag

    def _items(self, cell: str) -> Items | None:
        """The distinct labels in their order, or None for a blank. A written `[]` or `none` is no blank."""
        separator = self._history.list_separator
        if (key := self._history.truth_field) and (fields := written_object(cell)) is not None:
            if key not in fields:
                raise CellError(f'{cell[:80]} has no key "{key}", which `history.truth_field` names.')
            cell = fields[key]
        if self._is_blank(cell):
            return None
        if self._history.free_text:
            return (cell.strip(),)
        listed = format_1_list(cell.strip()) if self.as_format_1 else self._written_list(cell.strip())
        if listed is not None and not separator and len(listed) != 1:
            raise CellError(f"{cell[:80]} is a list. Set `history.list_separator`, as answers are lists too.")
        items: dict[str, str] = {}
        for item in listed if listed is not None else self._split(cell):
            label = " ".join(item.split())
            if self._history.number_labels == "plain":
                label = plain_number(ungrouped(label, separator))
            if (key := canonical(label)) not in self._missing:
                items.setdefault(key, label)
        if not items and listed != []:
            return None
        return as_list(tuple(items.values())) if separator else tuple(items.values())

    def _split(self, cell: str) -> list[str]:
        separator, reading = self._history.list_separator, self._history.number_labels
        if reading == "plain":
            cell = ungrouped(cell, separator)
        elif not (reading or self.split_number) and ungrouped(cell, separator) != cell:
            self.split_number = cell
        return cell.split(separator) if separator else [cell]

    def _written_list(self, cell: str) -> list[str] | None:
        if ROUNDED_NUMBER.fullmatch(cell):
            raise CellError(f"{cell} {ROUNDED}")
        if self._history.list_separator and _OBJECTS.match(cell):
            raise CellError(f"{cell[:80]} is a list of objects. Export the labels alone, or a row for each.")
        return written_list(cell, self._history.list_separator)
