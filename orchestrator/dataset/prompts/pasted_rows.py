"""Finding drawn rows in the prompts of other rows, however they were quoted, wrapped or cut short."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

from orchestrator.common.errors import InputError
from orchestrator.common.near_duplicates import without_stamps, word_count, words_in
from orchestrator.common.text import canonical, counted
from orchestrator.records.pool import ShownCase
from orchestrator.records.rows import Prompt, Row

DISTINCTIVE_WORDS = 6
"""A text of this many words is in no prompt by chance."""

CHANCE_PHRASES, CHANCE_SHARE = 2, 0.01
"""How many shorter texts may stand beside their labels by chance, as in a list that describes each label."""

OPENING_CHARACTERS, ANCHOR_WORDS, BESIDE_CHARACTERS = 120, 8, 40

_BREAKS = ("\n", ". ", ", ")
_ESCAPES = re.compile(r"\\[nrt]|\\u([0-9a-f]{4})")

type Examples = Callable[[Row], Sequence[ShownCase]]


@dataclass(frozen=True)
class _Sought:
    """A drawn text: what a prompt must hold to show it, and the start of its longest clause."""

    row: Row
    words: str
    anchor: tuple[str, ...]

    @property
    def distinctive(self) -> bool:
        return word_count(self.words) >= DISTINCTIVE_WORDS


def require_none_pasted(candidate: str, prompts: Sequence[Prompt], drawn: Sequence[Row], examples: Examples) -> None:
    """Refuse prompts that show other drawn rows, as examples copied from the history would."""
    finder, rows = _Finder(drawn, examples), {row.id: row for row in drawn}
    # What a prompt shows of its own row or its own examples is no leak, so a second prompt is read afresh.
    found = finder.shown_in(prompts, rows) | finder.shown_in(prompts[-1:], rows)
    shown = sorted(found.values(), key=lambda text: not text.distinctive)
    if shown and (shown[0].distinctive or len(shown) > max(CHANCE_PHRASES, CHANCE_SHARE * len(drawn))):
        row = shown[0].row
        raise InputError(
            f"The prompts of {candidate} hold the text of {counted(len(shown), 'other drawn row')}, "
            f'such as "{" ".join(row.text.split())[:80]}" (row "{row.id}"), so they could show the answers. Take '
            "them out of its templates and catalogue, and let `prompt.examples` choose examples that are safe."
        )


class _Finder:
    def __init__(self, drawn: Sequence[Row], examples: Examples) -> None:
        self._examples = examples
        self._by_anchor: dict[tuple[str, ...], list[_Sought]] = {}
        self._lengths: dict[str, set[int]] = {}
        for text in _sought(drawn):
            self._by_anchor.setdefault(text.anchor, []).append(text)
            self._lengths.setdefault(text.anchor[0], set()).add(len(text.anchor))

    def shown_in(self, prompts: Sequence[Prompt], rows: dict[str, Row]) -> dict[str, _Sought]:
        """By row id. What the prompts have in common is read once, so a long template costs little."""
        seen: set[int] = set()
        found: dict[str, _Sought] = {}
        for prompt in prompts:
            row = rows[prompt.row]
            parts = [prompt.system, prompt.user]
            parts += [turn.text for turn in prompt.turns if turn not in (row.turns or ())]
            if row.text:
                parts = [piece for part in parts for piece in part.split(row.text)]
            if not (anchors := self._anchors_in(_words("\n".join(_unseen(parts, seen, _BREAKS))).split())):
                continue
            examples = (part for example in self._examples(row) for part in (example.text, *example.truth))
            own = _words("\n".join((row.text, *row.context.values(), *examples)))
            foreign = [anchor for anchor in anchors if _spaced(anchor) not in own]
            if suspects := [text for anchor in foreign for text in self._by_anchor[anchor] if text.row.id not in found]:
                whole = _words(prompt.joined)
                found |= {text.row.id: text for text in suspects if _shows(whole, text)}
        return found

    def _anchors_in(self, words: list[str]) -> list[tuple[str, ...]]:
        runs = (tuple(words[at : at + n]) for at, word in enumerate(words) for n in self._lengths.get(word, ()))
        return list(dict.fromkeys(run for run in runs if run in self._by_anchor))


def _sought(drawn: Sequence[Row]) -> Iterator[_Sought]:
    """Each distinct text. A long one is known by its opening, unless others open alike."""
    openings: dict[str, list[Row]] = {}
    for row in drawn:
        openings.setdefault(_words(_opening(row.text)), []).append(row)
    for opening, rows in openings.items():
        texts = {_words(row.text): row for row in reversed(rows)} if len(rows) > 1 else {opening: rows[0]}
        for whole, row in texts.items():
            words, text = (opening, _opening(row.text)) if len(texts) == 1 else (whole, row.text)
            clauses = (_words(clause).split() for clause in _unseen([text], set(), _BREAKS))
            anchor = tuple(max(clauses, key=len, default=[])[:ANCHOR_WORDS])
            # A text that is just the name of its own answer belongs in a list of labels.
            if anchor and words not in _words(" ".join(row.truth)):
                yield _Sought(row, words, anchor)


def _shows(prompt: str, text: _Sought) -> bool:
    if text.distinctive or text.words not in prompt:
        return text.words in prompt
    labels = [_words(label) for label in text.row.truth]
    reach = BESIDE_CHARACTERS + max(map(len, labels), default=0)
    sides = ((before[-reach:], after[:reach]) for before, after in pairwise(prompt.split(text.words)))
    return not labels or any(label in f" {side} " for side in chain.from_iterable(sides) for label in labels)


def _unseen(parts: Sequence[str], seen: set[int], breaks: Sequence[str]) -> Iterator[str]:
    """The clauses of `parts` in order, less those that have come before."""
    for part in parts:
        if (mark := hash((part, len(breaks)))) not in seen:
            seen.add(mark)
            yield from _unseen(part.split(breaks[0]), seen, breaks[1:]) if breaks else [part]


def _opening(text: str) -> str:
    return text if len(text) <= OPENING_CHARACTERS else text[:OPENING_CHARACTERS].rsplit(maxsplit=1)[0]


def _words(text: str) -> str:
    """Letters and digits alone, with a space on both sides of each word, so that `in` finds whole words."""
    unescaped = _ESCAPES.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else " ", text)
    return _spaced(words_in(without_stamps(canonical(unescaped))))


def _spaced(words: Sequence[str]) -> str:
    return f" {' '.join(words)} "
