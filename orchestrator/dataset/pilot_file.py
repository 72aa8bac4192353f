"""A pilot's file: a row for each case, or with a `cases` column, rows of counts that are added up."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from orchestrator.common.errors import InputError
from orchestrator.common.text import canonical
from orchestrator.config.keys.history_keys import HistorySettings, TableSettings
from orchestrator.config.pilot_designs import ARM, CASES
from orchestrator.dataset.history.cells import FLAGS, CellError, Cells
from orchestrator.dataset.tables.reader import TableReader, open_table
from orchestrator.records.results.pilots import Arms, Tally

_ARMS = frozendict(pilot="pilot", after="pilot", comparison="comparison", before="comparison")
_COUNT = re.compile(r"([0-9]{1,9}|[0-9]{1,3}(?:,[0-9]{3}){1,2})(?:\.00?)?")


def read_pilot(file: TableSettings, outcomes: Sequence[str], history: HistorySettings) -> dict[str, Arms]:
    cases, events, unknown = Counter[str](), Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    read, seen = Cells(history), dict[tuple[str, ...], int]()
    with open_table(Path(), file, (ARM, *outcomes)) as table:
        arm_at, cases_at = table.column(ARM), _first_column(table, CASES)
        places = {outcome: table.column(outcome) for outcome in outcomes}
        key_at = _key_columns(table, history, counts=cases_at is not None, needed=2 + len(outcomes))
        for number, cells in table:
            try:
                key = tuple(cells[place].strip() for place in key_at)
                if any(key) and (earlier := seen.setdefault(key, number)) != number:
                    raise CellError(f"this repeats row {earlier}, and would be counted twice. Keep one.")
                arm, size = _arm(cells[arm_at]), 1 if cases_at is None else _count(CASES, cells[cases_at])
                cases[arm] += size
                for outcome, place in places.items():
                    if read.is_blank(cell := cells[place]):
                        unknown[outcome, arm] += size
                    elif (found := (_flag if cases_at is None else _count)(outcome, cell)) > size:
                        raise CellError(f'"{outcome}" is {found:,}, which is more than the row\'s {size:,} cases.')
                    else:
                        events[outcome, arm] += found
            except CellError as error:
                raise InputError(f"{table.name}:{number}: {error}") from None
    for arm in ("pilot", "comparison"):
        if not cases[arm]:
            raise InputError(f'{table.name} has no case whose "{ARM}" is {arm}. Put both arms in the one file.')

    def tally(outcome: str, arm: str) -> Tally:
        return Tally(cases=cases[arm], events=events[outcome, arm], unknown=unknown[outcome, arm])

    return {name: Arms(pilot=tally(name, "pilot"), comparison=tally(name, "comparison")) for name in outcomes}


def _first_column(table: TableReader, *names: str) -> int | None:
    present = set(map(canonical, table.header))
    return next((table.column(name) for name in names if name and canonical(name) in present), None)


def _key_columns(table: TableReader, history: HistorySettings, *, counts: bool, needed: int) -> Sequence[int]:
    """What tells rows apart: a case's id, or all of a row of counts if it has a label, such as a week."""
    if counts:
        return range(len(table.header)) if len(table.header) > needed else ()
    id_at = _first_column(table, history.columns.id or "", "id")
    return () if id_at is None else (id_at,)


def _arm(cell: str) -> str:
    if (arm := _ARMS.get(canonical(cell))) is None:
        raise CellError(f'"{ARM}" is "{cell[:80]}", but must be pilot or comparison (or after or before).')
    return arm


def _flag(column: str, cell: str) -> int:
    if (flag := FLAGS.get(canonical(cell))) is None:
        raise CellError(
            f'"{column}" is "{cell[:80]}", but must be yes or no, true or false, 1 or 0, or blank. '
            f'A file of counts needs a "{CASES}" column too.'
        )
    return int(flag)


def _count(column: str, cell: str) -> int:
    if (found := _COUNT.fullmatch(cell.strip())) is None:
        raise CellError(
            f'"{column}" is "{cell[:80]}", but in a file with a "{CASES}" column it must be a whole number.'
        )
    return int(found[1].replace(",", ""))
