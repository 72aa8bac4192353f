"""The two models behind every model id. Both vote on each field of a JSON answer separately."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

_NEIGHBOURS = 7
_KEYWORD_WINDOW = 30
_WHOLE = ""  # the one field of an answer that is not a JSON object


class Predictor(Protocol):
    """A model fitted to examples."""

    def predict(self, words: Sequence[str]) -> str:
        """The reply to a text."""


class Neighbours:
    """The strong model: a vote of the nearest examples by TF-IDF cosine."""

    def __init__(self, texts: Sequence[Sequence[str]], answers: Sequence[str]) -> None:
        self._fields = _fields(answers)
        self._usual = _usual(self._fields)
        self._size = len(texts)
        bags = [dict.fromkeys(words) for words in texts]
        spread = Counter(word for bag in bags for word in bag)
        weight = {word: math.log((1 + self._size) / rows) ** 2 for word, rows in spread.items()}
        lengths = np.sqrt([sum(weight[word] for word in bag) for bag in bags])
        rows_with = defaultdict(list)
        for row, bag in enumerate(bags):
            for word in bag:
                rows_with[word].append(row)
        self._postings = {word: (np.array(rows), weight[word] / lengths[rows]) for word, rows in rows_with.items()}

    def predict(self, words: Sequence[str]) -> str:
        """The reply to a text."""
        known = [self._postings[word] for word in dict.fromkeys(words) if word in self._postings]
        if not known:
            return _reply(self._usual)
        rows, weights = (np.concatenate(part) for part in zip(*known, strict=True))
        closeness = np.bincount(rows, weights, self._size)
        cut = max(self._size - _NEIGHBOURS, 0)
        near = np.flatnonzero(closeness >= max(np.partition(closeness, cut)[cut], 1e-12))
        near = near[np.argsort(-closeness[near], kind="stable")[:_NEIGHBOURS]]
        votes = [(int(row), float(closeness[row]) ** 3) for row in near]
        return _reply(
            {
                name: _winner(((values[row], vote) for row, vote in votes), self._usual[name])
                for name, values in self._fields.items()
            }
        )


class Keywords:
    """The weak model: each of a text's first words votes for the answer it most often went with."""

    def __init__(self, texts: Sequence[Sequence[str]], answers: Sequence[str]) -> None:
        fields = _fields(answers)
        self._usual = _usual(fields)
        self._cues: dict[str, dict[str, tuple[str, float]]] = {}
        for name, values in fields.items():
            seen = defaultdict(list)
            for words, value in zip(texts, values, strict=True):
                for word in set(words[:_KEYWORD_WINDOW]):
                    seen[word].append(value)
            self._cues[name] = {word: _cue(with_word) for word, with_word in seen.items()}

    def predict(self, words: Sequence[str]) -> str:
        """The reply to a text."""
        read = dict.fromkeys(words[:_KEYWORD_WINDOW])
        return _reply(
            {
                name: _winner((cues[word] for word in read if word in cues), self._usual[name])
                for name, cues in self._cues.items()
            }
        )


def _cue(values: Sequence[str]) -> tuple[str, float]:
    # The added 2 discounts rare words, and the power lets one telling word outvote many vague ones.
    value, count = Counter(values).most_common(1)[0]
    return value, (count / (len(values) + 2)) ** 4


def _fields(answers: Sequence[str]) -> dict[str, list[str]]:
    """Each field's value in every answer, as JSON text."""
    try:
        parsed = {answer: json.loads(answer) for answer in dict.fromkeys(answers)}
    except ValueError:
        return {_WHOLE: list(answers)}
    if not all(isinstance(value, dict) for value in parsed.values()):
        return {_WHOLE: list(answers)}
    names = dict.fromkeys(name for value in parsed.values() for name in value)
    return {name: [json.dumps(parsed[answer].get(name), ensure_ascii=False) for answer in answers] for name in names}


def _usual(fields: dict[str, list[str]]) -> dict[str, str]:
    return {name: Counter(values).most_common(1)[0][0] for name, values in fields.items()}


def _winner(votes: Iterable[tuple[str, float]], default: str) -> str:
    totals: dict[str, float] = defaultdict(float)
    for value, vote in votes:
        totals[value] += vote
    return max(totals, key=totals.__getitem__, default=default)


def _reply(chosen: dict[str, str]) -> str:
    if _WHOLE in chosen:
        return chosen[_WHOLE]
    return json.dumps({name: json.loads(text) for name, text in chosen.items()}, ensure_ascii=False)
