"""Finding the answer in a reply's JSON, wherever in the prose it stands."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, Self

from orchestrator.common.labels import label_key
from orchestrator.common.text import storable
from orchestrator.metrics.answer_format import AnswerFormat

MAX_JSON_STARTS = 100

_OBJECT_START = re.compile(r'\{\s*"')
_OBJECT_OR_LIST_START = re.compile(r'\{\s*"|\[\s*[{"\]]')


class _Number(float):
    """A number that keeps its digits, since the part code 4.10 is not 4.1."""

    written: str

    def __new__(cls, written: str) -> Self:
        number = super().__new__(cls, written)
        number.written = written
        return number


def json_answers(text: str, form: AnswerFormat) -> list[tuple[Any, tuple[str, ...] | None]]:
    """Each JSON value that offers an answer, with its items; with None where they are not labels.

    Broken JSON raises ValueError or RecursionError: it may have been the real answer.
    """
    if form.field:
        documents = _documents(text, _OBJECT_START, form)
        return [(found, _items(found[form.field], form)) for found in documents if form.field in found]
    documents = _documents(text, _OBJECT_OR_LIST_START, form)
    return [(found, _items(found, form)) for found in documents if isinstance(found, list) or form.item_field in found]


def as_label(value: object) -> str | None:
    """A JSON string, number or boolean as text; None for anything else."""
    if isinstance(value, str):
        return storable(value).strip()
    if isinstance(value, _Number):
        return value.written
    return json.dumps(value) if isinstance(value, int | float) else None


def _documents(text: str, opening: re.Pattern[str], form: AnswerFormat) -> Iterator[Any]:
    """The outermost JSON values in prose."""
    decoder = json.JSONDecoder(strict=False, parse_float=_Number, object_pairs_hook=partial(_object, form))
    position = 0
    for _ in range(MAX_JSON_STARTS):
        if not (start := opening.search(text, position)):
            return
        document, position = decoder.raw_decode(text, start.start())
        yield document
    raise ValueError("too many values to be an answer")


def _object(form: AnswerFormat, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if any(key in (form.field, form.item_field) and value != found[key] for key, value in pairs):
        raise ValueError("two answers under one key")
    return found


def _items(value: object, form: AnswerFormat) -> tuple[str, ...] | None:
    if isinstance(value, str) and form.separator:
        value = form.splittable(value).split(form.separator)
    entries = value if isinstance(value, list) else [value]
    labels = [as_label(e.get(form.item_field) if form.item_field and isinstance(e, dict) else e) for e in entries]
    if None in labels:
        return None
    return tuple(form.label(label) for label in labels if label and label_key(label))
