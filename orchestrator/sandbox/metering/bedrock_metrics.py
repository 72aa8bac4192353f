"""CloudWatch's AWS/Bedrock namespace, worked out from the invocations served."""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Callable

from orchestrator.sandbox.bedrock import catalogue
from orchestrator.sandbox.cloud import Cloud
from orchestrator.sandbox.http.wire import Call, Json, ServiceError, not_served
from orchestrator.sandbox.metering.invocations import Invocation, invocations

_NAMESPACE = "AWS/Bedrock"
_MOST_QUERIES = 500
_STATISTICS: dict[str, Callable[[list[float]], float]] = {
    "Average": statistics.fmean,
    "Maximum": max,
    "Minimum": min,
    "SampleCount": len,
    "Sum": sum,
}


def get_metric_data(cloud: Cloud, call: Call) -> Json:
    """GetMetricData. A page holds whole queries."""
    params = call.params
    queries = params["MetricDataQueries"]
    ids = {query["Id"] for query in queries if re.fullmatch(r"[a-z]\w*", query["Id"], re.ASCII)}
    if not len(ids) == len(queries) <= _MOST_QUERIES:
        raise _refusal(f"Give up to {_MOST_QUERIES} queries, with unique ids starting lower-case.")
    start = params["StartTime"] // 60 * 60
    if start >= params["EndTime"]:
        raise _refusal("The parameter StartTime must be less than the parameter EndTime.")
    served = [
        (each, _samples(each)) for each in invocations(cloud, start, params["EndTime"]) if each.region == call.region
    ]
    wanted = [query for query in queries if query.get("ReturnData", True)]
    page, more = cloud.page(call, wanted, token="NextToken", most=_MOST_QUERIES)
    results = []
    for query in page:
        if "MetricStat" not in query:
            raise not_served("metric math")
        points = _points(cloud, query["MetricStat"], served, start)
        times = sorted(points, reverse=params.get("ScanBy") != "TimestampAscending")
        results.append(
            {
                "Id": query["Id"],
                "Label": query.get("Label", query["MetricStat"]["Metric"].get("MetricName")),
                "Timestamps": times,
                "Values": [points[moment] for moment in times],
                "StatusCode": "Complete",
            }
        )
    return {"MetricDataResults": results, "Messages": [], **more}


def list_metrics(cloud: Cloud, call: Call) -> Json:
    """ListMetrics: each metric with data, for each ModelId and for the Region as a whole."""
    params = call.params
    series = {
        (name, model_id)
        for each in invocations(cloud)
        if each.region == call.region
        for name in _samples(each)
        for model_id in ("", each.short_id)
    }
    found = [
        {"Namespace": _NAMESPACE, "MetricName": name, "Dimensions": _dimensions(model_id)}
        for name, model_id in sorted(series)
        if params.get("Namespace", _NAMESPACE) == _NAMESPACE
        and params.get("MetricName", name) == name
        and all(
            model_id and wanted["Name"] == "ModelId" and wanted.get("Value", model_id) == model_id
            for wanted in params.get("Dimensions", [])
        )
    ]
    page, more = cloud.page(call, found, token="NextToken", most=500)
    return {"Metrics": page, **more}


def _dimensions(model_id: str) -> list[Json]:
    return [{"Name": "ModelId", "Value": model_id}] if model_id else []


def _samples(invocation: Invocation) -> dict[str, float]:
    """What one invocation adds to each metric. Only a success counts in Invocations."""
    if invocation.status == 429:
        return {"InvocationThrottles": 1}
    if invocation.error:
        return {f"Invocation{'Server' if invocation.status >= 500 else 'Client'}Errors": 1}
    usage = invocation.usage
    samples = {
        "Invocations": 1,
        "InvocationLatency": invocation.latency_ms,
        "TimeToFirstToken": invocation.first_token_ms,
        "InputTokenCount": usage["inputTokens"],
        "OutputTokenCount": usage["outputTokens"],
        "CacheReadInputTokenCount": usage.get("cacheReadInputTokens"),
        "CacheWriteInputTokenCount": usage.get("cacheWriteInputTokens"),
        "EstimatedTPMQuotaUsage": usage["inputTokens"]
        + usage.get("cacheWriteInputTokens", 0)
        + usage["outputTokens"] * catalogue.burndown(invocation.model),
    }
    return {name: value for name, value in samples.items() if value is not None}


def _points(
    cloud: Cloud, query: Json, served: list[tuple[Invocation, dict[str, float]]], start: float
) -> dict[float, float]:
    metric, period = query["Metric"], query["Period"]
    if period % 60:
        raise _refusal("The parameter Period must be a multiple of 60.")
    statistic = _statistic(query["Stat"])
    name, dimensions = metric.get("MetricName"), metric.get("Dimensions", [])
    periods = defaultdict(list)
    for invocation, samples in served if metric.get("Namespace") == _NAMESPACE else []:
        if name in samples and dimensions in ([], _dimensions(invocation.short_id)):
            periods[start + (invocation.at - start) // period * period].append(samples[name])
    points = {moment: float(statistic(values)) for moment, values in periods.items()}
    if points and query["Stat"] == "Sum":
        points[min(points)] += cloud.script.metric_offsets.get(name, 0)
    return points


def _statistic(name: str) -> Callable[[list[float]], float]:
    if name in _STATISTICS:
        return _STATISTICS[name]
    if not re.fullmatch(r"p(100|\d\d?(\.\d+)?)", name):
        raise _refusal(f"The statistic {name} is not supported.")
    return lambda values: sorted(values)[max(math.ceil(float(name[1:]) * len(values) / 100), 1) - 1]


def _refusal(message: str) -> ServiceError:
    return ServiceError("ValidationError", message)
