"""Bedrock's entries in Service Quotas, under the names that the real service returns."""

import re
import zlib
from collections.abc import Iterator

from orchestrator.sandbox.bedrock import catalogue
from orchestrator.sandbox.cloud import Cloud
from orchestrator.sandbox.http.wire import Call, Json, ServiceError

_TOKENS_PER_MINUTE = 100_000_000
_REQUESTS_PER_MINUTE = 100_000
_LONG_CONTEXT_TOKENS = 1_000_000
_MINUTES_PER_DAY = 1440
_JOB_QUOTAS = {
    "L-557C8C47": ("Number of concurrent automatic model evaluation jobs", 20),
    "L-24CCD302": ("Number of evaluation jobs", 5000),
}


def list_quotas(cloud: Cloud, call: Call) -> Json:
    """ListServiceQuotas, which omits quotas with no applied value, and its twin for defaults."""
    found = [q for q in _quotas(cloud, call) if call.params.get("QuotaCode") in (None, q["QuotaCode"])]
    page, more = cloud.page(call, found, token="NextToken", limit="MaxResults")
    return {"Quotas": page, **more}


def get_quota(cloud: Cloud, call: Call) -> Json:
    """GetServiceQuota and GetAWSDefaultServiceQuota."""
    for quota in _quotas(cloud, call):
        if quota["QuotaCode"] == call.params["QuotaCode"]:
            return {"Quota": quota}
    raise ServiceError("NoSuchResourceException", "The specified quota does not exist.", 400)


def _quotas(cloud: Cloud, call: Call) -> list[Json]:
    if call.params["ServiceCode"] != "bedrock":
        raise ServiceError("NoSuchResourceException", "The sandbox has quotas only for bedrock.", 400)
    shown = ("applied", "default") if "Default" in call.operation else ("applied",)
    entries: dict[str, tuple[str, float]] = dict(_JOB_QUOTAS)
    for model in catalogue.known_models(cloud, call.region):
        if cloud.script.quota(model).listed in shown:
            for name, value in _model_quotas(cloud, model):
                entries[f"L-{zlib.crc32(name.encode()):08X}"] = (name, value)
    if (daily := cloud.script.cross_model_tokens_per_day) is not None:
        entries["L-00000001"] = ("Cross-Model Max Tokens Per Day", daily)
    owner = f"arn:aws:servicequotas:{call.region}:{cloud.script.account}"
    return [
        {
            "ServiceCode": "bedrock",
            "ServiceName": "Amazon Bedrock",
            "QuotaArn": f"{owner}:bedrock/{code}",
            "QuotaCode": code,
            "QuotaName": name,
            "Value": float(value),
            "Unit": "None",
            "Adjustable": code not in _JOB_QUOTAS,
            "GlobalQuota": False,
        }
        for code, (name, value) in entries.items()
    ]


def _model_quotas(cloud: Cloud, model: str) -> Iterator[tuple[str, float]]:
    quota = cloud.script.quota(model)
    windows = 60 / quota.window_seconds
    tokens = _TOKENS_PER_MINUTE if quota.tokens is None else quota.tokens * windows
    requests = _REQUESTS_PER_MINUTE if quota.requests is None else quota.requests * windows
    daily = tokens * _MINUTES_PER_DAY if quota.tokens_per_day is None else quota.tokens_per_day
    provider, name = catalogue.names(model)
    if quota.names_provider:
        name = f"{provider} {name}"
    if re.search(r"claude-[a-z]+-4.*-v1", model):
        name += " V1"
    routes = ["Cross-region", "Global cross-region"]
    if not catalogue.needs_profile(cloud.script, model):
        routes.append("On-demand")
    for route in routes:
        per_minute = f"{route} model inference tokens per minute for {name}"
        if "claude-sonnet-4" in model:  # listed first, to catch a client that matches loosely
            yield f"{per_minute} 1M Context Length", _LONG_CONTEXT_TOKENS
        yield per_minute, tokens
        if not re.search(r"opus-4-[78]", model):
            yield f"{route} model inference requests per minute for {name}", requests
    yield f"Global cross-region model inference tokens per day for {name}", daily
    yield f"Model invocation max tokens per day for {name} (doubled for cross-region calls)", daily
