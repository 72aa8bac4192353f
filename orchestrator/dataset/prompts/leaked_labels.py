"""Recognising the catalogue that version 0.1.0's `init --history` made from every row, the held-out ones too."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from orchestrator.common.errors import InputError
from orchestrator.common.labels import label_key, label_set
from orchestrator.common.near_duplicates import near_duplicate_key
from orchestrator.common.text import counted
from orchestrator.config.candidate import Candidate
from orchestrator.config.config import Config, locate
from orchestrator.dataset.history.cells import CellError, Cells
from orchestrator.dataset.history.shortlist import column_cells
from orchestrator.dataset.prompts.rendering import catalogue_of, names_in_templates
from orchestrator.records.rows import Draw

WRITTEN_TO = ("datasets", "labels.jsonl")
MOST_WRITTEN = 300


def require_no_held_out_labels(config: Config, root: Path, draw: Draw) -> None:
    """A real catalogue may list a label that only the hold-out has. But it has labels that no row has, too."""
    for candidate in {each.catalogue: each for each in config.model_candidates if _shows_that_file(each)}.values():
        if (listed := _as_init_wrote(candidate, root)) and (reason := _leak(config, root, draw, listed)):
            raise InputError(
                f"{'/'.join(WRITTEN_TO)} is the list that `init` in version 0.1.0 made from the whole history. "
                f"{reason}, so it would flatter the model. Replace that catalogue with `sample.label_list: "
                f"{MOST_WRITTEN}` and `{{% for label in labels %}}`, then `bedrock-eval sample --redraw` and sign "
                "again. If the list does not come from the history, give its file another name."
            )


def _shows_that_file(candidate: Candidate) -> bool:
    named = candidate.catalogue is not None and Path(candidate.catalogue.path).parts[-2:] == WRITTEN_TO
    return named and "catalogue" in names_in_templates(candidate)


def _as_init_wrote(candidate: Candidate, root: Path) -> frozenset[str]:
    """The keys of a short, sorted list of bare labels. Empty for any other catalogue."""
    entries = catalogue_of(candidate, root)
    labels = [entry["label"] for entry in entries if entry.keys() == {"label"}]
    return label_set(labels if len(labels) <= MOST_WRITTEN and labels == sorted(labels) else ())


def _leak(config: Config, root: Path, draw: Draw, listed: frozenset[str]) -> str | None:
    """Without the history, only the working sample can show that a label was known."""
    held = label_set(label for row in draw.holdout.rows for label in row.truth)
    only_held = (listed & held) - label_set(label for row in draw.working.rows for label in row.truth)
    if only_held and locate(root, config.settings.history.path).exists():
        held_texts, used = {near_duplicate_key(row.text) for row in draw.holdout.rows}, set[str]()
        for text, key in _labelled_texts(config, root):
            used.add(key)
            if key in only_held and near_duplicate_key(text) not in held_texts:
                only_held -= {key}
        if not listed <= used:
            return None
        if len(listed) == MOST_WRITTEN < len(used):
            return "The hold-out helped to choose its labels"
    return f"It has {counted(len(only_held), 'label')} known only from the hold-out" if only_held else None


def _labelled_texts(config: Config, root: Path) -> Iterator[tuple[str, str]]:
    """Each row's text with the key of each of its labels. `init` counted rows that a draw sets aside, too."""
    history = config.settings.history
    read = Cells(replace(history, number_labels=None), as_format_1=True)
    texts, truths = (column_cells(config, root, name or "") for name in (history.columns.text, history.columns.truth))
    for text, truth in zip(texts, truths, strict=True):
        try:
            labels = read.truth(truth) or ()
        except CellError:
            continue
        yield from ((text, label_key(label)) for label in labels)
