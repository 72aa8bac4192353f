"""The rules for a request that is more than one text."""

import json
import re
from collections.abc import Iterator

from orchestrator.common.errors import InputError
from orchestrator.common.wording import listed
from orchestrator.config.config import Config, tool_spec
from orchestrator.config.schema import Location

_TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_TOOL_KEYS = frozenset(("name", "description", "inputSchema", "strict"))


def tool_schema(name: str, text: str) -> str:
    """The input schema in a tool's file, as JSON."""
    try:
        spec = tool_spec(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not JSON: {error}.") from None
    match spec:
        case {"name": str(tool), "inputSchema": {"json": {"type": "object"} as schema}} if (
            _TOOL_NAME.fullmatch(tool) and spec.keys() <= _TOOL_KEYS
        ):
            return json.dumps(schema)
    raise InputError(
        f'{name} must be a Converse toolSpec: {{"name": "pick_parts", "description": "...", "inputSchema": '
        '{"json": {"type": "object", ...}}}. A name has up to 64 letters, digits, hyphens and underscores.'
    )


def request_problems(config: Config) -> Iterator[tuple[Location, str]]:
    checked = [check.metric for check in config.settings.criterion.checks] if config.settings.criterion else []
    for candidate in config.model_candidates:
        where, prompt = ("candidates", candidate.name), candidate.prompt
        if candidate.tool:
            if prompt.structured_output:
                yield where, "has `tool` and `structured_output`, which are two ways to get JSON. Keep one."
            offered = candidate.tool["inputSchema"]["json"].get("properties", {})
            if not prompt.answer_field:
                yield where, "needs `prompt.answer_field` to go with `tool`: the key of the answer in the tool's input."
            elif offered and prompt.answer_field not in offered:
                yield where, f'reads its answer from "{prompt.answer_field}", but its tool has {listed([*offered])}.'
        elif prompt.tool_choice:
            yield where, "needs `prompt.tool` to go with `tool_choice`."
        if prompt.service_tier and not config.settings.harness:
            yield where, "has a `service_tier`, which jobs do not take. Add a `harness` block."
        if config.settings.max_spend_usd and (rates := candidate.settings.usd_per_million):
            if not candidate.rates:
                yield where, f"needs `usd_per_million.{prompt.service_tier}` to keep `max_spend_usd`."
            if prompt.guardrail and rates.guardrail_units is None:
                yield where, "needs `usd_per_million.guardrail_units` to keep `max_spend_usd`."
        if not (parts := candidate.beyond_one_text):
            continue
        why = f"is sent {listed(parts)}, but an evaluation job takes one text"
        if not config.settings.harness:
            yield where, f"{why}. Add a `harness` block."
        for metric in checked:
            if metric.startswith("programmatic."):
                yield where, f"{why}, so {metric} would be about another request. Check `match` or a judge's metric."
