"""The one path from a model's reply to its answer, whichever source the reply came from."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from orchestrator.common.text import as_list, canonical, storable
from orchestrator.config.config import AnswerFormat

MAX_ANSWER_CHARACTERS = 1_000_000
MAX_JSON_STARTS = 100

_OBJECT_START = re.compile(r'\{\s*"')
_FENCE = re.compile(r"```[^\n`]*\n(.*?)```", re.DOTALL)
STOP_PROBLEMS = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "guardrail_intervened": "refused",
    "content_filtered": "refused",
    "refusal": "refused",
    "malformed_model_output": "malformed",
    "malformed_tool_use": "malformed",
}


@dataclass(frozen=True, slots=True)
class Parsed:
    """The items that a reply names and the JSON object that held them, or the `problem` with it."""

    items: tuple[str, ...] = ()
    document: dict[str, Any] = field(default_factory=dict)
    problem: str | None = None


def parse_reply(text: str, form: AnswerFormat, stop_reason: str | None = None) -> Parsed:
    """Nothing is repaired: a reply that was cut off, or that gives two different answers, has none."""
    if problem := STOP_PROBLEMS.get(stop_reason or ""):
        return Parsed(problem=problem)
    if len(text) > MAX_ANSWER_CHARACTERS:
        return Parsed(problem="too long")
    if not text.strip():
        return Parsed(problem="empty")
    if form.field is None:
        return _parse_plain(text, form)
    try:
        documents = [document for document in _objects(text) if form.field in document]
    except RecursionError, ValueError:
        return Parsed(problem="unparsable")
    answers = [_items(document[form.field], form.separator) for document in documents]
    if not answers or (items := answers[-1]) is None:
        return Parsed(problem="unparsable")
    if any(other is None or as_set(other) != as_set(items) for other in answers):
        return Parsed(problem="ambiguous")
    return Parsed(items=as_list(items) if form.separator else items, document=documents[-1])


def as_set(items: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(canonical, items))


def as_label(value: object) -> str | None:
    """A JSON string, number or boolean as text; None for anything else."""
    if isinstance(value, str):
        return storable(value).strip()
    return json.dumps(value) if isinstance(value, int | float) else None


def _parse_plain(text: str, form: AnswerFormat) -> Parsed:
    separator, fenced = form.separator, _FENCE.fullmatch(text.strip())
    body = fenced[1] if fenced else text
    items = _items(body.replace("\n", separator) if separator else body, separator)
    if not items:
        return Parsed(problem="empty")
    return Parsed(items=as_list(items) if separator else items)


def _objects(text: str) -> Iterator[dict[str, Any]]:
    """The outermost JSON objects in prose. A broken one raises: it may have been the real answer."""
    decoder, position = json.JSONDecoder(strict=False), 0
    for _ in range(MAX_JSON_STARTS):
        if not (start := _OBJECT_START.search(text, position)):
            return
        document, position = decoder.raw_decode(text, start.start())
        yield document
    raise ValueError("too many objects to be an answer")


def _items(value: object, separator: str | None) -> tuple[str, ...] | None:
    if isinstance(value, str) and separator:
        value = value.split(separator)
    labels = [as_label(item) for item in (value if isinstance(value, list) else [value])]
    if None in labels:
        return None
    return tuple(dict.fromkeys(label for label in labels if label))
