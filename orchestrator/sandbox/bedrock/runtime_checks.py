"""What Converse refuses beyond its service model."""

import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from orchestrator.sandbox.http.wire import Json, invalid
from orchestrator.sandbox.script import Script, among

_MOST_CACHE_POINTS = 4
_UNSUPPORTED = {
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
}


def blocks(params: Json) -> list[Json]:
    """A request's content blocks in the order that the model reads them."""
    messages = params.get("messages", [])
    return [*params.get("system", []), *(block for turn in messages for block in turn["content"])]


def check_request(script: Script, model: str, params: Json) -> None:
    """Refuse a Converse request that the model would."""
    messages = params.get("messages", [])
    if not messages or messages[0]["role"] != "user":
        raise invalid("A conversation must start with a user message.")
    if messages[-1]["role"] != "user" or any(one["role"] == other["role"] for one, other in pairwise(messages)):
        raise invalid("A conversation must alternate between user and assistant roles, and end with the user.")
    content = blocks(params)
    if among(model, script.reject_images) and any("image" in block for block in content):
        raise invalid("This model doesn't support the image content block that you provided.")
    if among(model, script.reject_tiers) and params.get("serviceTier", {}).get("type", "default") != "default":
        raise invalid("The provided service tier is not supported for this model")
    if "toolConfig" in params:
        _check_tools(script, model, params["toolConfig"])
    if any("text" in block and not block["text"].strip() for block in content):
        raise invalid("The text field in the ContentBlock object is blank. Add text to it.")
    if sum("cachePoint" in block for block in content) > _MOST_CACHE_POINTS:
        raise invalid(f"A maximum of {_MOST_CACHE_POINTS} cache points may be provided.")
    check_sampling(script, model, params.get("inferenceConfig", {}))
    _check_thinking(params)
    if text_format := params.get("outputConfig", {}).get("textFormat"):
        try:
            schema = json.loads(text_format["structure"]["jsonSchema"]["schema"])
        except ValueError as error:
            raise invalid(f"The output schema is not valid JSON: {error}") from error
        if problem := next(_schema_problems(schema, schema, ()), None):
            raise invalid(f"The output schema is invalid: {problem} is not supported.")


def check_sampling(script: Script, model: str, settings: Json) -> None:
    """Refuse sampling parameters that the model does not take."""
    if "temperature" not in settings:
        return
    preamble = "The model returned the following errors:"
    if among(model, script.reject_temperature):
        raise invalid(f"{preamble} `temperature` is deprecated for this model.")
    if "topP" in settings and "claude-sonnet-4-5" in model:
        raise invalid(f"{preamble} `temperature` and `top_p` cannot both be specified.")


def _check_tools(script: Script, model: str, config: Json) -> None:
    specs = [tool["toolSpec"] for tool in config["tools"] if "toolSpec" in tool]
    if any(spec["inputSchema"]["json"].get("type") != "object" for spec in specs):
        raise invalid("The value at toolConfig.tools.toolSpec.inputSchema.json.type must be one of: object.")
    choice = config.get("toolChoice", {"auto": {}})
    if "auto" not in choice and among(model, script.reject_forced_tool):
        raise invalid('tool_choice: type "tool" and "any" are not supported for this model.')
    if "tool" in choice and choice["tool"]["name"] not in [spec["name"] for spec in specs]:
        raise invalid("The toolChoice names a tool that is not in toolConfig.tools.")


def _check_thinking(params: Json) -> None:
    fields = params.get("additionalModelRequestFields", {})
    if any("interleaved" in beta for beta in fields.get("anthropic_beta", ())):
        return
    budget = fields.get("thinking", {}).get("budget_tokens")
    if budget and budget >= params.get("inferenceConfig", {}).get("maxTokens", budget + 1):
        raise invalid(
            "The model returned the following errors: `max_tokens` must be greater than `thinking.budget_tokens`."
        )


def _schema_problems(schema: Any, root: Any, followed: tuple[str, ...]) -> Iterator[str]:
    if not isinstance(schema, dict):
        return
    yield from (f"'{keyword}'" for keyword in schema if keyword in _UNSUPPORTED)
    if schema.get("additionalProperties", False) is not False:
        yield "'additionalProperties' other than false"
    if schema.get("minItems", 0) not in (0, 1):
        yield "'minItems' other than 0 or 1"
    if any(isinstance(value, dict | list) for value in schema.get("enum", [])):
        yield "an 'enum' of objects or arrays"
    if (reference := schema.get("$ref")) is not None:
        if not reference.startswith("#"):
            yield "an external '$ref'"
        elif reference in followed:
            yield "a recursive '$ref'"
        else:
            target = root
            for step in reference.split("/")[1:]:
                target = target.get(step) if isinstance(target, dict) else None
            yield from _schema_problems(target, root, (*followed, reference))
    children = [schema.get("items")]
    for keyword in ("properties", "$defs", "definitions"):
        children += schema.get(keyword, {}).values()
    for keyword in ("anyOf", "allOf", "oneOf", "prefixItems"):
        children += schema.get(keyword, [])
    for child in children:
        yield from _schema_problems(child, root, followed)
