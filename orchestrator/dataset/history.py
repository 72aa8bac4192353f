"""Reading a history in one pass: every row is checked and counted, and only a shortlist is kept."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import msgspec

from orchestrator.config.config import Config, locate
from orchestrator.config.schema import Location
from orchestrator.config.settings import HistorySettings
from orchestrator.dataset.categories import Spelling, Tally, category_reader
from orchestrator.dataset.cells import CellError, Cells
from orchestrator.dataset.chance import text_hash, ticket
from orchestrator.dataset.headers import MissingColumnError
from orchestrator.dataset.tables import Table, open_table
from orchestrator.records.errors import InputError
from orchestrator.records.rows import Census, Draw, Ledger, Row, Sample, traffic_shares
from orchestrator.records.text import canonical

Entry = tuple[bytes, str, Sequence[str]]
"""A row's ticket, id and cells."""


@dataclass(frozen=True, kw_only=True)
class History:
    """`rows` is a simple random sample of each stratum's labelled rows: those with the lowest tickets."""

    census: Census
    tally: Tally
    rows: list[Row]


def read_history(config: Config, root: Path, *, keep: int, barred: frozenset[str] = frozenset()) -> History:
    """The history, with up to `keep` rows of each stratum, none of them with a text hash in `barred`."""
    with _open_history(config, root) as table:
        scan = _Scan(config, root, table, keep, barred)
        scan.run()
    set_aside = dict(sorted((table.skipped + scan.set_aside).items()))
    usable = sum(spelling.usable for spelling in scan.tally.spellings.values())
    census = Census(
        file_hash=_file_hash(locate(root, config.settings.history.path)),
        read=usable + sum(set_aside.values()),
        usable=usable,
        set_aside=set_aside,
        second_trips=scan.second_trips[True],
        second_trips_known=scan.second_trips[True] + scan.second_trips[False],
    )
    return History(census=census, tally=scan.tally, rows=list(scan.rows()))


def traffic_now(config: Config, root: Path, sample: Sample) -> dict[str, float]:
    """Each category's share of today's file, for comparing with the shares that were signed.

    Empty if the file is as it was, if shares are stated rather than counted, or if it cannot be read:
    a run stands on its signed rows, so a bad export must not stop it.
    """
    path = locate(root, config.settings.history.path)
    try:
        if config.settings.sample.shares or _file_hash(path) == sample.census.file_hash:
            return {}
        strata = read_history(config, root, keep=0).tally.counted_strata()
    except (OSError, InputError):
        return {}
    signed = {canonical(stratum.category): stratum.category for stratum in sample.strata}
    shares = dict.fromkeys(signed.values(), 0.0) if strata else {}
    for category, share in sorted(traffic_shares(strata).items()):
        shares[signed.get(canonical(category), category)] = float(share)
    return shares


def spare_rows(config: Config, root: Path, draw: Draw, ledger: Ledger, *, limit: int = 6000) -> list[Row]:
    """A random sample of the labelled rows whose text is on neither side, now or in the ledger."""
    drawn = (text_hash(row.text) for row in (*draw.working.rows, *draw.holdout.rows))
    barred = frozenset((*drawn, *ledger.working, *ledger.holdout))
    rows = read_history(config, root, keep=limit, barred=barred).rows
    return sorted(rows, key=lambda row: ticket(config.settings.sample.seed, "row", row.id))[:limit]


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
def _open_history(config: Config, root: Path) -> Iterator[Table]:
    history = config.settings.history
    named = _named_columns(history)
    if not (path := locate(root, history.path)).exists():
        raise InputError(f"{config.document.point_at('history', 'path')} names {path}, which does not exist.")
    try:
        with open_table(root, history, list(named.values()), skip_shifted=True) as table:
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


class _Shortlist:
    """The `keep` entries with the lowest tickets. None at or above `bar` can be among them."""

    def __init__(self, keep: int) -> None:
        self.keep = keep
        self.bar = b"\xff" * 13 if keep else b""
        self.entries: list[Entry] = []

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        if len(self.entries) > self.keep * 1.25:
            self.trim()

    def trim(self) -> None:
        self.entries.sort()
        if len(self.entries) > self.keep:
            self.bar = self.entries[self.keep][0]
            del self.entries[self.keep :]


class _Scan:
    """The state of one pass over a history."""

    def __init__(self, config: Config, root: Path, table: Table, keep: int, barred: frozenset[str]) -> None:
        history = config.settings.history
        self.table, self.keep, self.barred = table, keep, barred
        self.seed = config.settings.sample.seed
        self.cells = Cells(history)
        self.category = category_reader(history, root, table, self.cells.is_blank)
        self.at = {role: table.column(name) for role, name in asdict(history.columns).items() if name}
        self.context_at = {variable: table.column(name) for variable, name in history.context.items()}
        self.fields_at = {answer: table.column(name) for answer, name in history.fields.items()}
        self.tally = Tally(config)
        self.set_aside = Counter[str]()
        self.second_trips: dict[bool | None, int] = {True: 0, False: 0, None: 0}
        self.shortlists: dict[str, _Shortlist] = {}
        self.ids: set[str] = set()
        self.twins: dict[str, list[bytes]] = {}

    def run(self) -> None:
        # This loop runs a million times, so what it uses is looked up once.
        plain, truth, second_trip = self.cells.plain, self.cells.truth, self.cells.second_trip
        text_at, truth_at = self.at["text"], self.at["truth"]
        id_at, trip_at = self.at.get("id"), self.at.get("second_trip")
        category, spellings, seed, ids = self.category, self.tally.spellings, self.seed, self.ids
        number = 0
        try:
            for number, cells in self.table:
                if not (text := plain(cells[text_at])):
                    self.set_aside["blank text"] += 1
                    continue
                written = category(cells)
                spelling = spellings.get(written) or self._new_spelling(written, number)
                spelling.rows += 1
                if trip_at is not None:
                    self.second_trips[second_trip(cells[trip_at])] += 1
                if id_at is not None:
                    if not (row_id := cells[id_at].strip()) or row_id in ids:
                        raise CellError(_bad_id(row_id))
                    ids.add(row_id)
                if truth(cells[truth_at]) is None:
                    self.set_aside["unlabelled"] += 1
                    continue
                spelling.usable += 1
                if id_at is None:
                    row_id = self._content_id(text, spelling, cells)
                shortlist = self.shortlists[spelling.stratum]
                drawn = ticket(seed, "row", row_id)
                if drawn < shortlist.bar and not (self.barred and text_hash(text) in self.barred):
                    shortlist.add((drawn, row_id, cells))
        except CellError as error:
            raise InputError(f"{self.table.name}:{number}: {error}") from None

    def rows(self) -> Iterator[Row]:
        for contexts in self.twins.values():
            contexts.sort()
        for stratum in self.tally.counted_strata():
            shortlist = self.shortlists[canonical(stratum.category)]
            shortlist.trim()
            for _, row_id, cells in shortlist.entries:
                try:
                    yield self._row(row_id, stratum.category, cells)
                except CellError as error:
                    raise InputError(f'{self.table.name}, row "{row_id}": {error}') from None

    def _new_spelling(self, written: str, number: int) -> Spelling:
        spelling = self.tally.add(written, f"{self.table.name}:{number}")
        self.shortlists.setdefault(spelling.stratum, _Shortlist(self.keep))
        return spelling

    def _answers(self, cells: Sequence[str]) -> tuple[tuple[str, ...] | None, bool | None, dict[str, str]]:
        at, read = self.at, self.cells
        return (
            read.baseline(cells[at["baseline"]]) if "baseline" in at else None,
            read.second_trip(cells[at["second_trip"]]) if "second_trip" in at else None,
            {answer: read.plain(cells[index]) for answer, index in self.fields_at.items()},
        )

    def _content_id(self, text: str, spelling: Spelling, cells: Sequence[str]) -> str:
        """A hash of all but the context, and which occurrence of that content this is."""
        content = (text, spelling.key, self.cells.truth(cells[self.at["truth"]]), self._answers(cells))
        name = hashlib.sha256(msgspec.json.encode(content, order="sorted")).hexdigest()[:16]
        contexts = self.twins.setdefault(name, [])
        contexts.append(msgspec.json.encode(self._context(cells)) if self.context_at else b"")
        return f"{name}-{len(contexts)}"

    def _context(self, cells: Sequence[str]) -> dict[str, str]:
        return {variable: self.cells.plain(cells[index]) for variable, index in self.context_at.items()}

    def _row(self, row_id: str, category: str, cells: Sequence[str]) -> Row:
        text, truth = cells[self.at["text"]].strip(), self.cells.truth(cells[self.at["truth"]]) or ()
        baseline, second_trip, fields = self._answers(cells)
        row = Row(row_id, text, category, truth, baseline, second_trip, self._context(cells), fields)
        if self.twins and self.context_at:
            # Twins are numbered in the file's order, so they take their contexts in sorted order instead.
            name, occurrence = row_id.split("-")
            return replace(row, context=msgspec.json.decode(self.twins[name][int(occurrence) - 1]))
        return row


def _bad_id(row_id: str) -> str:
    problem = f'the id "{row_id[:80]}" is also that of an earlier row' if row_id else "the id is blank"
    return f"{problem}. Give each row its own, or leave out `history.columns.id`."
