"""One pass over a history. Every row is checked and counted, and only a shortlist is kept."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from functools import partial
from operator import itemgetter
from pathlib import Path

from orchestrator.common.errors import InputError
from orchestrator.common.text import canonical
from orchestrator.config.config import Config
from orchestrator.dataset.history.categories import CategoryCounts, Spelling, category_reader
from orchestrator.dataset.history.cells import ROUNDED, ROUNDED_NUMBER, CellError, Cells, Items
from orchestrator.dataset.history.combining import combined_rows
from orchestrator.dataset.history.content_ids import ContentIds
from orchestrator.dataset.history.dates import Dates
from orchestrator.dataset.history.lowest_tickets import NO_TICKET, LowestTickets, likely_need
from orchestrator.dataset.history.slips import Slips
from orchestrator.dataset.history.truth_tally import TruthTally
from orchestrator.dataset.prompts.attached_files import files_folder, glanced_at, paths_in
from orchestrator.dataset.prompts.earlier_turns import turns_before
from orchestrator.dataset.sampling.seeded_hashes import TICKET_BYTES, lottery, text_hash
from orchestrator.dataset.tables.reader import TableReader
from orchestrator.records.attachments import Attachment
from orchestrator.records.rows import Row

_ATTACHED = ("images", "documents", "messages")
_REMEMBERED = 50_000


@dataclass(frozen=True, kw_only=True)
class Keeping:
    """Up to `most` labelled rows of each stratum: at random, or `only` those with certain ids.

    None has a text hash in `barred`. If `sparing`, a stratum may be cut short to what a draw is likely to need.
    """

    most: int
    barred: frozenset[str] = frozenset()
    only: frozenset[str] | None = None
    sparing: bool = True


class Scan:
    def __init__(
        self, config: Config, root: Path, table: TableReader, read: Cells, dates: Dates, keeping: Keeping
    ) -> None:
        history = config.settings.history
        self._read, self._free_text = read, history.free_text
        self.tally = CategoryCounts(config, self._read.is_blank)
        self.set_aside = Counter[str]()
        self.second_trips: dict[bool | None, int] = {True: 0, False: 0, None: 0}
        self.truths = TruthTally(config.alias_keys)
        self.slips = Slips(config, table.name, read, self.truths)
        self._places: dict[str, tuple[Spelling, LowestTickets, array[int]]] = {}
        self._truth_hashes: dict[str, int] = {}
        self._table, self._keeping = table, keeping
        self._source = combined_rows(table, history, read, dates, self.set_aside) if history.combine_rows else table
        self._dates, self._since = dates, config.settings.sample.since
        self._ticket = lottery(config.settings.sample.seed, "row")
        if (only := keeping.only) is not None:
            self._ticket = lambda row_id: bytes(TICKET_BYTES) if row_id in only else NO_TICKET
        self._category = category_reader(history, root, table, self.tally, read)
        self._at = {role: table.column(name) for role, name in asdict(history.columns).items() if name}
        self._context_at = {variable: table.column(name) for variable, name in history.context.items()}
        self._fields_at = {answer: table.column(name) for answer, name in history.fields.items()}
        self._shortlists: dict[str, LowestTickets] = {}
        self._usable = 0
        answers_at = [self._at[role] for role in ("truth", "baseline", "second_trip") if role in self._at]
        self._circumstances = [role for role in ("date", "group", *_ATTACHED) if role in self._at]
        self._attached_at = [self._at[role] for role in _ATTACHED if role in self._at]
        self._files_at = [self._at[role] for role in ("images", "documents") if role in self._at]
        self._folder = files_folder(config, root)
        # The context comes last, so that a new column of it deals no other date or group to an id.
        self._beside_at = [*(self._at[role] for role in self._circumstances), *self._context_at.values()]
        self._content_ids = ContentIds(
            [*answers_at, *self._fields_at.values()] or [self._at["text"]],
            self._beside_at,
            partial(self._answers, read.whole),
        )

    def run(self) -> None:
        """The loop runs a million times, so it reads each distinct set of labels once, and makes few calls."""
        text_at, truth_at, id_at = self._at["text"], self._at.get("truth", self._at["text"]), self._at.get("id")
        trip_at, date_at = self._at.get("second_trip"), self._at.get("date")
        is_blank, longest_blank = self._read.is_blank, self._read.longest_blank
        category, ticket, barred, trips = self._category, self._ticket, self._keeping.barred, self.second_trips
        places, truth_hashes = self._places, self._truth_hashes
        second_trip = self._read.second_trip
        shown_at = [*self._context_at.values(), *self._attached_at]
        context = itemgetter(*shown_at) if shown_at else None
        content_id = self._content_ids.assign
        ids: set[int] = set()  # Hashes take half the memory of the ids.
        for number, cells in self._source:
            try:
                text = cells[text_at].strip()
                if len(text) <= longest_blank and is_blank(text) and not self._has_files(cells):
                    self._set_aside("blank text", cells, ids)
                    continue
                if date_at is not None and (reason := self._out_of_period(cells[date_at])):
                    self._set_aside(reason, cells, ids)
                    continue
                spelling, shortlist, pairs = places.get(cell := category(cells)) or self._place(number, cell)
                truth = truth_hashes.get(cell := cells[truth_at]) or self._truth_hash(number, cell)
                spelling.rows += 1
                if trip_at is not None:
                    trips[second_trip(cells[trip_at])] += 1
                if id_at is not None:
                    if not (row_id := cells[id_at].strip()) or (hashed := hash(row_id)) in ids:
                        raise CellError(_bad_id(row_id))
                    ids.add(hashed)
                if truth is None:
                    self.set_aside["unlabelled"] += 1
                    continue
                spelling.usable += 1
                self._usable += 1
                pairs.append(hash((text, context(cells)) if context else text))
                pairs.append(truth)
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

    def cut_short(self, stratum: str) -> bool:
        return self._shortlists[canonical(stratum)].cut_short

    def _set_aside(self, reason: str, cells: Sequence[str], ids: set[int]) -> None:
        """A row that only adds a label to another row's case must not be lost unseen."""
        self.set_aside[reason] += 1
        if self.tally.side_file:
            self.tally.side_file.pass_over(cells[self._at["id"]].strip())
        if (
            not {"id", "truth"} <= self._at.keys()
            or self._read.as_format_1
            or self._read.is_blank(cells[self._at["truth"]])
        ):
            return
        row_id = cells[self._at["id"]].strip()
        if not row_id and reason == "blank text":
            raise CellError(
                "this row has a truth, but no id or text. If it belongs with the row above, fill the ids down and "
                "set `history.combine_rows: true`. Otherwise delete it."
            )
        if hash(row_id) in ids:
            raise CellError(_bad_id(row_id))
        if row_id:
            ids.add(hash(row_id))

    def _has_files(self, cells: Sequence[str]) -> bool:
        return any(paths_in(self._read.plain(cells[index])) for index in self._files_at)

    def _date(self, cell: str) -> date | None:
        return self._dates.read(cell) if (cell := self._read.plain(cell)) else None

    def _out_of_period(self, cell: str) -> str | None:
        """Why `sample.since` leaves out a row with this date. Such a row is no part of the traffic."""
        day = self._date(cell)
        if self._since is None or (day and day >= self._since):
            return None
        return "before `sample.since`" if day else "undated"

    def _place(self, line: int, category: str) -> tuple[Spelling, LowestTickets, array[int]]:
        """Where a row of this category is counted, kept and tallied."""
        spelling = self.tally.spelling(category)
        shortlist = self._shortlists.setdefault(spelling.stratum, LowestTickets(self._keeping.most, self._allowance))
        self.slips.note_category(line, spelling)
        return _remembered(self._places, category, (spelling, shortlist, self.truths.pairs[spelling.stratum]))

    def _allowance(self, entries: Sequence[bytes]) -> int:
        most = self._keeping.most
        if not self._keeping.sparing:
            return most
        return likely_need(entries, keep=most, strata=len(self._shortlists), rows=self._usable)

    def _truth_hash(self, line: int, cell: str) -> int | None:
        """None where the row is unlabelled. Free texts are not told apart: two wordings are no conflict."""
        if (truth := self._read.truth(cell)) is None:
            return None
        labels = () if self._free_text else truth
        self.slips.note_truth(line, self._read.whole(labels))
        return _remembered(self._truth_hashes, cell, self.truths.hash_of(labels))

    def _answers(
        self, mended: Callable[[Items], Items], cells: Sequence[str] | dict[int, str]
    ) -> tuple[Items, Items | None, bool | None, dict[str, str]]:
        """The truth, the baseline, the second-trip flag and the further fields."""
        at, read = self._at, self._read
        baseline = read.baseline(cells[at["baseline"]]) if "baseline" in at else None
        return (
            mended(read.truth(cells[at["truth"]]) or ()) if "truth" in at else (),
            baseline and mended(baseline),
            read.second_trip(cells[at["second_trip"]]) if "second_trip" in at else None,
            {answer: read.plain(cells[index]) for answer, index in self._fields_at.items()},
        )

    def _row(self, row_id: str, category: str, cells: Sequence[str]) -> Row:
        truth, baseline, second_trip, fields = self._answers(self._read.as_meant, cells)
        values = self._content_ids.context(row_id) or [cells[index] for index in self._beside_at]
        plain = map(self._read.plain, values)
        circumstances = {role: next(plain) for role in self._circumstances}
        context = dict(zip(self._context_at, plain, strict=True))
        day, group = self._date(circumstances.get("date", "")), circumstances.get("group") or None
        text = cells[self._at["text"]].strip()
        files = self._files(circumstances) if self._files_at else None
        turns = turns_before(text, circumstances["messages"]) if "messages" in circumstances else None
        return Row(row_id, text, category, truth, baseline, second_trip, context, fields, day, group, files, turns)

    def _files(self, cells: Mapping[str, str]) -> tuple[Attachment, ...]:
        return (
            *(glanced_at(self._folder, "photo", path) for path in paths_in(cells.get("images", ""))),
            *(glanced_at(self._folder, "document", path) for path in paths_in(cells.get("documents", ""))),
        )


def _remembered[T](readings: dict[str, T], cell: str, reading: T) -> T:
    if len(readings) < _REMEMBERED:
        readings[cell] = reading
    return reading


def _bad_id(row_id: str) -> str:
    if not row_id:
        return "the id is blank. Give each row its own, or leave out `history.columns.id`."
    if ROUNDED_NUMBER.fullmatch(row_id):
        return f"the id {row_id} {ROUNDED}"
    return (
        f'the id "{row_id[:80]}" is also that of an earlier row. If they are one case, with a row for each of its '
        "labels, set `history.combine_rows: true`. Otherwise give each row its own id."
    )
