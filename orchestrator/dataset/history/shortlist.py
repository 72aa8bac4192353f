"""A history as its census, its categories and a random shortlist of its rows."""

import hashlib
import heapq
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path

from orchestrator.common.errors import InputError
from orchestrator.common.text import canonical
from orchestrator.config.config import Config, locate
from orchestrator.config.keys.history_keys import HistorySettings
from orchestrator.config.schema import Location
from orchestrator.dataset.history.categories import CategoryCounts
from orchestrator.dataset.history.cells import Cells
from orchestrator.dataset.history.dates import Dates
from orchestrator.dataset.history.scan import Keeping, Scan
from orchestrator.dataset.history.slips import Slips
from orchestrator.dataset.history.truth_tally import TruthTally
from orchestrator.dataset.sampling.ledger_marks import Spare
from orchestrator.dataset.sampling.seeded_hashes import lottery
from orchestrator.dataset.tables.headers import MissingColumnError
from orchestrator.dataset.tables.reader import TableReader, open_table
from orchestrator.records.rows import Census, Draw, Ledger, Row, Sample, Stratum, traffic_shares


@dataclass(frozen=True, kw_only=True)
class History:
    """A history that has been read.

    `rows` gives a stratum's labelled rows from the lowest ticket up, so any start of them is random.
    """

    census: Census
    tally: CategoryCounts
    truths: TruthTally
    slips: Slips
    rows: Callable[[str], Iterator[Row]]


def read_history(config: Config, root: Path, keeping: Keeping, *, as_format_1: bool = False) -> History:
    scan, census = _scan(config, root, keeping, as_format_1=as_format_1)

    @cache
    def unsparing() -> Scan:
        return _scan(config, root, replace(keeping, sparing=False), as_format_1=as_format_1)[0]

    def rows(stratum: str) -> Iterator[Row]:
        """Whoever takes more than was likely pays for a second pass, and gets the same rows as from one."""
        given = 0
        for row in scan.rows(stratum):
            given += 1
            yield row
        if scan.cut_short(stratum):
            yield from islice(unsparing().rows(stratum), given, None)

    return History(census=census, tally=scan.tally, truths=scan.truths, slips=scan.slips, rows=rows)


def _scan(config: Config, root: Path, keeping: Keeping, *, as_format_1: bool) -> tuple[Scan, Census]:
    history = config.settings.history
    if config.settings.sample.since and not history.columns.date:
        raise InputError(f"{config.document.point_at('sample', 'since')} needs `history.columns.date`.")
    if history.combine_rows and not history.columns.id:
        raise InputError(f"{config.document.point_at('history', 'combine_rows')} needs `history.columns.id`.")
    column = history.columns.date or ""
    dates = Dates(column, history.date_order, lambda: column_cells(config, root, column))
    with _open_history(config, root) as table:
        scan = Scan(config, root, table, Cells(history, as_format_1=as_format_1), dates, keeping)
        scan.run()
    set_aside = dict(sorted((table.skipped + scan.set_aside).items()))
    usable = sum(spelling.usable for spelling in scan.tally.spellings.values())
    return scan, Census(
        file_hash=_file_hash(locate(root, history.path)),
        read=usable + sum(set_aside.values()),
        usable=usable,
        set_aside=set_aside,
        second_trips=scan.second_trips[True],
        second_trips_known=scan.second_trips[True] + scan.second_trips[False],
        unjoined=scan.tally.side_file.unjoined() if scan.tally.side_file else None,
    )


def column_cells(config: Config, root: Path, column: str) -> Iterator[str]:
    with _open_history(config, root) as table:
        at = table.column(column)
        for _, cells in table:
            yield cells[at].strip()


def traffic_now(config: Config, root: Path, sample: Sample) -> dict[str, float]:
    """Each category's share of today's file, for comparing with the shares that were signed.

    Empty if the file is as it was, if shares are stated rather than counted, or if it cannot be read:
    a run stands on its signed rows, so a bad export must not stop it.
    """
    path = locate(root, config.settings.history.path)
    try:
        if config.settings.sample.shares or _file_hash(path) == sample.census.file_hash:
            return {}
        strata = read_history(config, root, Keeping(most=0)).tally.counted_strata()
    except OSError, InputError:
        return {}
    return shares_now(sample, strata)


def shares_now(sample: Sample, strata: Sequence[Stratum]) -> dict[str, float]:
    """The shares of `strata`, under the sample's spellings, with 0 for a category that has gone."""
    signed = {canonical(stratum.category): stratum.category for stratum in sample.strata}
    shares = dict.fromkeys(signed.values(), 0.0) if strata else {}
    for category, share in sorted(traffic_shares(strata).items()):
        shares[signed.get(canonical(category), category)] = float(share)
    return shares


def spare_rows(config: Config, root: Path, draw: Draw, ledger: Ledger, *, limit: int = 6000) -> list[Row]:
    """A random sample of the labelled rows that leak nothing of either side, now or in the ledger."""
    spare = Spare(ledger, (*draw.working.rows, *draw.holdout.rows))
    history = read_history(config, root, Keeping(most=limit, barred=spare.texts))
    strata = [
        (row for row in history.rows(stratum.category) if row in spare) for stratum in history.tally.counted_strata()
    ]
    ticket = lottery(config.settings.sample.seed, "row")
    return list(islice(heapq.merge(*strata, key=lambda row: ticket(row.id)), limit))


def _file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _named_columns(history: HistorySettings) -> dict[Location, str]:
    rules = history.categories.rules
    named: dict[Location, str | None] = {
        **{("columns", role): name for role, name in asdict(history.columns).items()},
        **{("context", variable): name for variable, name in history.context.items()},
        **{("fields", answer): name for answer, name in history.fields.items()},
        **{("categories", "rules", index, "column"): rule.column for index, rule in enumerate(rules)},
    }
    return {("history", *where): name for where, name in named.items() if name}


@contextmanager
def _open_history(config: Config, root: Path) -> Iterator[TableReader]:
    history = config.settings.history
    named = _named_columns(history)
    if not (path := locate(root, history.path)).exists():
        raise InputError(f"{config.document.point_at('history', 'path')} names {path}, which does not exist.")
    try:
        with open_table(root, history, list(named.values()), skip_shifted=not history.combine_rows) as table:
            yield table
    except MissingColumnError as error:
        where = next((where for where, name in named.items() if name == error.column), None)
        if error.table != path.name or where is None:
            where = ("history", "categories", "file")
            raise InputError(f"{config.document.point_at(*where)}: {error}") from None
        raise InputError(
            f'{config.document.point_at(*where)} is "{error.column}", but {error.table} has no such column. '
            f"{error.advice}"
        ) from None
