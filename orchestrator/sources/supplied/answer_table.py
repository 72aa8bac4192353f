"""Answers that exist in a table: a column of the history, or of a file that is joined by id."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial

from orchestrator.common import files
from orchestrator.common.errors import InputError
from orchestrator.common.labels import label_set, ungrouped
from orchestrator.common.text import canonical
from orchestrator.config.candidate import Candidate, Content
from orchestrator.config.config import Config, locate
from orchestrator.config.keys.candidate_keys import AnswerSettings
from orchestrator.config.keys.history_keys import TableSettings
from orchestrator.dataset.history.cells import ROUNDED, ROUNDED_NUMBER, CellError, Cells
from orchestrator.dataset.history.scan import Keeping
from orchestrator.dataset.history.shortlist import read_history
from orchestrator.dataset.history.side_file import loose_id
from orchestrator.dataset.history.slips import doubt_about, doubt_about_comma, missed_by_format
from orchestrator.dataset.tables.headers import MissingColumnError
from orchestrator.dataset.tables.reader import open_table
from orchestrator.scoring.replies import Reply
from orchestrator.sources.piece_folder import OUTPUT
from orchestrator.sources.source import Inputs, StoredPiece, Supply
from orchestrator.sources.supplied.supplied_source import BareAnswers, SuppliedSource, store_lines


@dataclass(frozen=True, slots=True)
class _Cell:
    row: str
    text: str


@dataclass(frozen=True)
class _Table:
    """`key` is the column that names a row: its id, or in a history without ids its text."""

    settings: TableSettings
    key: str
    is_history: bool


@dataclass
class _Column:
    """`total` adds up a hash of every answer with its key, so the order of the rows has no effect."""

    total: int = 0
    cells: dict[str, list[str]] = field(default_factory=dict)


class AnswerTable(SuppliedSource):
    name, label = "answers", "table"
    is_free = True
    why_unanswered = "the table has no answer for this row"

    def serves(self, config: Config, candidate: str) -> bool:
        return bool(_settings(config, candidate).column)

    def supplies(self, inputs: Inputs, candidates: Sequence[Candidate]) -> Iterator[tuple[str, Supply]]:
        """A table is read once, however many candidates it holds."""
        by_table = defaultdict(list)
        for candidate in candidates:
            by_table[_table_of(inputs.config, candidate.name)].append(candidate.name)
        for table, names in by_table.items():
            for name, column in _read_columns(inputs, table, names).items():
                cells = _answers(inputs, name, _joined(inputs, table, name, column))
                _refuse_the_truth(inputs, table, name, cells)
                yield name, Supply(Content(hash=f"{column.total % 2**256:064x}"), partial(store_lines, cells))

    def replies(self, stored: StoredPiece) -> Mapping[str, Reply]:
        cells = {cell.row: cell.text for cell in files.Journal(stored.folder.part_file(1, OUTPUT), _Cell).read()}
        bare = BareAnswers(stored)
        return {row.id: bare.reply(row, cells[row.id]) for row in stored.sample.rows if row.id in cells}


def _settings(config: Config, candidate: str) -> AnswerSettings:
    return config.settings.candidates[candidate].answers or AnswerSettings()


def _where(config: Config, candidate: str, *keys: str) -> str:
    return config.document.point_at("candidates", candidate, "answers", *keys)


def _table_of(config: Config, candidate: str) -> _Table:
    own, history = _settings(config, candidate), config.settings.history
    if own.file is None:
        saved = TableSettings(**{f.name: getattr(history, f.name) for f in fields(TableSettings)})
        return _Table(saved, history.columns.id or history.columns.text, is_history=True)
    saved = TableSettings(path=own.file) if isinstance(own.file, str) else own.file
    return _Table(saved, own.id or history.columns.id or "", is_history=False)


def _refuse_the_truth(inputs: Inputs, table: _Table, candidate: str, cells: Sequence[_Cell]) -> None:
    """Another file's column of the truth's name may well be a system's answers, unless it is never wrong."""
    config, history = inputs.config, inputs.config.settings.history
    column = _settings(config, candidate).column or ""
    if canonical(column) not in {canonical(name) for name in (history.columns.truth, *history.fields.values()) if name}:
        return
    read, truths = Cells(history), {row.id: label_set(row.truth) for row in inputs.sample.rows}
    is_history = locate(inputs.root, table.settings.path).resolve() == locate(inputs.root, history.path).resolve()
    try:
        is_copy = all(label_set(read.baseline(cell.text) or ()) == truths[cell.row] for cell in cells)
    except CellError:
        is_copy = False
    if is_history or is_copy:
        raise InputError(
            f'{_where(config, candidate, "column")} is "{column}", which holds the truth, so it could not be wrong. '
            "Name the column that holds what the candidate answered."
        )


def _read_columns(inputs: Inputs, table: _Table, names: Sequence[str]) -> dict[str, _Column]:
    """Each candidate's cells by key, for the keys that may be a sampled row's."""
    config, history = inputs.config, inputs.config.settings.history
    headings = {name: _settings(config, name).column or "" for name in names}
    texts = {row.id: row.text for row in inputs.sample.rows}
    wanted, columns = set(map(loose_id, texts)), {name: _Column() for name in names}
    try:
        with open_table(inputs.root, table.settings, [table.key, *headings.values()], skip_shifted=True) as reader:
            key_at, text_at = reader.column(table.key), table.is_history and reader.column(history.columns.text)
            places = [
                (reader.column(headings[name]), columns[name], _settings(config, name).blank == "empty_list")
                for name in names
            ]
            for number, cells in reader:
                key = cells[key_at].strip()
                if table.is_history:
                    # A later export may have given a signed row's id to another case.
                    keep = key in texts and canonical(cells[text_at]) in (canonical(texts[key]), "")
                elif ROUNDED_NUMBER.fullmatch(key):
                    raise InputError(f"{reader.name}:{number}: the id {key} {ROUNDED}")
                else:
                    keep = loose_id(key) in wanted
                for at, column, blank_answers in places:
                    if (cell := cells[at].strip().replace("\r\n", "\n")) or blank_answers:
                        column.total += int.from_bytes(hashlib.sha256(f"{key}\0{cell}".encode()).digest())
                    if keep:
                        column.cells.setdefault(key, []).append(cell)
    except MissingColumnError as error:
        name = next((name for name in names if headings[name] == error.column), names[0])
        raise InputError(f"{_where(config, name)}: {error}") from None
    return columns


def _joined(inputs: Inputs, table: _Table, candidate: str, column: _Column) -> dict[str, list[str]]:
    """Cells by row. An id is found as written, or else with case and a number's formatting set aside."""
    if not inputs.config.settings.history.columns.id:
        return _by_content_id(inputs, _settings(inputs.config, candidate).column or "")
    ids = {row.id for row in inputs.sample.rows}
    joined = {key: cells for key, cells in column.cells.items() if key in ids}
    spare, lacking = ({loose_id(key): key for key in keys - joined.keys()} for keys in (set(column.cells), ids))
    alike = Counter(map(loose_id, (*column.cells, *ids)))
    return joined | {lacking[key]: column.cells[spare[key]] for key in spare.keys() & lacking if alike[key] == 2}


def _by_content_id(inputs: Inputs, heading: str) -> dict[str, list[str]]:
    """The history is read as for the draw, which gave the ids, with the answers as one more column of context."""
    config, sample, variable = inputs.config, inputs.sample, "(answer)"
    history = replace(config.settings.history, context=config.settings.history.context | {variable: heading})
    keeping = Keeping(most=len(sample.rows), only=frozenset(row.id for row in sample.rows), sparing=False)
    read = read_history(replace(config, settings=replace(config.settings, history=history)), inputs.root, keeping)
    rows = (row for stratum in read.tally.counted_strata() for row in read.rows(stratum.category))
    return {row.id: [row.context[variable]] for row in rows}


def _answers(inputs: Inputs, candidate: str, joined: Mapping[str, Sequence[str]]) -> list[_Cell]:
    config, history = inputs.config, inputs.config.settings.history
    read, blank, answers = Cells(history), _settings(config, candidate).blank, []
    truths = label_set(label for row in inputs.sample.rows for label in row.truth)
    for row in (row for row in inputs.sample.rows if row.id in joined):
        try:
            text = _one_cell(read, joined[row.id], combine=bool(history.combine_rows))
            _refuse_formatted_numbers(config, text, truths)
            if not text and blank is None and history.blank_truth == "empty_list":
                raise CellError(
                    "the answer is blank. Set `blank` to `empty_list` if that means nothing, or `unscored`."
                )
        except CellError as error:
            raise InputError(f'{_where(config, candidate)}, row "{row.id}": {error}') from None
        if text or blank == "empty_list":
            answers.append(_Cell(row.id, text or "[]"))
    if not answers:
        raise InputError(
            f"{_where(config, candidate)} has an answer for none of the {len(inputs.sample.rows):,} rows of this run. "
            "Check that the column is filled in, and that its ids are the history's."
        )
    return answers


def _refuse_formatted_numbers(config: Config, text: str, truths: frozenset[str]) -> None:
    separator = config.settings.history.list_separator
    items = text.split(separator) if separator else [text]
    if label := missed_by_format(config, (" ".join(item.split()) for item in items), truths):
        raise CellError(f"the answer {doubt_about(label)}")
    if separator and not config.settings.history.number_labels:
        joined = label_set(ungrouped(text, separator).split(separator)) - label_set(items)
        if joined & truths:
            raise CellError(f"the answer {doubt_about_comma(text)}")


def _one_cell(read: Cells, cells: Sequence[str], *, combine: bool) -> str:
    text, *others = dict.fromkeys(filter(None, map(read.plain, cells))) or [""]
    if ROUNDED_NUMBER.fullmatch(text):
        raise CellError(f"{text} {ROUNDED}")
    if others and not combine:
        raise CellError(f'it is answered twice, with "{text[:60]}" and "{others[0][:60]}". Keep one.')
    return read.all_labels(cells) if others else text
