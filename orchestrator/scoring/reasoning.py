"""Telling what a model says from the reasoning that it writes into the same text."""

import re

_NAME = (
    r"(?:\w+:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|rationale|reflection|scratch_?pad|analysis|inner_monologue)"
)
_OPENING = (
    rf"<{_NAME}(?:\s+\w+=[^<>]{{0,200}})?\s*>|\[think\]|\u25c1think\u25b7|<\|(?:begin_of_thought|start_thinking)\|>"
    r"|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>|<\|channel>thought"
)
_CLOSING = (
    rf"</{_NAME}\s*>|<think\s*/>|\[/think\]|\u25c1/think\u25b7|<\|(?:end_of_thought|end_thinking)\|>|<channel\|>"
    r"|(?:<\|end\|>)?(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>"
)
_TAG = rf"(?P<opening>(?:{_OPENING})(?:\s*(?:{_OPENING}))?)|(?P<closing>{_CLOSING})"
_LIKE_A_TAG = re.compile(r"[<\u25c1]|\[/?think", re.IGNORECASE)
_ANY_TAG = re.compile(_TAG, re.IGNORECASE)
_TAG_OR_JSON_STRING = re.compile(rf'{_TAG}|(?:"\s*:|[\[,])\s*"(?:[^"\\\n]|\\.)*+"(?=\s*[,\]}}])', re.IGNORECASE)
_ONLY_NAMED = re.compile(r"`|\s+(?:tags?|blocks?)\b")


def without_reasoning(text: str) -> str | None:
    """The text outside any reasoning tags; None if reasoning starts and does not end.

    Where a chat template has opened the reasoning, only its end is in the text, and all before that is reasoning.
    A tag within a JSON string of the answer is part of the answer.
    """
    if not (_LIKE_A_TAG.search(text) and _ANY_TAG.search(text)):
        return text
    said: list[str] = []
    start = position = depth = 0
    while found := (_ANY_TAG if depth else _TAG_OR_JSON_STRING).search(text, position):
        position = found.end()
        if found["opening"] and not depth:
            said.append(text[start : found.start()])
            depth = 1
        elif found["opening"] and not _ONLY_NAMED.match(text, position):
            depth += 1
        elif found["closing"]:
            if not depth:
                said.clear()
            start, depth = position, max(0, depth - 1)
    return None if depth else "\n".join([*said, text[start:]]).strip()
