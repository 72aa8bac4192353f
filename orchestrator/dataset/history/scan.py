"""One pass over a history. Every row is checked and counted, and only a shortlist is kept."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from datetime import date
from functools import lru_cache, partial
from pathlib import Path

import msgspec

from orchestrator.common.errors import InputError
from orchestrator.common.text import canonical
from orchestrator.config.config import Config
from orchestrator.dataset.history.categories import CategoryCounts, Spelling, category_reader
from orchestrator.dataset.history.cells import ROUNDED, ROUNDED_NUMBER, CellError, Cells, Items
from orchestrator.dataset.history.combining import combined_rows
from orchestrator.dataset.history.content_ids import ContentIds
from orchestrator.dataset.history.dates import Dates
from orchestrator.dataset.sampling.seeded_hashes import TICKET_BYTES, lottery, text_hash
from orchestrator.dataset.tables.reader import TableReader
from orchestrator.records.rows import Row

_pack = msgspec.msgpack.Encoder().encode
_unpack = msgspec.msgpack.Decoder(tuple[str, list[str]]).decode


class _Shortlist:
    """The `keep` rows with the lowest tickets. None at or above `bar` can be among them.

    An entry is a ticket followed by the packed id and cells: far less memory than a list of texts.
    """

    def __init__(self, keep: int) -> None:
        self.bar = b"\xff" * (TICKET_BYTES + 1) if keep else b""
        self._keep = keep
        self._entries: list[bytes] = []

    def add(self, ticket: bytes, row_id: str, cells: Sequence[str]) -> None:
        self._entries.append(ticket + _pack((row_id, cells)))
        if len(self._entries) > self._keep * 1.25:
            self._trim()

    def __iter__(self) -> Iterator[tuple[str, list[str]]]:
        self._trim()
        return (_unpack(entry[TICKET_BYTES:]) for entry in self._entries)

    def _trim(self) -> None:
        self._entries.sort()
        if len(self._entries) > self._keep:
            self.bar = self._entries[self._keep][:TICKET_BYTES]
            del self._entries[self._keep :]


class Scan:
    """Keeps up to `keep` labelled rows of each stratum at random, none with a text hash in `barred`."""

    def __init__(
        self,
        config: Config,
        root: Path,
        table: TableReader,
        read: Cells,
        dates: Dates,
        *,
        keep: int,
        barred: frozenset[str],
    ) -> None:
        history = config.settings.history
        self._read = read
        self.tally = CategoryCounts(config, self._read.is_blank)
        self.set_aside = Counter[str]()
        self.second_trips: dict[bool | None, int] = {True: 0, False: 0, None: 0}
        self._table, self._keep, self._barred = table, keep, barred
        self._source = combined_rows(table, history, read, dates, self.set_aside) if history.combine_rows else table
        self._dates, self._since = dates, config.settings.sample.since
        self._ticket = lottery(config.settings.sample.seed, "row")
        self._category = category_reader(history, root, table, self.tally)
        self._at = {role: table.column(name) for role, name in asdict(history.columns).items() if name}
        self._context_at = {variable: table.column(name) for variable, name in history.context.items()}
        self._fields_at = {answer: table.column(name) for answer, name in history.fields.items()}
        self._shortlists: dict[str, _Shortlist] = {}
        answers_at = [self._at[role] for role in ("truth", "baseline", "second_trip") if role in self._at]
        self._circumstances = [role for role in ("date", "group") if role in self._at]
        self._beside_at = [*self._context_at.values(), *(self._at[role] for role in self._circumstances)]
        self._content_ids = ContentIds(
            [*answers_at, *self._fields_at.values()], self._beside_at, partial(self._answers, read.whole)
        )

    def run(self) -> None:
        """The loop runs a million times, so it reads each distinct set of labels once, and makes few calls."""
        text_at, truth_at, id_at = self._at["text"], self._at["truth"], self._at.get("id")
        trip_at, date_at = self._at.get("second_trip"), self._at.get("date")
        is_blank, longest_blank = self._read.is_blank, self._read.longest_blank
        category, ticket, barred, trips = self._category, self._ticket, self._barred, self.second_trips
        kind = lru_cache(maxsize=50_000)(self._kind)
        content_id = self._content_ids.assign
        ids: set[str] = set()
        for number, cells in self._source:
            try:
                text = cells[text_at].strip()
                if len(text) <= longest_blank and is_blank(text):
                    self._set_aside("blank text", cells, ids)
                    continue
                if date_at is not None and (reason := self._out_of_period(cells[date_at])):
                    self._set_aside(reason, cells, ids)
                    continue
                spelling, shortlist, trip = kind(
                    category(cells), cells[truth_at], "" if trip_at is None else cells[trip_at]
                )
                spelling.rows += 1
                trips[trip] += 1
                if id_at is not None:
                    if not (row_id := cells[id_at].strip()) or row_id in ids:
                        raise CellError(_bad_id(row_id))
                    ids.add(row_id)
                if shortlist is None:
                    self.set_aside["unlabelled"] += 1
                    continue
                spelling.usable += 1
                if id_at is None:
                    row_id = content_id(text, spelling.key, cells)
                if (drawn := ticket(row_id)) < shortlist.bar and not (barred and text_hash(text) in barred):
                    shortlist.add(drawn, row_id, cells)
            except CellError as error:
                raise InputError(f"{self._table.name}:{number}: {error}") from None

    def rows(self, stratum: str) -> Iterator[Row]:
        """A stratum's shortlist from the lowest ticket up, once the scan has run."""
        for row_id, cells in self._shortlists[canonical(stratum)]:
            try:
                yield self._row(row_id, stratum, cells)
            except CellError as error:
                raise InputError(f'{self._table.name}, row "{row_id}": {error}') from None

    def _set_aside(self, reason: str, cells: Sequence[str], ids: set[str]) -> None:
        """A row that only adds a label to another row's case must not be lost unseen."""
        self.set_aside[reason] += 1
        if "id" not in self._at or self._read.as_format_1 or self._read.is_blank(cells[self._at["truth"]]):
            return
        row_id = cells[self._at["id"]].strip()
        if not row_id and reason == "blank text":
            raise CellError(
                "this row has a truth, but no id or text. If it belongs with the row above, fill the ids down and "
                "set `history.combine_rows: true`. Otherwise delete it."
            )
        if row_id in ids:
            raise CellError(_bad_id(row_id))
        if row_id:
            ids.add(row_id)

    def _date(self, cell: str) -> date | None:
        return self._dates.read(cell) if (cell := self._read.plain(cell)) else None

    def _out_of_period(self, cell: str) -> str | None:
        """Why `sample.since` leaves out a row with this date. Such a row is no part of the traffic."""
        day = self._date(cell)
        if self._since is None or (day and day >= self._since):
            return None
        return "before `sample.since`" if day else "undated"

    def _kind(self, category: str, truth: str, trip: str) -> tuple[Spelling, _Shortlist | None, bool | None]:
        """Where a row with these cells is counted, where it is kept (nowhere if unlabelled), and its flag."""
        spelling = self.tally.spelling(category)
        shortlist = self._shortlists.setdefault(spelling.stratum, _Shortlist(self._keep))
        labelled = self._read.truth(truth) is not None
        return spelling, shortlist if labelled else None, self._read.second_trip(trip)

    def _answers(
        self, mended: Callable[[Items], Items], cells: Sequence[str] | dict[int, str]
    ) -> tuple[Items, Items | None, bool | None, dict[str, str]]:
        """The truth, the baseline, the second-trip flag and the further fields."""
        at, read = self._at, self._read
        baseline = read.baseline(cells[at["baseline"]]) if "baseline" in at else None
        return (
            mended(read.truth(cells[at["truth"]]) or ()),
            baseline and mended(baseline),
            read.second_trip(cells[at["second_trip"]]) if "second_trip" in at else None,
            {answer: read.plain(cells[index]) for answer, index in self._fields_at.items()},
        )

    def _row(self, row_id: str, category: str, cells: Sequence[str]) -> Row:
        truth, baseline, second_trip, fields = self._answers(self._read.as_meant, cells)
        values = self._content_ids.context(row_id) or [cells[index] for index in self._beside_at]
        plain = map(self._read.plain, values)
        context = {variable: next(plain) for variable in self._context_at}
        circumstances = dict(zip(self._circumstances, plain, strict=True))
        day, group = self._date(circumstances.get("date", "")), circumstances.get("group") or None
        text = cells[self._at["text"]].strip()
        return Row(row_id, text, category, truth, baseline, second_trip, context, fields, day, group)


def _bad_id(row_id: str) -> str:
    if not row_id:
        return "the id is blank. Give each row its own, or leave out `history.columns.id`."
    if ROUNDED_NUMBER.fullmatch(row_id):
        return f"the id {row_id} {ROUNDED}"
    return (
        f'the id "{row_id[:80]}" is also that of an earlier row. If they are one case, with a row for each of its '
        "labels, set `history.combine_rows: true`. Otherwise give each row its own id."
    )
