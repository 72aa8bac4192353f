"""A case as a Converse request, and a Converse reply as an answer.

It needs only the standard library, so that production can run the very code that was measured.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

IMAGE_FORMATS = ("png", "jpeg", "gif", "webp")


class Said(NamedTuple):
    """What a model replied.

    `text` is the tool's input as JSON, where there is a tool. `miss` says why there is no answer.
    """

    text: str
    stop_reason: str
    miss: str | None = None


def build_request(
    fixed: Mapping[str, Any],
    system: str,
    user: str,
    turns: Iterable[tuple[str, str]] = (),
    files: Iterable[tuple[str, bytes]] = (),
) -> dict[str, Any]:
    """Converse's arguments, but for `modelId`. A turn is a role and a text, and a file a format and its bytes.

    `fixed` has the arguments that every call shares. Its `system` holds the blocks that follow the system prompt.
    """
    blocks = [(role, {"text": text}) for role, text in turns]
    blocks += [("user", _file_block(number, *file)) for number, file in enumerate(files, start=1)]
    messages: list[dict[str, Any]] = []
    # Converse wants a user's turn first, and then each role by turns.
    for role, block in [*blocks, ("user", {"text": user})]:
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"].append(block)
        elif messages or role == "user":
            messages.append({"role": role, "content": [block]})
    request = {**fixed, "messages": messages}
    after_system = request.pop("system", [])
    return {**request, "system": [{"text": system}, *after_system]} if system else request


def read_reply(request: Mapping[str, Any], reply: Mapping[str, Any]) -> Said:
    content = reply.get("output", {}).get("message", {}).get("content", ())
    text, stop_reason = "".join(block.get("text") or "" for block in content), reply["stopReason"]
    if stop_reason == "guardrail_intervened" and "guardrailConfig" in request:
        actions = set(_guardrail_actions(reply.get("trace", {}).get("guardrail", {})))
        blocked = ", ".join(sorted(why for action, why in actions if action == "BLOCKED"))
        if blocked or not any(action == "ANONYMIZED" for action, _ in actions):
            return Said(text, stop_reason, f"blocked by the guardrail ({blocked or 'no reason given'})")
        # It only masked some words, so production gets an answer.
        stop_reason = "end_turn"
    if "toolConfig" not in request:
        return Said(text, stop_reason)
    name = request["toolConfig"]["tools"][0]["toolSpec"]["name"]
    inputs = [use["input"] for block in content if (use := block.get("toolUse")) and use["name"] == name]
    if not inputs:
        finished = stop_reason in ("end_turn", "stop_sequence", "tool_use")
        return Said(text, stop_reason, "without a tool call" if finished else None)
    return Said("\n".join(json.dumps(given, ensure_ascii=False) for given in inputs), stop_reason)


def _file_block(number: int, form: str, content: bytes) -> dict[str, Any]:
    if form in IMAGE_FORMATS:
        return {"image": {"format": form, "source": {"bytes": content}}}
    # The model reads a document's name, and a file's own may give the answer away.
    return {"document": {"format": form, "name": f"document {number}", "source": {"bytes": content}}}


def _guardrail_actions(trace: Any, policy: str = "") -> Iterator[tuple[str, str]]:
    """Each action in a trace, with its policy and the topic or filter. Never the words that matched."""
    if isinstance(trace, dict):
        if isinstance(trace.get("action"), str):
            named = trace.get("name") or trace.get("type")
            yield trace["action"], f"{policy}: {named}" if named else policy
        for key, part in trace.items():
            yield from _guardrail_actions(part, key.removesuffix("Policy") if key.endswith("Policy") else policy)
    elif isinstance(trace, list):
        for part in trace:
            yield from _guardrail_actions(part, policy)
