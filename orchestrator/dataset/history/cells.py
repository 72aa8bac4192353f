"""What a history's cells mean: blanks, labels and lists, yes and no."""

import ast
import json
from functools import lru_cache

from orchestrator.common.text import as_list, canonical
from orchestrator.config.keys.history_keys import HistorySettings

Items = tuple[str, ...]

_FLAGS = {
    **dict.fromkeys(("yes", "y", "true", "t", "1", "1.0"), True),
    **dict.fromkeys(("no", "n", "false", "f", "0", "0.0"), False),
}


class CellError(Exception):
    """A cell cannot be read. The caller knows its file and line."""


class Cells:
    """Reads cells under one history's settings. Labels repeat, so each reading is remembered."""

    def __init__(self, history: HistorySettings) -> None:
        self._history = history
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

    def _is_blank(self, cell: str) -> bool:
        return canonical(cell) in self._missing

    def _truth(self, cell: str) -> Items | None:
        """None where the row is unlabelled."""
        if (items := self._items(cell)) is not None:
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
        if (flag := _FLAGS.get(canonical(cell))) is None:
            raise CellError(
                f'"{self._history.columns.second_trip}" is "{cell[:80]}", but must be yes or no, true or '
                "false, 1 or 0, or blank. If it means unknown, add it to `history.missing_values`."
            )
        return flag

    def _items(self, cell: str) -> Items | None:
        """The distinct labels in their order, or None for a blank. A written `[]` or `none` is no blank."""
        separator = self._history.list_separator
        if self._is_blank(cell):
            return None
        listed = _written_list(cell.strip())
        if listed is not None and not separator and len(listed) != 1:
            raise CellError(f"{cell[:80]} is a list. Set `history.list_separator`, as answers are lists too.")
        items: dict[str, str] = {}
        for item in listed if listed is not None else cell.split(separator) if separator else [cell]:
            if (key := canonical(item)) not in self._missing:
                items.setdefault(key, " ".join(item.split()))
        if not items and listed != []:
            return None
        return as_list(tuple(items.values())) if separator else tuple(items.values())


def _written_list(cell: str) -> list[str] | None:
    """A list of texts as JSON writes it, or as pandas does in a CSV file."""
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    try:
        value = ast.literal_eval(cell) if cell.startswith("['") and "\\" not in cell else json.loads(cell)
    except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
        return None
    return value if isinstance(value, list) and all(isinstance(item, str) for item in value) else None
