"""Every model invocation, from which metrics, invocation logs and the bill are derived."""

import json
from dataclasses import dataclass, field

from orchestrator.sandbox.cloud import Cloud
from orchestrator.sandbox.http.wire import Json, iso


@dataclass(frozen=True, kw_only=True)
class Invocation:
    """One call as AWS saw it. `model` and `short_id` are empty when it failed before routing."""

    at: float
    region: str
    request_id: str
    operation: str
    identifier: str
    model: str = ""
    short_id: str = ""
    status: int = 200
    error: str = ""
    usage: dict[str, int] = field(default_factory=dict)
    latency_ms: int = 0
    first_token_ms: int | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)


def record(cloud: Cloud, invocation: Invocation, request: Json | None = None, reply: Json | None = None) -> None:
    """Meter an invocation, and queue its log record if the Region's logging is on."""
    store = cloud.store
    store.sql("INSERT INTO invocations VALUES (?, ?)", invocation.at, json.dumps(vars(invocation)))
    if not (config := store.get("logging", invocation.region)):
        return
    if not config.get("textDataDeliveryEnabled", True):
        request = reply = None
    entry = {
        "at": invocation.at,
        "region": invocation.region,
        "record": _log_record(cloud, invocation, request, reply),
    }
    if "s3Config" in config:
        store.put("undelivered log", invocation.request_id, entry | config["s3Config"])
    if "cloudWatchConfig" in config:
        group = config["cloudWatchConfig"]["logGroupName"]
        store.put(f"log {invocation.region} {group}", invocation.request_id, entry)


def invocations(cloud: Cloud, start: float = 0, end: float = float("inf")) -> list[Invocation]:
    """The invocations from `start` up to `end`, in every Region, oldest first."""
    rows = cloud.store.sql("SELECT invocation FROM invocations WHERE at >= ? AND at < ? ORDER BY at", start, end)
    return [Invocation(**json.loads(row)) for (row,) in rows]


def _log_record(cloud: Cloud, invocation: Invocation, request: Json | None, reply: Json | None) -> Json:
    usage = invocation.usage
    given = {
        "inputContentType": "application/json",
        "inputBodyJson": request,
        "inputTokenCount": usage.get("inputTokens"),
        "cacheReadInputTokenCount": usage.get("cacheReadInputTokens"),
        "cacheWriteInputTokenCount": usage.get("cacheWriteInputTokens"),
    }
    returned = {
        "outputContentType": "application/json",
        "outputBodyJson": reply,
        "outputTokenCount": usage.get("outputTokens"),
    }
    return _present(
        {
            "schemaType": "ModelInvocationLog",
            "schemaVersion": "1.0",
            "timestamp": f"{iso(invocation.at)[:19]}Z",
            "accountId": cloud.script.account,
            "identity": {"arn": cloud.caller},
            "region": invocation.region,
            "inferenceRegion": invocation.region,
            "requestId": invocation.request_id,
            "operation": invocation.operation,
            "modelId": invocation.identifier,
            "requestMetadata": invocation.metadata or None,
            "errorCode": invocation.error or None,
            "input": _present(given),
            "output": _present(returned),
        }
    )


def _present(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
