"""`prompt.managed`: a version from Prompt Management, turned into the keys and templates that it stands for.

Converse can take the prompt's ARN, but that fixes the model. Rendered here, it serves any candidate.
"""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import fields, replace
from functools import cache
from typing import Any

from orchestrator.common.errors import InputError
from orchestrator.common.wording import listed
from orchestrator.config.candidate import effective_prompt
from orchestrator.config.config import turns_file
from orchestrator.config.keys.prompt_keys import PromptSettings
from orchestrator.config.settings import Settings

type Json = Mapping[str, Any]
type FetchPrompt = Callable[[str], Json]
"""From a prompt version's ARN to its variant, as GetPrompt gives it."""

_VARIABLE = re.compile(r"\{\{\s*([0-9a-zA-Z_-]+)\s*\}\}")
_JINJA_OPENING = re.compile(r"\{(?=[{%#]|\Z)")


def with_managed_prompts(settings: Settings, fetch: FetchPrompt) -> tuple[Settings, dict[str, str]]:
    """The settings, and the texts of the files that they now name. The user's own keys override the prompt's."""
    fetch, candidates, files = cache(fetch), dict(settings.candidates), dict[str, str]()
    for name, own in settings.candidates.items():
        given = effective_prompt(settings, name)
        if not (arn := given.managed):
            continue
        block = own.prompt if own.prompt.managed else settings.prompt
        if block.system or block.user:
            raise InputError(f"{name} has `prompt.managed` beside `system` or `user`, which it replaces. Keep one.")
        managed, texts = _as_settings(arn, fetch(arn), settings.history.context)
        inherited = replace(given, system=own.prompt.system, user=own.prompt.user)
        kept = {f.name: value for f in fields(inherited) if (value := getattr(inherited, f.name)) is not None}
        if "tool" in kept:
            managed = replace(managed, tool_choice=None)
        candidates[name] = replace(own, prompt=replace(managed, **kept))
        files |= texts
    return replace(settings, candidates=candidates), files


def _as_settings(arn: str, variant: Json, context: Collection[str]) -> tuple[PromptSettings, dict[str, str]]:
    template = variant["templateConfiguration"]
    chat = template.get("chat") or {"messages": [{"role": "user", "content": [{"text": template["text"]["text"]}]}]}
    *earlier, last = chat["messages"]
    system, user = _text(chat.get("system", ())), _text(last["content"])
    turns = [(message["role"], _text(message["content"])) for message in earlier]
    tools = chat.get("toolConfiguration", {})
    specs = [tool["toolSpec"] for tool in tools.get("tools", ()) if "toolSpec" in tool]
    if last["role"] != "user" or len(specs) > 1 or any(_VARIABLE.search(text) for _, text in turns):
        raise InputError(
            f"{arn} must end with a user's message, have variables only there and in its system prompt, and have at "
            "most one tool. Make such a version, or write its templates in `prompt.system` and `prompt.user`."
        )
    names = _variable_names(arn, f"{system} {user}", context)
    files = {
        f"{arn}/system": _as_jinja(system, names),
        f"{arn}/user": _as_jinja(user, names),
        turns_file(f"{arn}/user"): json.dumps(turns),
        **{f"{arn}/tool": json.dumps(spec) for spec in specs},
    }
    inference = variant.get("inferenceConfiguration", {}).get("text", {})
    settings = PromptSettings(
        system=f"{arn}/system",
        user=f"{arn}/user",
        tool=f"{arn}/tool" if specs else None,
        tool_choice=next(iter(tools.get("toolChoice") or ["auto"])) if specs else None,
        max_tokens=inference.get("maxTokens"),
        temperature=inference.get("temperature"),
        top_p=inference.get("topP"),
        stop_sequences=tuple(inference.get("stopSequences", ())) or None,
        model_fields=variant.get("additionalModelRequestFields"),
        cache=any("cachePoint" in block for block in chat.get("system", ())) or None,
    )
    return settings, files


def _text(blocks: Sequence[Json]) -> str:
    return "\n\n".join(block["text"] for block in blocks if "text" in block)


def _variable_names(arn: str, text: str, context: Collection[str]) -> dict[str, str]:
    """Ours for each of the prompt's. The one that `history.context` does not name is the case's text."""
    variables = dict.fromkeys(_VARIABLE.findall(text))
    unknown = [name for name in variables if name.replace("-", "_") not in context]
    if len(unknown) > 1:
        raise InputError(
            f"{arn} has the variables {listed(unknown)}. One takes the case's text: name the others' columns in "
            "`history.context`, with _ for any hyphen."
        )
    return {name: "text" if name in unknown else name.replace("-", "_") for name in variables}


def _as_jinja(text: str, names: Mapping[str, str]) -> str:
    """Prompt Management has only variables, so whatever else Jinja would act on stays text."""
    pieces = _VARIABLE.split(text)
    pieces[::2] = [_JINJA_OPENING.sub('{{ "{" }}', piece) for piece in pieces[::2]]
    pieces[1::2] = [f"{{{{ {names[name]} }}}}" for name in pieces[1::2]]
    return "".join(pieces)
