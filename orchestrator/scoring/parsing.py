"""The one path from a model's reply to its answer, whichever source the reply came from."""

import re
from dataclasses import dataclass, field
from typing import Any

from orchestrator.common.labels import label_key, label_set
from orchestrator.metrics.answer_format import AnswerFormat
from orchestrator.scoring.decoration import plain_items
from orchestrator.scoring.json_answers import json_answers
from orchestrator.scoring.reasoning import without_reasoning

MAX_ANSWER_CHARACTERS = 1_000_000

_STOP_REASONS = {
    "truncated": "max_tokens max_output_tokens max_completion_tokens length model_length token_limit "
    "max_length max_new_tokens max_gen_len "
    "model_context_window_exceeded context_length_exceeded error_limit incomplete",
    "refused": "guardrail_intervened content_filtered content_filter refusal error_toxic safety "
    "recitation prohibited_content blocklist",
    "malformed": "malformed_model_output malformed_tool_use malformed_function_call",
}
"""Converse's own, and the model providers', which a job or an export may pass on."""
_STOP_PROBLEMS = {
    reason.replace("_", ""): problem for problem, reasons in _STOP_REASONS.items() for reason in reasons.split()
}
_NOT_THE_REASON = re.compile(r"^.*reason|[^a-z]")
"""Marks, and the name of a client's enum, as in FinishReason.MAX_TOKENS."""


@dataclass(frozen=True, slots=True)
class Parsed:
    """The items that a reply names and the JSON that held them, or the `problem` with it."""

    items: tuple[str, ...] = ()
    document: Any = field(default_factory=dict)
    problem: str | None = None
    decorated: bool = False


def final_text(text: str, stop_reason: str | None = None) -> tuple[str, str | None]:
    """What a reply says outside its reasoning; or nothing, and the problem that leaves it without an answer."""
    if stop_reason and (problem := _STOP_PROBLEMS.get(_NOT_THE_REASON.sub("", stop_reason.lower()))):
        return "", problem
    if len(text) > MAX_ANSWER_CHARACTERS:
        return "", "too long"
    if (said := without_reasoning(text)) is None:
        return "", "still reasoning"
    return (said, None) if label_key(said) else ("", "empty")


def parse_reply(
    text: str, form: AnswerFormat, stop_reason: str | None = None, *, labels: frozenset[str] = frozenset()
) -> Parsed:
    """Nothing is repaired: a reply that was cut off, or that gives two different answers, has none.

    `labels` holds the keys of the true labels, so that no part of one is taken for decoration.
    """
    said, problem = final_text(text, stop_reason)
    if problem:
        return Parsed(problem=problem)
    if form.field or form.item_field:
        return _parse_json(said, form)
    return Parsed(items=(said.strip(),)) if form.free_text else _parse_plain(said, form, labels)


def _parse_json(text: str, form: AnswerFormat) -> Parsed:
    try:
        answers = json_answers(text, form)
    except RecursionError, ValueError:
        return Parsed(problem="unparsable")
    document, items = answers[-1] if answers else (None, None)
    if items is None:
        return Parsed(problem="unparsable")
    if any(other is None or label_set(other, form.aliases) != label_set(items, form.aliases) for _, other in answers):
        return Parsed(problem="ambiguous")
    return Parsed(items=_distinct(items, form), document=document)


def _parse_plain(text: str, form: AnswerFormat, labels: frozenset[str]) -> Parsed:
    def is_label(item: str) -> bool:
        key = label_key(form.label(item))
        return key in labels or key in form.aliases or (key == "none" and form.separator is not None)

    items, decorated = plain_items(form.splittable(text), form.separator, is_label)
    if not items and not decorated:
        return Parsed(problem="empty")
    return Parsed(items=_distinct(tuple(map(form.label, items)), form), decorated=decorated)


def _distinct(items: tuple[str, ...], form: AnswerFormat) -> tuple[str, ...]:
    """In a list, "none" alone is no item."""
    return () if form.separator and label_set(items) == {"none"} else tuple(dict.fromkeys(items))
