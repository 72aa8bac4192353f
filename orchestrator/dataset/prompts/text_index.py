"""How alike texts are, by BM25, in any script."""

import unicodedata
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import regex
from numpy.typing import NDArray
lazy import bm25s

READ_CHARACTERS = 4000
STEM_LETTERS = 4

_JOINED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_RUN = regex.compile(rf"(?V1)([{_JOINED}]+)|([[\p{{L}}\p{{M}}\p{{N}}]--[{_JOINED}]]+|\p{{So}})")

type Scores = NDArray[np.float32]


class TextIndex:
    def __init__(self, texts: Iterable[str]) -> None:
        self._numbers: dict[str, int] = {}
        numbered = [[self._numbers.setdefault(term, len(self._numbers)) for term in terms(text)] for text in texts]
        self._size, self._bm25 = len(numbered), bm25s.BM25()
        if self._numbers:
            self._bm25.index((numbered, self._numbers), create_empty_token=False, show_progress=False)

    def scores(self, text: str) -> Scores:
        """One for each indexed text: 0 where it shares no term with `text`."""
        known = [self._numbers[term] for term in dict.fromkeys(terms(text)) if term in self._numbers]
        scores: Scores = self._bm25.get_scores_from_ids(known) if known else np.zeros(self._size, np.float32)
        return scores


def terms(text: str) -> list[str]:
    """Words with their stems, so that "leaking" finds "leaks". Where words run together, letters and their pairs."""
    found: list[str] = []
    for joined, word in _RUN.findall(unicodedata.normalize("NFKC", text[:READ_CHARACTERS]).casefold()):
        if joined:
            found += (*joined, *map("".join, pairwise(joined)))
        else:
            found += (word, word[:STEM_LETTERS]) if len(word) > STEM_LETTERS else (word,)
    return found
