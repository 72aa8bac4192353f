"""A history's settings and counts, worked out from the file alone."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path

from orchestrator.common.errors import InputError
from orchestrator.common.labels import label_set, ungrouped
from orchestrator.common.text import canonical, counted
from orchestrator.config.keys.history_keys import Columns, HistorySettings, TableSettings
from orchestrator.dataset.history.categories import MAX_CATEGORIES, MAX_CATEGORY_CHARACTERS
from orchestrator.dataset.history.cells import CellError, Cells
from orchestrator.dataset.tables.reader import open_table
from orchestrator.scaffold import bedrock_files
from orchestrator.scaffold.guesses import label_guesses, truth_guesses
from orchestrator.scaffold.guesses.attachment_guesses import Attachments
from orchestrator.scaffold.guesses.column_contents import MISSING, Column, is_blank
from orchestrator.scaffold.guesses.column_guesses import ColumnChooser
from orchestrator.scaffold.guesses.context_guesses import context_columns
from orchestrator.scaffold.guesses.date_guesses import date_order
from orchestrator.scaffold.guesses.headings import Heading
from orchestrator.scaffold.questions import NONE, Ask, InitOptions
from orchestrator.scaffold.whole_file import CaseCounts, tally_of

LOOKED_AT = 20_000
"""The rows that choose the columns. Categories, labels and blanks are then counted over the whole file."""

LEAST_TEXTS = 10
NO_CATEGORY = "uncategorised"
ALIASES = "datasets/aliases.csv"


@dataclass(frozen=True, kw_only=True)
class Survey:
    """What `init` found in a history.

    `traffic` and `labelled` count cases by category. `texts` is how many labelled ones differ, up to a cap.

    With `whole_prompts`, each text is a prompt as it is to be sent. `aliases` joins labels that are spelt in two ways.
    """

    history: HistorySettings
    header: tuple[str, ...]
    whole_prompts: bool
    cases: int
    blanks: int
    texts: int
    traffic: dict[str, int]
    labelled: dict[str, int]
    labels: int
    aliases: dict[str, str]


def survey(path: Path, options: InitOptions, ask: Ask) -> Survey:
    table = TableSettings(
        path=str(path), encoding=options.encoding or "utf-8", sheet=options.sheet, pad_short_rows=options.pad_short_rows
    )
    columns, named = _first_rows(table, options)
    whole_prompts = bedrock_files.is_dataset(columns)
    if whole_prompts:
        named = bedrock_files.dataset_roles(columns, named)
    folder = Path(options.files_folder or path.parent)
    attachments = Attachments(path.name, columns, folder)
    others = [column for column in columns if column not in attachments.columns]
    if "text" not in named:
        attachments.require_a_text([column for column in others if column not in named.values()])
    chooser = ColumnChooser(path.name, others, named, ask)
    text, truth = chooser.text(), None if named.get("truth", True) is None else chooser.truth()
    chooser.chosen |= attachments.chosen(chooser.chosen, text, ask)
    field = (options.truth_field or truth_guesses.truth_field(truth, ask)) if truth else None
    if truth and field:
        truth = truth_guesses.under_key(truth, field)
    if free_text := truth is None or _is_free_text(truth, options, ask, lists_labels=not whole_prompts):
        _refuse_options_for_labels(path.name, options)
        chooser.chosen["baseline"] = None
    separator = _separator(truth, options, ask) if truth and not free_text else None
    combine = chooser.combines_rows(text, truth, options.combine_rows) if truth and not free_text else False
    chooser.further_roles(truth or text, combined=combine)
    unused = [column for column in others if column not in chooser.chosen.values()]
    history = HistorySettings(
        **asdict(table),
        columns=Columns(**{role: column.name for role, column in chooser.chosen.items() if column}),
        context=context_columns(path.name, unused, options.context or (NONE if whole_prompts else None), ask),
        truth_kind="text" if truth and free_text else None,
        truth_field=field,
        combine_rows=combine or None,
        list_separator=separator or (";" if combine else None),
        blank_truth="unlabelled",
        missing_values=MISSING,
        number_labels=options.number_labels,
        files_folder=options.files_folder,
    )
    try:
        tally = tally_of(history)
        if not (free_text or history.number_labels):
            reading = label_guesses.number_labels(path.name, tally.labels, tally.baselines, tally.split_number, ask)
            history = replace(history, number_labels=reading)
            tally = tally_of(history) if reading == "plain" else tally
        history, aliases = _with_look_alikes(_borne_out(history, tally, options, ask), tally, options, ask)
        return _counted(history, tally, aliases, header=tuple(c.name for c in columns), whole_prompts=whole_prompts)
    except CellError as error:
        raise InputError(f"{path.name}: {error} Or name another column with --truth.") from None


def _first_rows(table: TableSettings, options: InitOptions) -> tuple[list[Column], dict[str, Column | None]]:
    """Each column that has a heading of its own, and those that the user named, by role."""
    absent = {role for role, name in options.columns.items() if name == NONE and role != "text"}
    present = {role: name for role, name in options.columns.items() if role not in absent}
    with open_table(Path(), table, list(present.values()), skip_shifted=True) as opened:
        bedrock_files.refuse_job_output(opened.name, opened.header)
        rows = [cells for _, cells in islice(opened, LOOKED_AT)]
    if not rows:
        raise InputError(f"{opened.name} has a header and no rows. Export some history first.")
    times = Counter(map(canonical, opened.header))
    for heading in map(Heading, opened.header):
        if (heading.names_a_truth and "truth" not in present) or (heading.names_a_text and "text" not in present):
            opened.column(heading.name)  # Refuses a heading that is there twice, so that no other is taken for it.
    columns = {
        at: Column(Heading(name), ["" if is_blank(row[at]) else row[at].strip() for row in rows])
        for at, name in enumerate(opened.header)
        if name and times[canonical(name)] == 1
    }
    named = {role: columns[opened.column(name)] for role, name in present.items()}
    return list(columns.values()), {**named, **dict.fromkeys(absent)}


def _is_free_text(truth: Column, options: InitOptions, ask: Ask, *, lists_labels: bool) -> bool:
    if options.truth_kind:
        return options.truth_kind == "text"
    return truth_guesses.is_free_text(truth, ask, lists_labels=lists_labels)


def _refuse_options_for_labels(table: str, options: InitOptions) -> None:
    given = {
        "--baseline": options.baseline not in (None, NONE),
        "--list-separator": options.list_separator not in (None, NONE),
        "--combine-rows": options.combine_rows,
        "--blank-truth empty_list": options.blank_truth == "empty_list",
    }
    if option := next(filter(given.get, given), None):
        raise InputError(
            f"{option} is for labels, and the answers in {table} are free text. Leave it out, or pass "
            "--truth-kind labels if answers must be the truth's very words."
        )


def _separator(truth: Column, options: InitOptions, ask: Ask) -> str | None:
    if options.list_separator is None:
        if options.number_labels == "plain":
            truth = Column(truth.heading, [ungrouped(cell, ",") for cell in truth.cells])
        return truth_guesses.list_separator(truth, ask)
    return None if options.list_separator == NONE else options.list_separator.replace("\\n", "\n")


def _borne_out(history: HistorySettings, tally: CaseCounts, options: InitOptions, ask: Ask) -> HistorySettings:
    """The settings that the whole file calls for, less any guess that some row of it would refuse."""
    columns, table = history.columns, Path(history.path).name
    if columns.id and not tally.ids_differ:
        if options.id or (tally.repeated_cases and options.combine_rows is None):
            raise InputError(
                f'"{columns.id}" is blank or repeated in some rows of {table}. If rows that share it are one case, '
                f"pass --combine-rows. Otherwise name another column with --id, or pass --id {NONE}."
            )
        columns = replace(columns, id=None)
    kinds = {canonical(category) for category, _ in tally.pairs}
    if len(kinds) > MAX_CATEGORIES or any(len(kind) > MAX_CATEGORY_CHARACTERS for kind in kinds):
        raise InputError(
            f'"{columns.category}" in {table} is past the limit of {MAX_CATEGORIES:,} categories, with names of '
            f"{MAX_CATEGORY_CHARACTERS} characters. Name another column with --category, or pass --category {NONE}."
        )
    read = Cells(replace(history, list_separator=history.list_separator or ";"))
    blanks = sum(cases for (_, truth), cases in tally.pairs.items() if read.truth(truth) is None)
    blank = options.blank_truth
    if blanks and not blank:
        labels = None if history.free_text else columns.truth
        markers = sorted({truth for _, truth in tally.pairs if truth and is_blank(truth)})
        blank = truth_guesses.blank_truth(labels, blanks, tally.pairs.total(), markers, ask) if labels else "unlabelled"
    lists = blank == "empty_list" or any(truth.startswith('["') for _, truth in tally.pairs)
    return replace(
        history,
        columns=columns,
        date_order=options.date_order or (date_order(table, columns.date, tally.dates, ask) if columns.date else None),
        list_separator=history.list_separator or (";" if lists else None),
        blank_truth=blank,
        # Combining hides the markers in a case's later rows.
        missing_values=tuple(m for m in MISSING if history.combine_rows or canonical(m) in tally.markers),
    )


def _with_look_alikes(
    history: HistorySettings, tally: CaseCounts, options: InitOptions, ask: Ask
) -> tuple[HistorySettings, dict[str, str]]:
    """The settings, and the aliases that they name."""
    if not (pairs := label_guesses.similar_pairs(tally.labels, tally.baselines)):
        return history, {}
    table, given = Path(history.path).name, options.similar_labels
    if given == "same" or (given is None and label_guesses.are_one_label(table, pairs, ask)):
        return replace(history, aliases=ALIASES), pairs
    return replace(history, similar_labels="different"), {}


def _counted(
    history: HistorySettings,
    tally: CaseCounts,
    aliases: dict[str, str],
    *,
    header: tuple[str, ...],
    whole_prompts: bool,
) -> Survey:
    cells = Cells(replace(history, blank_truth=history.blank_truth or "unlabelled"))
    read = [(cells.plain(c) or NO_CATEGORY, cells.truth(truth), count) for (c, truth), count in tally.pairs.items()]
    labels = label_set(label for _, truth, _ in read for label in truth or ())
    texts = len(tally.texts[False].union(tally.texts[True] if history.blank_truth == "empty_list" else ()))
    if not history.columns.truth and texts < LEAST_TEXTS:
        raise InputError(
            f"{Path(history.path).name} has {counted(texts, 'different text')}, and an evaluation needs at least "
            f"{LEAST_TEXTS}. Export more history, or name their column with --text."
        )
    if history.columns.truth and (texts < LEAST_TEXTS or not labels):
        raise InputError(
            f"{Path(history.path).name} has {counted(texts if labels else 0, 'different text')} with a truth in "
            f'"{history.columns.truth}", and an evaluation needs at least {LEAST_TEXTS}. Export more history, or name '
            "the columns with --text and --truth."
        )
    labelled = _merged((category, 0 if truth is None else count) for category, truth, count in read)
    blanks = tally.pairs.total() - sum(labelled.values())
    return Survey(
        history=replace(history, blank_truth=history.blank_truth or ("unlabelled" if blanks else None)),
        header=header,
        whole_prompts=whole_prompts,
        cases=tally.pairs.total(),
        blanks=blanks,
        texts=texts,
        traffic=_merged((category, count) for category, _, count in read) if history.columns.category else {},
        labelled=labelled,
        labels=0 if history.free_text else len(labels),
        aliases=aliases,
    )


def _merged(counts: Iterable[tuple[str, int]]) -> dict[str, int]:
    """Counts by name, case and spacing aside, under the first spelling met, commonest first."""
    names: dict[str, str] = {}
    totals = Counter[str]()
    for name, count in counts:
        totals[names.setdefault(canonical(name), " ".join(name.split()))] += count
    return dict(totals.most_common())
