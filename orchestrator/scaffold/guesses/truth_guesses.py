"""How the truth is written: as one label, a list or free text, and what a blank means."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Literal

from orchestrator.common.text import canonical, counted
from orchestrator.common.wording import listed, percent
from orchestrator.dataset.history.written_lists import written_list, written_object
from orchestrator.scaffold.guesses.column_contents import Column, mean_words
from orchestrator.scaffold.questions import NONE, Ask, Question

FEW_BLANKS = 0.02
"""Up to this share of blank truths is left out unasked: it can move a score by no more than that."""

LONGEST_LABELS = 6
"""In words, on average."""


def truth_field(truth: Column, ask: Ask) -> str | None:
    """The key that holds the answer, where truths are JSON objects."""
    objects = [fields for fields in map(written_object, truth.cells) if fields]
    examples = {key: f'such as "{cell[:50]}"' for fields in objects for key, cell in fields.items()}
    if len(examples) < 2:
        return next(iter(examples), None)
    text = f'"{truth.name}" holds JSON objects. Which key has the right answer?'
    return ask(Question(text=text, choices=dict(islice(examples.items(), 20)), options="--truth-field KEY"))


def under_key(truth: Column, key: str) -> Column:
    return Column(truth.heading, [(written_object(cell) or {}).get(key, cell) for cell in truth.cells])


def is_free_text(truth: Column, ask: Ask, *, lists_labels: bool) -> bool:
    """Labels are short, and they recur. Where the prompt lists none, a short answer need not recur."""
    items = Counter[str]()
    for cell, rows in truth.counts.items():
        items.update(dict.fromkeys(map(str.strip, re.split(r'[;|\n]|", ?"|\', \'', cell)), rows))
    pieces = {piece.strip() for item in items for piece in item.split(",")}
    long = mean_words(pieces) > LONGEST_LABELS
    seldom_recur = sum(rows == 1 for rows in items.values()) > items.total() / 2 and len(pieces) > len(items) / 2
    if any("<or>" in cell for cell in truth.counts) or (seldom_recur and long):
        return True
    if not (long or (seldom_recur and lists_labels)):
        return False
    question = Question(
        text=f'"{truth.name}" has {truth.description}. Are those labels, or free text?',
        choices={"labels": "a right answer is the very same words", "text": "a right answer may be worded otherwise"},
        options="--truth-kind labels or --truth-kind text",
    )
    return ask(question) == "text"


def list_separator(truth: Column, ask: Ask) -> str | None:
    """A label may hold a mark itself, so the mark counts only if what it splits off is met elsewhere too."""
    if _are_written_lists(truth):
        return ";"
    whole = set(truth.counts)
    cells = Counter(filter(None, truth.cells))
    for mark in ";|\n,_+/ ":
        lists = {cell: [canonical(item) for item in cell.split(mark) if item.strip()] for cell in cells if mark in cell}
        if not lists:
            continue
        alone = _share(cells, {cell: all(item in whole for item in items) for cell, items in lists.items()})
        partly = _share(cells, {cell: any(item in whole for item in items) for cell, items in lists.items()})
        if alone > 0.5 or (mark in ";|\n" and partly > 0):
            return mark
        recombined = len({item for items in lists.values() for item in items}) <= len(lists)
        if mark in ";|\n" or (mark != " " and partly > 0.5) or (mark in ",+" and recombined):
            shown = mark.replace("\n", "\\n")
            question = Question(
                text=f'"{truth.name}" has cells such as "{next(iter(lists))[:60]}". Is that a list, or one label?',
                choices={shown: "a list, split on this mark", NONE: "one label"},
                options=f"--list-separator '{shown}' or --list-separator {NONE}",
            )
            return None if ask(question) == NONE else mark
    return None


def _are_written_lists(truth: Column) -> bool:
    """A word in brackets without quotes, such as "[removed]", may be one label."""
    return any(written_list(cell, None) is not None or len(written_list(cell, ";") or ()) > 1 for cell in truth.counts)


def _share(rows: Mapping[str, int], holds: Mapping[str, bool]) -> float:
    return sum(rows[cell] for cell in holds if holds[cell]) / sum(rows[cell] for cell in holds)


def blank_truth(
    column: str, blanks: int, cases: int, markers: Sequence[str], ask: Ask
) -> Literal["empty_list", "unlabelled"]:
    """`markers` are the texts in that column that were counted as blank."""
    if blanks <= FEW_BLANKS * cases:
        return "unlabelled"
    note = f" That counts {listed([*markers])}: take any real label out of `missing_values` later." if markers else ""
    question = Question(
        text=f'"{column}" is blank in {blanks:,} of {counted(cases, "case")} ({percent(blanks / cases, 1)}). '
        f"What does a blank mean?{note}",
        choices={
            "empty_list": "nothing was the right answer, so the model is tested on these too",
            "unlabelled": "nobody recorded the answer, so the verdict will not cover these",
        },
        options="--blank-truth empty_list or --blank-truth unlabelled",
    )
    return "unlabelled" if ask(question) == "unlabelled" else "empty_list"
