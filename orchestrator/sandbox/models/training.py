"""What the sandbox's models know: other rows of the history, never the row being scored."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress, count
from operator import ne

from orchestrator.common.errors import InputError
from orchestrator.sandbox.http.wire import ServiceError
lazy from orchestrator.sandbox.models.predictors import Keywords, Neighbours, Predictor

NON_ANSWER = "I am sorry, but I cannot answer that."

_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Example:
    """A history row outside the sample, with the reply that a right model would give."""

    text: str
    answer: str


@dataclass(frozen=True)
class Lesson:
    """Examples for one task. `frame` is its whole prompt, rendered with an empty text."""

    frame: str
    examples: Sequence[Example]


class Tutor:
    """Answers prompts from lessons, which are fetched and indexed when first needed."""

    def __init__(self, source: Callable[[], Sequence[Lesson]]) -> None:
        self.source = source
        self._lock = threading.Lock()
        self._frames: list[tuple[list[str], set[str], Lesson]] | None = None
        self._predictors: dict[tuple[int, bool], Predictor] = {}

    def answer(self, prompt: str, *, weak: bool) -> str:
        """The reply of a strong or a weak model."""
        with self._lock:
            if self._frames is None:
                taught = [(_words(each.frame), each) for each in self._lessons() if each.examples]
                self._frames = [(frame, set(frame), lesson) for frame, lesson in taught]
        if not self._frames:
            return NON_ANSWER
        words = _words(prompt)
        present = set(words)
        frame, _, lesson = max(self._frames, key=lambda each: 2 * len(each[1] & present) - len(each[1]))
        return self._predictor(lesson.examples, weak=weak).predict(_without(frame, words))

    def _lessons(self) -> Sequence[Lesson]:
        """Models that could learn nothing refuse, since their answers would earn a NO-GO that means nothing."""
        try:
            return self.source()
        except InputError as error:
            message = f"The sandbox's models learn from the history, which cannot be read. {error}"
            raise ServiceError("AccessDeniedException", message) from None

    def _predictor(self, examples: Sequence[Example], *, weak: bool) -> Predictor:
        key = (id(examples), weak)
        with self._lock:
            if key not in self._predictors:
                self._predictors[key] = (Keywords if weak else Neighbours)(
                    [_words(example.text) for example in examples],
                    [example.answer for example in examples],
                )
            return self._predictors[key]


def shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    """How many words, or characters, two sequences begin with alike."""
    return next(compress(count(), map(ne, one, other, strict=False)), min(len(one), len(other)))


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _without(frame: list[str], words: list[str]) -> list[str]:
    """The prompt's words that the frame does not account for, in order."""
    # Trimming both ends first keeps a word that the text shares with the frame in its place.
    for _ in ("start", "end"):
        shared = shared_start(frame, words)
        frame, words = frame[shared:][::-1], words[shared:][::-1]
    unspent = Counter(frame)
    left = []
    for word in words:
        if unspent.get(word):
            unspent[word] -= 1
        else:
            left.append(word)
    return left
