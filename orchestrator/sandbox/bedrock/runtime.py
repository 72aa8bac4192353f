"""Converse, ConverseStream and CountTokens."""

import json
import time
from dataclasses import replace

from orchestrator.sandbox.bedrock import catalogue, inference_profiles, tags
from orchestrator.sandbox.bedrock.attachment_checks import take_files
from orchestrator.sandbox.bedrock.guardrails import guarded
from orchestrator.sandbox.bedrock.runtime_checks import blocks, check_request
from orchestrator.sandbox.cloud import Cloud
from orchestrator.sandbox.http.eventstream import stream
from orchestrator.sandbox.http.wire import Call, HttpResponse, Json, ServiceError, invalid, json_response
from orchestrator.sandbox.metering import invocations
from orchestrator.sandbox.metering.throttle import throttled
from orchestrator.sandbox.models.generation import Generation, generate, tokens
from orchestrator.sandbox.script import ModelFault

OPERATIONS = ("Converse", "ConverseStream")

_CACHE_SECONDS = 300
_ERRORS = {
    "internal": ("InternalServerException", "The server had an error. Try your request again."),
    "unavailable": ("ServiceUnavailableException", "Bedrock is unable to process your request."),
    "model_timeout": ("ModelTimeoutException", "Model has timed out in processing the request."),
    "model_error": ("ModelErrorException", "The model had an error. Try your request again."),
}


def prompt_of(params: Json) -> str:
    """All of a request's text, with a blank line between blocks."""
    return _joined(blocks(params))


def converse(cloud: Cloud, call: Call) -> HttpResponse:
    """Converse and ConverseStream. A reply that breaks on its way to the client is still billed."""
    params, streaming = call.params, call.operation == "ConverseStream"
    beside = _tokens_beside_text(params)
    target = inference_profiles.resolve(cloud, call.region, params["modelId"])
    check_request(cloud.script, target.model, params)
    prompt = prompt_of(params)
    kind, rule = cloud.matcher.model_fault(target.model, prompt) or ("", ModelFault())
    if kind == "throttle":
        raise throttled("requests")
    if kind in _ERRORS:
        raise ServiceError(*_ERRORS[kind])
    error = ServiceError(rule.stream_error[:1].upper() + rule.stream_error[1:], "Try again.")
    if kind == "stream_error" and not streaming:
        raise error

    reply = _admitted_reply(cloud, call, target.model, prompt, beside)
    body = _body(reply)
    if kind == "stream_error":
        record_failure(cloud, call, error)
    else:
        served = replace(
            _invocation(call, target),
            usage=reply.usage,
            latency_ms=body["metrics"]["latencyMs"],
            first_token_ms=round(reply.first_token_delay * 1000) if streaming else None,
            tags=tags.of(cloud, target.arn),
        )
        invocations.record(cloud, served, params, body)

    hang = rule.hang_seconds if kind == "hang" else 0.0
    if streaming:
        response = stream(reply, fault=kind, exception=rule.stream_error, hang=hang)
    else:
        response = json_response(body, delay=reply.delay + hang)
        response = replace(response, drop=kind in ("drop", "bad_crc", "early_end"), fault=kind)
    return _trickled(response, rule.hang_seconds) if kind == "trickle" else response


def record_failure(cloud: Cloud, call: Call, error: ServiceError) -> None:
    """Meter a refused call. One that failed on credentials or its model id has no ModelId."""
    try:
        target = inference_profiles.resolve(cloud, call.region, call.params["modelId"])
    except ServiceError:
        target = None
    invocation = _invocation(call, None if error.status == 403 else target)
    status = 500 if error.code == "ModelStreamErrorException" else error.status
    invocations.record(cloud, replace(invocation, status=status, error=error.code), call.params)


def count_tokens(cloud: Cloud, call: Call) -> Json:
    """CountTokens, which takes only a bare model id, even one that needs a profile to invoke."""
    script = cloud.script
    if not script.count_tokens or not catalogue.exists(script, call.params["modelId"]):
        raise invalid("The provided model doesn't support counting tokens.")
    if "converse" not in call.params["input"]:
        raise invalid("The sandbox counts tokens only for `converse` input.")
    conversation = call.params["input"]["converse"]
    return {"inputTokens": tokens(prompt_of(conversation)) + _tokens_beside_text(conversation)}


def _tokens_beside_text(params: Json) -> int:
    return take_files(params) + sum(tokens(json.dumps(tool)) for tool in params.get("toolConfig", {}).get("tools", ()))


def _as_asked(params: Json, reply: Generation) -> Generation:
    """The reply at its service tier, and as a call of the first tool if it can be one."""
    if tier := reply.tier or params.get("serviceTier", {}).get("type"):
        reply = replace(reply, extra={"serviceTier": {"type": tier}})
    try:
        is_input = "toolConfig" in params and isinstance(json.loads(reply.text), dict)
    except ValueError:
        is_input = False
    if not is_input:
        return reply
    stop_reason = "tool_use" if reply.stop_reason == "end_turn" else reply.stop_reason
    return replace(reply, tool=params["toolConfig"]["tools"][0]["toolSpec"]["name"], stop_reason=stop_reason)


def _admitted_reply(cloud: Cloud, call: Call, model: str, prompt: str, beside: int) -> Generation:
    """Generate a reply and charge it to the quota. A throttled call leaves nothing in the cache."""
    now = time.monotonic()
    content = blocks(call.params)
    point = max((n for n, block in enumerate(content) if "cachePoint" in block), default=0)
    prefix = _joined(content[:point])
    key = hash((call.region, model, prefix))
    cache = {}
    if prefix and tokens(prefix) >= cloud.script.cache_minimum_tokens:
        read = tokens(prefix) if cloud.prompt_cache.get(key, now) > now else 0
        cache = {"cacheReadInputTokens": read, "cacheWriteInputTokens": tokens(prefix) - read}

    settings = call.params.get("inferenceConfig", {})
    reply = generate(cloud, model, prompt, settings, cache=cache, beside=beside)
    reply = guarded(cloud.script, call.params, prompt, _as_asked(call.params, reply))
    quota = cloud.script.quota(model)
    charged = reply.usage["inputTokens"] + reply.usage.get("cacheWriteInputTokens", 0)
    most_output = settings.get("maxTokens", 64_000 if "claude" in model else 10_000)
    rate = quota.burndown or catalogue.burndown(model)
    cloud.throttle.admit(
        f"{call.region} {model}",
        quota,
        now=now,
        seconds=reply.delay,
        reserved=charged + reply.usage.get("cacheReadInputTokens", 0) + most_output,
        settled=charged + reply.usage["outputTokens"] * rate,
    )
    if cache:
        cloud.prompt_cache[key] = now + _CACHE_SECONDS
    return reply


def _trickled(response: HttpResponse, seconds: float) -> HttpResponse:
    """The same reply a byte at a time, over so many seconds."""
    content = response.body + b"".join(chunk for _, chunk in response.chunks or ())
    return replace(response, chunks=[(seconds / len(content), bytes([byte])) for byte in content])


def _joined(content: list[Json]) -> str:
    return "\n\n".join(block["text"] for block in content if "text" in block)


def _body(reply: Generation) -> Json:
    content: list[Json] = []
    if reply.reasoning:
        thought = {"text": reply.reasoning, "signature": "sandbox"}
        content.append({"reasoningContent": {"reasoningText": thought}})
    if reply.tool:
        use = {"toolUseId": "tooluse_sandbox", "name": reply.tool, "input": json.loads(reply.text)}
        content.append({"toolUse": use})
    elif reply.text:
        content.append({"text": reply.text})
    return {
        "output": {"message": {"role": "assistant", "content": content}},
        "stopReason": reply.stop_reason,
        "usage": reply.usage,
        "metrics": {"latencyMs": round(reply.delay * 1000)},
        **reply.extra,
    }


def _invocation(call: Call, target: inference_profiles.Invoked | None) -> invocations.Invocation:
    return invocations.Invocation(
        at=time.time(),
        region=call.region,
        request_id=call.request_id,
        operation=call.operation,
        identifier=call.params["modelId"],
        model=target.model if target else "",
        short_id=target.short_id if target else "",
        metadata=call.params.get("requestMetadata", {}),
    )
