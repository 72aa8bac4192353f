"""A candidate's prompts, from its settings and the files that they name."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import msgspec
from jinja2 import ChainableUndefined, Environment, TemplateSyntaxError, nodes

from orchestrator.common.errors import InputError
from orchestrator.common.labels import label_set
from orchestrator.common.text import canonical
from orchestrator.config.candidate import Candidate
from orchestrator.dataset.prompts.prompt_writer import PromptParts, PromptWriter
from orchestrator.dataset.tables.reader import open_table
from orchestrator.records.pool import Pool
from orchestrator.records.rows import Prompt, Row

MAX_CATALOGUE_ROWS = 100_000

CHANCE_MATCHES = 0.02
"""The share of drawn texts that may equal a catalogue's cell by coincidence."""


def prompt_parts(
    candidate: Candidate, root: Path, context: Iterable[str], labels: Sequence[str] | None, pool: Pool | None
) -> PromptParts:
    """A catalogue that has `nearest` and no file is made of the pool's labels."""
    prompt = candidate.prompt
    if pool is None and prompt.retrieves:
        raise ValueError(f"{candidate.name} needs the draw's pool of past cases.")
    pool = pool if pool and prompt.retrieves else Pool()
    entries = catalogue_of(candidate, root) or [{"label": label} for label in pool.labels]
    return PromptParts(
        candidate=candidate.name,
        system_name=prompt.system or "",
        system=candidate.system,
        user_name=prompt.user or "",
        user=candidate.user,
        context=tuple(context),
        labels=None if labels is None else tuple(labels),
        catalogue=tuple(entries) if candidate.catalogue or prompt.excerpt else None,
        excerpt=prompt.excerpt,
        examples=prompt.examples.nearest if prompt.examples else None,
        pool=pool,
        aliases=dict(candidate.answer.aliases),
        turns=candidate.turns,
        tool=json.dumps(candidate.tool) if candidate.tool else "",
        sends_files=prompt.send_files is not False,
    )


def with_examples(
    candidate: Candidate, root: Path, rows: Sequence[Row], prompts: tuple[Prompt, ...], pool: Pool | None
) -> tuple[Prompt, ...]:
    """The prompts of a candidate that has no template, each with the examples that it asks for."""
    if not candidate.prompt.examples:
        return prompts
    found = map(prompt_parts(candidate, root, (), None, pool).examples_for, rows)
    return tuple(msgspec.structs.replace(prompt, examples=own) for prompt, own in zip(prompts, found, strict=True))


def names_in_templates(candidate: Candidate) -> set[str]:
    """Empty if one does not parse, which rendering reports with its place."""
    try:
        trees = [Environment().parse(source) for source in (candidate.system, candidate.user)]
    except TemplateSyntaxError, RecursionError:
        return set()
    return {node.name for tree in trees for node in tree.find_all(nodes.Name)}


def require_no_leak(candidate: Candidate, root: Path, drawn: Sequence[Row]) -> None:
    """Refuse a catalogue that holds drawn rows, as one made of examples from the history would."""
    cells = _catalogue_cells(candidate, root)
    # A text that is just the name of its own answer belongs in a catalogue.
    found = [row for row in drawn if cells and canonical(row.text) in cells]
    leaked = [row for row in found if canonical(row.text) not in map(canonical, row.truth)]
    if candidate.catalogue and len(leaked) > max(1, CHANCE_MATCHES * len(drawn)):
        raise InputError(
            f"{candidate.catalogue.path} holds the texts of {len(leaked):,} drawn rows, so a prompt "
            "could show their answers. Take examples only from rows that are not in the history."
        )


def catalogue_gap(candidate: Candidate, root: Path, rows: Sequence[Row]) -> str | None:
    """A warning, if some truths are not among the labels that a catalogue offers."""
    aliases = candidate.answer.aliases
    offered = label_set(map(candidate.answer.label, _catalogue_cells(candidate, root)), aliases)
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
    listed = labels if labels and "labels" in names_in_templates(candidate) else ()
    return label_set(_catalogue_cells(candidate, root).union(listed), candidate.answer.aliases)


def _catalogue_cells(candidate: Candidate, root: Path) -> set[str]:
    return {canonical(cell) for entry in catalogue_of(candidate, root) for cell in entry.values()}


def frame(candidate: Candidate, root: Path, *, context: Iterable[str], labels: Sequence[str] | None = None) -> str:
    """What a candidate's prompts have in common: the prompt for an empty text and context.

    A template that cannot do without a real row, such as one that divides by a cell, stands as written.
    """
    context = tuple(context)
    writer = PromptWriter(prompt_parts(candidate, root, context, labels, Pool()), ChainableUndefined)
    blank = dict.fromkeys(("text", *context), "") | dict.fromkeys(writer.retrieved, ())
    parts = []
    for template in (writer.system, writer.user):
        try:
            parts.append(template.render(blank, ""))
        except InputError:
            parts.append(template.source.strip())
    return Prompt("", system=parts[0], user=parts[1]).joined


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
