"""Categories by row id, from a file that a spreadsheet may have been at."""

import re
from functools import cached_property
from pathlib import Path

from orchestrator.common.errors import InputError
from orchestrator.common.labels import label_key
from orchestrator.common.text import canonical
from orchestrator.config.keys.history_keys import CategoryFile
from orchestrator.dataset.history.cells import ROUNDED, ROUNDED_NUMBER, CellError, Cells
from orchestrator.dataset.tables.reader import open_table
from orchestrator.records.rows import Unjoined

_NUMBER = re.compile(r"""(?:'|=")?(\d{1,3}(?:[,. ]\d{3})+|\d+)(?:[.,]00?)?"?""")


class SideFile:
    """An id is found as written, or else with case, leading zeros and a number's formatting set aside."""

    def __init__(self, root: Path, settings: CategoryFile, read: Cells) -> None:
        self._exact_only = read.as_format_1
        self._categories: dict[str, str] = {}
        self._taken_by: dict[str, str] = {}
        self._unlisted_rows = 0
        with open_table(root, settings, (settings.id, settings.category)) as table:
            self._name = table.name
            id_at, category_at = table.column(settings.id), table.column(settings.category)
            for number, cells in table:
                listed, category = cells[id_at].strip(), cells[category_at]
                if read.is_blank(category):
                    continue
                if ROUNDED_NUMBER.fullmatch(listed) and not read.as_format_1:
                    raise InputError(f"{table.name}:{number}: the id {listed} {ROUNDED}")
                earlier = self._categories.setdefault(listed, category)
                if earlier != category and canonical(earlier) != canonical(category):
                    raise InputError(
                        f'{table.name}:{number}: "{listed}" is given "{category}" here and "{earlier}" above. Keep one.'
                    )

    def category(self, row_id: str) -> str | None:
        if (listed := self._take(row_id)) is None:
            self._unlisted_rows += 1
            return None
        return self._categories[listed]

    def pass_over(self, row_id: str) -> None:
        """A row that is set aside needs no category, but its id is one of the history's."""
        if row_id in self._categories:
            self._taken_by.setdefault(row_id, row_id)

    def unjoined(self) -> Unjoined | None:
        """Ids left over here while rows went without may be those rows' ids, damaged."""
        spare = [listed for listed in self._categories if listed and listed not in self._taken_by]
        if not (spare and self._unlisted_rows):
            return None
        return Unjoined(ids=len(spare), example=min(spare)[:80], rows=self._unlisted_rows)

    def _take(self, row_id: str) -> str | None:
        if row_id in self._categories:
            listed = row_id
        elif self._exact_only or not (alike := self._by_loose_id.get(loose_id(row_id))):
            return None
        elif len(alike) > 1:
            raise CellError(f'the id "{row_id}" could be "{alike[0]}" or "{alike[1]}" of {self._name}. {_AS_TEXT}')
        else:
            (listed,) = alike
        if (other := self._taken_by.setdefault(listed, row_id)) != row_id:
            raise CellError(f'"{listed}" in {self._name} could be the id "{other}" or "{row_id}". {_AS_TEXT}')
        return listed

    @cached_property
    def _by_loose_id(self) -> dict[str, tuple[str, ...]]:
        found: dict[str, tuple[str, ...]] = {}
        for listed in self._categories:
            key = loose_id(listed)
            found[key] = (*found.get(key, ())[:1], listed)
        return found


_AS_TEXT = "Spreadsheets drop leading zeros: list each id exactly as the history has it, in a column of text."


def loose_id(row_id: str) -> str:
    key = label_key(row_id)
    return re.sub(r"\D", "", number[1]).lstrip("0") or "0" if (number := _NUMBER.fullmatch(key)) else key
