"""Rendering prompts. A template sees only the text, the named context, the catalogue and the labels."""

import traceback
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path

from jinja2 import ChainableUndefined, Environment, StrictUndefined, TemplateSyntaxError, Undefined, meta, nodes

from orchestrator.common.errors import InputError, suggestion
from orchestrator.common.labels import label_set
from orchestrator.common.text import canonical
from orchestrator.config.config import Candidate
from orchestrator.dataset.prompts.timed_templates import TimedSandbox
from orchestrator.dataset.tables.reader import open_table
from orchestrator.records.rows import Prompt, Row

MAX_PROMPT_CHARACTERS = 2_000_000
MAX_CATALOGUE_ROWS = 100_000

CHANCE_MATCHES = 0.02
"""The share of drawn texts that may equal a catalogue's cell by coincidence."""

_TOO_LONG = f"the prompt is over the limit of {MAX_PROMPT_CHARACTERS:,} characters"


def render_prompts(
    candidate: Candidate,
    root: Path,
    rows: Iterable[Row],
    *,
    context: Iterable[str],
    labels: Sequence[str] | None = None,
) -> tuple[Prompt, ...]:
    """One prompt for each row, in order. `context` names the variables of `history.context`."""
    context = tuple(context)
    system, user = _templates(candidate, root, context, labels, StrictUndefined)
    prompts = []
    for row in rows:
        if absent := [name for name in context if name not in row.context]:
            raise InputError(f'The sample was drawn without the context "{absent[0]}". Draw it again.')
        variables = {name: row.context[name] for name in context} | {"text": row.text}
        prompt = Prompt(row.id, system.render(variables, row.id), user.render(variables, row.id))
        if not prompt.user:
            raise InputError(f'{user.name} gives an empty prompt for row "{row.id}", which Bedrock refuses.')
        prompts.append(prompt)
    return tuple(prompts)


def require_no_leak(candidate: Candidate, root: Path, drawn: Sequence[Row]) -> None:
    """Refuse a catalogue that holds drawn rows, as one made of examples from the history would."""
    cells = _catalogue_cells(candidate, root)
    # A text that is just the name of its own answer belongs in a catalogue.
    found = [row for row in drawn if cells and canonical(row.text) in cells]
    leaked = [row for row in found if canonical(row.text) not in map(canonical, row.truth)]
    if candidate.catalogue and len(leaked) > max(1, CHANCE_MATCHES * len(drawn)):
        raise InputError(
            f"{candidate.catalogue.path} holds the texts of {len(leaked):,} sampled or held-out rows, so a prompt "
            "could show their answers. Take examples only from rows that are not in the history."
        )


def catalogue_gap(candidate: Candidate, root: Path, rows: Sequence[Row]) -> str | None:
    """A warning, if some truths are not among the labels that a catalogue offers."""
    aliases = candidate.answer.aliases
    offered = label_set(_catalogue_cells(candidate, root), aliases)
    lacking = [[label for label in row.truth if offered.isdisjoint(label_set([label], aliases))] for row in rows]
    if not (candidate.catalogue and any(lacking)):
        return None
    ((commonest, _),) = Counter(chain.from_iterable(lacking)).most_common(1)
    return (
        f"{candidate.catalogue.path} lacks a true label of {sum(map(bool, lacking)):,} of the {len(rows):,} sampled "
        f'rows, such as "{commonest[:80]}". Check that file, the truth column and `history.list_separator`.'
    )


def offered_labels(candidate: Candidate, root: Path, labels: Sequence[str] | None) -> frozenset[str]:
    """The keys of each cell of the catalogue, and of the sample's `labels` if a template lists them."""
    trees = map(Environment().parse, (candidate.system, candidate.user))
    lists_them = any(node.name == "labels" for tree in trees for node in tree.find_all(nodes.Name))
    listed = labels if labels and lists_them else ()
    return label_set(_catalogue_cells(candidate, root).union(listed), candidate.answer.aliases)


def _catalogue_cells(candidate: Candidate, root: Path) -> set[str]:
    return {canonical(cell) for entry in catalogue_of(candidate, root) for cell in entry.values()}


def frame(candidate: Candidate, root: Path, *, context: Iterable[str], labels: Sequence[str] | None = None) -> str:
    """What a candidate's prompts have in common: the prompt for an empty text and context.

    A template that cannot do without a real row, such as one that divides by a cell, stands as written.
    """
    blank = dict.fromkeys(("text", *context), "")
    parts = []
    for template in _templates(candidate, root, tuple(blank)[1:], labels, ChainableUndefined):
        try:
            parts.append(template.render(blank, ""))
        except InputError:
            parts.append(template.source.strip())
    return Prompt("", *parts).joined


class _Entry(dict[str, str]):
    """A row of the catalogue. As in every table, a column's case and spacing do not matter."""

    def __missing__(self, column: object) -> str:
        for name, cell in self.items():
            if canonical(name) == canonical(str(column)):
                return cell
        raise KeyError(column)


class _Template:
    """One template file, compiled and checked."""

    def __init__(
        self, name: str, source: str, known: Iterable[str], shared: Mapping[str, object], undefined: type[Undefined]
    ) -> None:
        self.name, self.source, self._shared = name, source, shared
        self._constant: str | None = None
        self._sandbox = environment = TimedSandbox(undefined=undefined)
        # The same row must always give the same prompt, or no answer could be resumed or joined to it.
        del environment.filters["random"], environment.globals["lipsum"]
        try:
            tree = environment.parse(source)
            self.variables = meta.find_undeclared_variables(tree)
            self._check(tree, [*known, *shared])
            self._template = environment.timed_template(tree)
        except TemplateSyntaxError as error:
            raise InputError(f"{name}:{error.lineno}: {error.message}") from None
        except RecursionError, SyntaxError:
            raise InputError(f"{name} is nested too deeply.") from None
        except MemoryError:
            raise InputError(f"{name}: {_TOO_LONG}.") from None

    def render(self, variables: Mapping[str, str], row: str) -> str:
        if self._constant is not None:
            return self._constant
        depends_on_row = not self.variables.isdisjoint(variables)
        pieces, length = [], 0
        try:
            for piece in self._sandbox.pieces(self._template, {**variables, **self._shared}):
                pieces.append(piece)
                if (length := length + len(piece)) > MAX_PROMPT_CHARACTERS:
                    raise ValueError(_TOO_LONG)
        except Exception as error:  # A template is a program, and may raise anything.
            lines = [f":{f.lineno}" for f in traceback.extract_tb(error.__traceback__) if f.filename == "<template>"]
            message = _TOO_LONG if isinstance(error, MemoryError) else str(error)
            message = message.replace(f"'{__name__}._Entry object' has no attribute", "the catalogue has no column")
            which = f' (row "{row}")' if depends_on_row else ""
            raise InputError(f"{self.name}{''.join(lines[-1:])}: {message.rstrip('.')}{which}.") from None
        text = "".join(pieces).strip()
        self._constant = None if depends_on_row else text
        return text

    def _check(self, tree: nodes.Template, known: list[str]) -> None:
        for other in tree.find_all((nodes.Include, nodes.Extends, nodes.Import, nodes.FromImport)):
            raise InputError(f"{self.name}:{other.lineno}: a template cannot load another. Paste its text in.")
        for node in tree.find_all(nodes.Name):
            if node.name in self.variables and node.name not in known:
                advice = f"{suggestion(node.name, known)} Name further columns in `history.context`."
                if node.name == "catalogue":
                    advice = "Name its file in `prompt.catalogue`."
                elif node.name == "labels":
                    advice = "Set `sample.label_list` to the most labels that it may hold."
                raise InputError(f'{self.name}:{node.lineno}: there is no variable "{node.name}". {advice}')


def _templates(
    candidate: Candidate, root: Path, context: tuple[str, ...], labels: Sequence[str] | None, undefined: type[Undefined]
) -> tuple[_Template, _Template]:
    shared: dict[str, object] = {}
    if candidate.catalogue:
        shared["catalogue"] = list(map(_Entry, catalogue_of(candidate, root)))
    if labels is not None:
        if "labels" in context:
            raise InputError("`history.context` and `sample.label_list` both define `labels`. Rename the first.")
        shared["labels"] = labels
    known = ("text", *context)
    system = _Template(candidate.prompt.system or "", candidate.system, known, shared, undefined)
    user = _Template(candidate.prompt.user or "", candidate.user, known, shared, undefined)
    if "text" not in system.variables | user.variables:
        raise InputError(f"{user.name} never uses {{{{ text }}}}, so {candidate.name} would not see the row.")
    return system, user


def catalogue_of(candidate: Candidate, root: Path) -> list[dict[str, str]]:
    """The catalogue's rows by column; none for a candidate without one."""
    if not candidate.catalogue:
        return []
    entries = []
    with open_table(root, candidate.catalogue) as table:
        columns = {name: table.column(name) for name in table.header if name}
        for _, cells in table:
            entries.append({name: cells[index].strip() for name, index in columns.items()})
            if len(entries) > MAX_CATALOGUE_ROWS:
                raise InputError(f"{table.name} is over a catalogue's limit of {MAX_CATALOGUE_ROWS:,} rows.")
    if not entries:
        raise InputError(f"{table.name} has a header and no rows, so the catalogue would be empty.")
    return entries
