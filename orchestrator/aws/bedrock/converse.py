"""Converse, ConverseStream and CountTokens."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from typing import Any

lazy from types_boto3_bedrock_runtime import BedrockRuntimeClient

from orchestrator.aws.bedrock.converse_call import build_request, read_reply
from orchestrator.aws.bedrock.streamed_reply import StreamedReply
from orchestrator.aws.connection import Aws
from orchestrator.aws.deadlines import Deadlines
from orchestrator.aws.failures import AwsError, translated
from orchestrator.aws.validation import validate_request
from orchestrator.common.memory import without_frames
from orchestrator.common.text import slug, storable
from orchestrator.config.candidate import Candidate
from orchestrator.config.keys.source_keys import HarnessSettings
from orchestrator.records.calls import Attempt, Usage
from orchestrator.records.rows import Prompt

_METADATA_VALUE = re.compile(r"[a-zA-Z0-9 :_@$#=/+,.-]{1,256}")

# The part of JSON Schema that structured output accepts. Answers are validated against the whole schema.
_PLAIN_KEYWORDS = ("type", "enum", "const", "required", "description", "$ref")
_NAMED_SCHEMAS = ("properties", "$defs", "definitions")

_FREE_UNITS = ("wordPolicyUnits", "sensitiveInformationPolicyFreeUnits", "automatedReasoningPolicies")
_CUT_SHORT = "the reply ended without its stop reason or its usage"

type Files = Sequence[tuple[str, bytes]]
"""The format and the bytes of each of a prompt's files."""


def metadata_value(text: str) -> str:
    """`text` as `requestMetadata` and the invocation logs hold it."""
    return text if _METADATA_VALUE.fullmatch(text) else slug(text)


def converse_request(
    candidate: Candidate, prompt: Prompt, files: Files = (), *, profile_arn: str, run: str, category: str
) -> dict[str, Any]:
    metadata = {"run": run, "candidate": metadata_value(candidate.name), "category": metadata_value(category)}
    request = build_request(fixed_arguments(candidate), prompt.system, prompt.user, prompt.turns, files)
    return {"modelId": profile_arn, **request, "requestMetadata": metadata}


def fixed_arguments(candidate: Candidate) -> dict[str, Any]:
    """What all of a candidate's requests share, as `build_request` takes it."""
    prompt, fixed = candidate.prompt, candidate.inference
    if prompt.cache:
        fixed["system"] = [{"cachePoint": {"type": "default"}}]
    if prompt.structured_output:
        schema = {"name": "answer", "schema": json.dumps(reduced_schema(candidate.answer.schema))}
        fixed["outputConfig"] = {"textFormat": {"type": "json_schema", "structure": {"jsonSchema": schema}}}
    if tool := candidate.tool:
        choice = prompt.tool_choice or "tool"
        chosen = {choice: {"name": tool["name"]} if choice == "tool" else {}}
        fixed["toolConfig"] = {"tools": [{"toolSpec": tool}], "toolChoice": chosen}
    if guardrail := prompt.guardrail:
        version = str(guardrail.version)
        fixed["guardrailConfig"] = {
            "guardrailIdentifier": guardrail.id,
            "guardrailVersion": version,
            "trace": "enabled",
        }
    if prompt.service_tier:
        fixed["serviceTier"] = {"type": prompt.service_tier}
    return fixed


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


def count_tokens(aws: Aws, model: str, prompt: Prompt, files: Files = ()) -> int | None:
    """Input tokens, for free; None where the model cannot count. It takes only a bare foundation-model id."""
    tools = {"toolConfig": {"tools": [{"toolSpec": json.loads(prompt.tool)}]}} if prompt.tool else {}
    conversation: Any = build_request(tools, prompt.system, prompt.user, prompt.turns, files)
    try:
        return aws.bedrock_runtime.count_tokens(modelId=model, input={"converse": conversation})["inputTokens"]
    except AwsError:
        return None


class Runtime:
    """One client for every worker. Each `send` is exactly one request on the wire."""

    def __init__(self, aws: Aws, settings: HarnessSettings) -> None:
        self._operation = "ConverseStream" if settings.stream else "Converse"
        self._client: BedrockRuntimeClient = aws.client(
            "bedrock-runtime",
            max_pool_connections=settings.concurrency,
            read_timeout=settings.timeout_seconds,
            tcp_keepalive=True,
            parameter_validation=False,
        )
        self._converse = self._client.converse_stream if settings.stream else self._client.converse
        self._deadlines = Deadlines(self._client, settings.timeout_seconds)

    def validate(self, request: dict[str, Any]) -> None:
        validate_request(self._client, self._operation, request)

    def send(self, request: dict[str, Any], attempt: Attempt) -> tuple[Attempt, AwsError | None]:
        """The attempt with all that came back. One that broke off keeps what had come by then, such as its id."""
        started, streamed = time.perf_counter(), StreamedReply()
        error = None
        try:
            with self._deadlines.limit(self._operation), translated(self._operation):
                reply: Mapping[str, Any] = self._converse(**request)
                attempt = replace(attempt, request_id=reply["ResponseMetadata"].get("RequestId"))
                if "stream" in reply:
                    with closing(reply["stream"]) as events:
                        reply = streamed.read(events, started=started)
                attempt = replace(attempt, usage=_usage(request, reply))
                # A stream that ends early raises nothing, so these two are the only proof that it is whole.
                if "stopReason" not in reply or attempt.usage is None:
                    raise AwsError(self._operation, "BrokenStream", _CUT_SHORT)
            attempt = _answered(attempt, request, reply)
        except AwsError as raised:
            error, request_id = without_frames(raised), attempt.request_id or raised.request_id
            attempt = replace(attempt, request_id=request_id, fault=error.fault, error=str(error))
        elapsed = time.perf_counter() - started
        return replace(
            attempt, elapsed=elapsed, first_delta=streamed.first_delta, first_token=streamed.first_token
        ), error


def _answered(attempt: Attempt, request: dict[str, Any], reply: Mapping[str, Any]) -> Attempt:
    milliseconds = reply.get("metrics", {}).get("latencyMs")
    text, stop_reason, miss = read_reply(request, reply)
    latency = None if milliseconds is None else milliseconds / 1000
    return replace(attempt, text=storable(text), stop_reason=stop_reason, miss=miss, service_latency=latency)


def _usage(request: Mapping[str, Any], reply: Mapping[str, Any]) -> Usage | None:
    """A tier that was asked for and not confirmed has no rate, and a guarded call is never free."""
    usage = reply.get("usage", {})
    if "inputTokens" not in usage or "outputTokens" not in usage:
        return None
    return Usage(
        input=usage["inputTokens"],
        output=usage["outputTokens"],
        cache_read=usage.get("cacheReadInputTokens", 0),
        cache_write=usage.get("cacheWriteInputTokens", 0),
        total=usage.get("totalTokens"),
        tier=reply.get("serviceTier", {}).get("type", "unreported" if "serviceTier" in request else None),
        guardrail_units=max(1, _paid_units(reply)) if "guardrailConfig" in request else 0,
    )


def _paid_units(reply: Mapping[str, Any]) -> int:
    trace = reply.get("trace", {}).get("guardrail", {})
    assessments = [*trace.get("inputAssessment", {}).values(), *chain(*trace.get("outputAssessments", {}).values())]
    counts = (each.get("invocationMetrics", {}).get("usage", {}) for each in assessments)
    return sum(units for count in counts for policy, units in count.items() if policy not in _FREE_UNITS)
