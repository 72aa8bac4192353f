"""Converse, ConverseStream and CountTokens."""

import json
import re
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

lazy from types_boto3_bedrock_runtime import BedrockRuntimeClient
lazy from types_boto3_bedrock_runtime.type_defs import (
    ConverseRequestTypeDef,
    ConverseResponseTypeDef,
    ConverseStreamMetadataEventTypeDef,
    ConverseTokensRequestTypeDef,
    JsonSchemaDefinitionTypeDef,
    MessageTypeDef,
    SystemContentBlockTypeDef,
)

from orchestrator.aws.connection import Aws
from orchestrator.aws.deadlines import Deadlines
from orchestrator.aws.failures import AwsError, translated
from orchestrator.aws.validation import validate_request
from orchestrator.common.text import slug, storable
from orchestrator.config.config import Candidate
from orchestrator.config.keys.source_keys import HarnessSettings
from orchestrator.records.calls import Usage
from orchestrator.records.rows import Prompt

_METADATA_VALUE = re.compile(r"[a-zA-Z0-9 :_@$#=/+,.-]{1,256}")

# The part of JSON Schema that structured output accepts. Answers are validated against the whole schema.
_PLAIN_KEYWORDS = ("type", "enum", "const", "required", "description", "$ref")
_NAMED_SCHEMAS = ("properties", "$defs", "definitions")


@dataclass(slots=True, kw_only=True)
class Exchange:
    """What one call has produced so far. It is filled in as the reply arrives, so a broken call leaves its id."""

    request_id: str | None = None
    text: str = ""
    stop_reason: str | None = None
    usage: Usage | None = None
    service_latency: float | None = None
    first_delta: float | None = None
    first_token: float | None = None


def metadata_value(text: str) -> str:
    """`text` as `requestMetadata` and the invocation logs hold it."""
    return text if _METADATA_VALUE.fullmatch(text) else slug(text)


def converse_request(
    candidate: Candidate, prompt: Prompt, *, profile_arn: str, run: str, category: str
) -> dict[str, Any]:
    metadata = {"run": run, "candidate": metadata_value(candidate.name), "category": metadata_value(category)}
    request: ConverseRequestTypeDef = {
        "modelId": profile_arn,
        "messages": _messages(prompt),
        "requestMetadata": metadata,
    }
    if system := _system(prompt):
        request["system"] = [*system, {"cachePoint": {"type": "default"}}] if candidate.prompt.cache else system
    if candidate.prompt.structured_output:
        schema: JsonSchemaDefinitionTypeDef = {
            "name": "answer",
            "schema": json.dumps(reduced_schema(candidate.answer.schema)),
        }
        request["outputConfig"] = {"textFormat": {"type": "json_schema", "structure": {"jsonSchema": schema}}}
    return {**request, **candidate.inference}


def reduced_schema(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    kept = {key: schema[key] for key in _PLAIN_KEYWORDS if key in schema}
    for key in schema.keys() & _NAMED_SCHEMAS:
        kept[key] = {name: reduced_schema(part) for name, part in schema[key].items()}
    for key in sorted(schema.keys() & {"anyOf", "allOf", "oneOf"}):
        kept["anyOf" if key == "oneOf" else key] = [reduced_schema(part) for part in schema[key]]
    if "items" in schema:
        kept["items"] = reduced_schema(schema["items"])
    if schema.get("minItems"):
        kept["minItems"] = 1
    if schema.get("type") == "object" or "properties" in schema:
        kept["additionalProperties"] = False
    return dict(sorted(kept.items()))


def count_tokens(aws: Aws, model: str, prompt: Prompt) -> int | None:
    """Input tokens, for free; None where the model cannot count. It takes only a bare foundation-model id."""
    conversation: ConverseTokensRequestTypeDef = {"messages": _messages(prompt)}
    if system := _system(prompt):
        conversation["system"] = system
    try:
        return aws.bedrock_runtime.count_tokens(modelId=model, input={"converse": conversation})["inputTokens"]
    except AwsError:
        return None


class Runtime:
    """One client for every worker. Each `send` is exactly one request on the wire."""

    def __init__(self, aws: Aws, settings: HarnessSettings) -> None:
        self._operation = "ConverseStream" if settings.stream else "Converse"
        self._exchange: Callable[[dict[str, Any], Exchange], None] = self._stream if settings.stream else self._whole
        self._client: BedrockRuntimeClient = aws.client(
            "bedrock-runtime",
            max_pool_connections=settings.concurrency,
            read_timeout=settings.timeout_seconds,
            tcp_keepalive=True,
            parameter_validation=False,
        )
        self._deadlines = Deadlines(self._client, settings.timeout_seconds)

    def validate(self, request: dict[str, Any]) -> None:
        validate_request(self._client, self._operation, request)

    def send(self, request: dict[str, Any], into: Exchange) -> None:
        with self._deadlines.limit(self._operation), translated(self._operation):
            self._exchange(request, into)

    def _whole(self, request: dict[str, Any], into: Exchange) -> None:
        reply = self._client.converse(**request)
        into.request_id = reply["ResponseMetadata"].get("RequestId")
        if "stopReason" not in reply or not _metered(reply, into):
            raise AwsError(self._operation, "BrokenStream", "the reply lacks its stop reason or its usage")
        content = reply.get("output", {}).get("message", {}).get("content", ())
        into.text, into.stop_reason = _joined(block.get("text", "") for block in content), reply["stopReason"]

    def _stream(self, request: dict[str, Any], into: Exchange) -> None:
        started = time.perf_counter()
        reply = self._client.converse_stream(**request)
        into.request_id = reply["ResponseMetadata"].get("RequestId")
        pieces = []
        with closing(reply["stream"]) as events:
            for event in events:
                if "contentBlockDelta" in event:
                    now = time.perf_counter() - started
                    into.first_delta = into.first_delta or now
                    if text := event["contentBlockDelta"].get("delta", {}).get("text"):
                        into.first_token = into.first_token or now
                        pieces.append(text)
                elif "messageStop" in event:
                    into.stop_reason = event["messageStop"].get("stopReason")
                elif "metadata" in event:
                    _metered(event["metadata"], into)
        # A stream that ends early raises nothing, so its last two events are the only proof that it is whole.
        if into.stop_reason is None or into.usage is None:
            raise AwsError(self._operation, "BrokenStream", "the stream ended before its last events")
        into.text = _joined(pieces)


def _messages(prompt: Prompt) -> list[MessageTypeDef]:
    return [{"role": "user", "content": [{"text": prompt.user}]}]


def _system(prompt: Prompt) -> list[SystemContentBlockTypeDef]:
    return [{"text": prompt.system}] if prompt.system else []


def _joined(pieces: Iterable[str]) -> str:
    return storable("".join(pieces))


def _metered(reply: ConverseResponseTypeDef | ConverseStreamMetadataEventTypeDef, into: Exchange) -> bool:
    usage, milliseconds = reply.get("usage", {}), reply.get("metrics", {}).get("latencyMs")
    if "inputTokens" in usage and "outputTokens" in usage:
        into.usage = Usage(
            input=usage["inputTokens"],
            output=usage["outputTokens"],
            cache_read=usage.get("cacheReadInputTokens", 0),
            cache_write=usage.get("cacheWriteInputTokens", 0),
            total=usage.get("totalTokens"),
        )
    into.service_latency = None if milliseconds is None else milliseconds / 1000
    return into.usage is not None
