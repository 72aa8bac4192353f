"""Ids for a history that has none: a hash of a row's content, and which occurrence of that content it is."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from hashlib import blake2s
from operator import itemgetter

import msgspec

_pack = msgspec.msgpack.Encoder().encode
_as_json = msgspec.json.Encoder(order="sorted").encode


class ContentIds:
    """Content is the text, the category and what the answer cells mean. Context is no part of it.

    Rows with the same content are twins, numbered in the file's order. So that the order has no effect,
    their contexts are sorted before they are dealt out to the numbers.
    """

    def __init__(
        self, answers_at: Sequence[int], context_at: Sequence[int], meaning: Callable[[dict[int, str]], object]
    ) -> None:
        self._answers_at, self._meaning = answers_at, meaning
        # Given only one place, itemgetter would return a cell and not a tuple.
        self._answers = itemgetter(*answers_at, answers_at[0])
        self._context = itemgetter(*context_at, context_at[0]) if context_at else None
        self._meant = lru_cache(maxsize=50_000)(self._meaning_as_json)
        self._packed = lru_cache(maxsize=10_000)(_pack)  # Rows with the same context then share its bytes.
        self._first: dict[str, bytes] = {}
        self._twins: dict[str, list[bytes]] = {}

    def assign(self, text: str, category: str, cells: Sequence[str]) -> str:
        labels = _as_json((category, self._meant(self._answers(cells))))
        content = blake2s(labels + text.encode()).hexdigest()[:16]
        context = self._packed(self._context(cells)) if self._context else b""
        if content not in self._first:
            self._first[content] = context
            return content + "-1"
        twins = self._twins.setdefault(content, [self._first[content]])
        twins.append(context)
        return f"{content}-{len(twins)}"

    def context(self, row_id: str) -> list[str] | None:
        """The context cells that go with a twin's id, once every id is assigned. None for any other row."""
        content, _, occurrence = row_id.rpartition("-")
        if not self._context or content not in self._twins:
            return None
        packed = self._sorted_twins[content][int(occurrence) - 1]
        return msgspec.msgpack.decode(packed, type=list[str])[:-1]

    @cached_property
    def _sorted_twins(self) -> dict[str, list[bytes]]:
        return {content: sorted(contexts) for content, contexts in self._twins.items()}

    def _meaning_as_json(self, answers: tuple[str, ...]) -> msgspec.Raw:
        return msgspec.Raw(_as_json(self._meaning(dict(zip(self._answers_at, answers, strict=False)))))
