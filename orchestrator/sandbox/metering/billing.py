"""Cost Explorer, worked out from the invocations served at the sandbox's own fixed prices."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from orchestrator.sandbox.bedrock import catalogue
from orchestrator.sandbox.cloud import Cloud
from orchestrator.sandbox.http.wire import Call, Json, invalid, not_served
from orchestrator.sandbox.metering.invocations import Invocation, invocations

# USD for a million input and output tokens, by the first fragment found in the model id.
_PRICES = {
    "opus": (5.5, 27.5),
    "sonnet": (3.3, 16.5),
    "haiku": (1.1, 5.5),
    "nova-micro": (0.035, 0.14),
    "nova-lite": (0.06, 0.24),
    "nova-pro": (0.8, 3.2),
    "": (1.0, 3.0),
}
_CACHE_READ_SHARE = 0.1
_CACHE_WRITE_SHARE = 1.25
_MOST_GROUPS = 2


def get_cost_and_usage(cloud: Cloud, call: Call) -> Json:
    """GetCostAndUsage by day or month. Spend under an inactive tag is untagged."""
    params = call.params
    groups, metrics = params.get("GroupBy", []), params["Metrics"]
    if len(groups) > _MOST_GROUPS:
        raise invalid(f"Only {_MOST_GROUPS} values for GroupBy are allowed.")
    if params["Granularity"] == "HOURLY" or not all("cost" in name.lower() for name in metrics):
        raise not_served("hourly costs or usage quantities")
    active = {key for key, status in _tag_statuses(cloud).items() if status == "Active"}
    page, more = cloud.page(call, _periods(params), token="NextPageToken")
    results = []
    for start, end in page:
        billed = invocations(cloud, start.timestamp(), end.timestamp())
        totals: dict[tuple[str, ...], float] = defaultdict(float)
        for invocation in billed if cloud.script.bill_arrived else []:
            if invocation.error:
                continue
            facts = _facts(cloud, invocation, active)
            if _passes(params.get("Filter", {}), facts):
                totals[tuple(_group_key(group, facts) for group in groups)] += _usd(invocation)
        results.append(
            {
                "TimePeriod": {"Start": f"{start:%Y-%m-%d}", "End": f"{end:%Y-%m-%d}"},
                "Total": {} if groups and totals else _amounts(metrics, sum(totals.values())),
                "Groups": [
                    {"Keys": list(keys), "Metrics": _amounts(metrics, usd)}
                    for keys, usd in sorted(totals.items())
                    if groups
                ],
                "Estimated": True,
            }
        )
    return {"GroupDefinitions": groups, "ResultsByTime": results, **more}


def list_cost_allocation_tags(cloud: Cloud, call: Call) -> Json:
    """ListCostAllocationTags. Billing knows no key until the bill has arrived."""
    params = call.params
    found = [
        {"TagKey": key, "Type": "UserDefined", "Status": status}
        for key, status in _tag_statuses(cloud).items()
        if key in params.get("TagKeys", [key])
        and params.get("Status", status) == status
        and params.get("Type") != "AWSGenerated"
    ]
    page, more = cloud.page(call, found, token="NextToken", limit="MaxResults")
    return {"CostAllocationTags": page, **more}


def update_cost_allocation_tags_status(cloud: Cloud, call: Call) -> Json:
    """UpdateCostAllocationTagsStatus. It applies to past spend too, as after a backfill."""
    known, errors = _tag_statuses(cloud), []
    for change in call.params["CostAllocationTagsStatus"]:
        key = change["TagKey"]
        if key in known:
            cloud.store.put("cost tag", key, change)
        else:
            errors.append({"TagKey": key, "Code": "TagKeysNotFoundException", "Message": "Tag key not found."})
    return {"Errors": errors}


def _tag_statuses(cloud: Cloud) -> dict[str, str]:
    if not cloud.script.bill_arrived:
        return {}
    tagged = [*cloud.store.all("tags").values(), *(each.tags for each in invocations(cloud))]
    usual = "Active" if cloud.script.cost_tags_active else "Inactive"
    chosen = {key: change["Status"] for key, change in cloud.store.all("cost tag").items()}
    return {key: chosen.get(key, usual) for tags in tagged for key in tags}


def _periods(params: Json) -> list[tuple[datetime, datetime]]:
    try:
        start, end = (
            datetime.strptime(params["TimePeriod"][edge], "%Y-%m-%d").replace(tzinfo=UTC) for edge in ("Start", "End")
        )
    except ValueError as error:
        raise invalid("Time period is invalid: give dates as yyyy-MM-dd.") from error
    if start >= end:
        raise invalid("Start date (and hour) should be before end date (and hour).")
    days = [start + timedelta(days=number) for number in range(1, (end - start).days)]
    inner = [day for day in days if params["Granularity"] == "DAILY" or day.day == 1]
    return list(pairwise([start, *inner, end]))


def _facts(cloud: Cloud, invocation: Invocation, active: set[str]) -> dict[str, dict[str, str]]:
    provider, name = catalogue.names(invocation.model)
    marketplace = provider == "Anthropic"
    return {
        "Tags": {key: value for key, value in invocation.tags.items() if key in active},
        "Dimensions": {
            "SERVICE": f"{name} (Amazon Bedrock Edition)" if marketplace else "Amazon Bedrock",
            "REGION": invocation.region,
            "RECORD_TYPE": "Usage",
            "LINKED_ACCOUNT": cloud.script.account,
        },
    }


def _fact(facts: dict[str, dict[str, str]], kind: str, key: str) -> str:
    if kind == "Tags":
        return facts[kind].get(key, "")
    if key not in facts.get(kind, {}):
        raise not_served(f"costs by {key}")
    return facts[kind][key]


def _group_key(group: Json, facts: dict[str, dict[str, str]]) -> str:
    if group["Type"] == "TAG":
        return f"{group['Key']}${_fact(facts, 'Tags', group['Key'])}"
    return _fact(facts, "Dimensions", group["Key"])


def _passes(expression: Json, facts: dict[str, dict[str, str]]) -> bool:
    if len(expression) > 1:
        raise invalid("An expression must have exactly one operator.")
    for kind, operand in expression.items():
        if kind in ("And", "Or"):
            return (all if kind == "And" else any)(_passes(each, facts) for each in operand)
        if kind == "Not":
            return not _passes(operand, facts)
        absent = "ABSENT" in operand.get("MatchOptions", [])
        return _fact(facts, kind, operand["Key"]) in ([""] if absent else operand.get("Values", []))
    return True


def _usd(invocation: Invocation) -> float:
    price_in, price_out = next(p for part, p in _PRICES.items() if part in invocation.model)
    usage = invocation.usage
    read = (
        usage["inputTokens"]
        + usage.get("cacheReadInputTokens", 0) * _CACHE_READ_SHARE
        + usage.get("cacheWriteInputTokens", 0) * _CACHE_WRITE_SHARE
    )
    return (read * price_in + usage["outputTokens"] * price_out) / 1e6


def _amounts(metrics: list[str], usd: float) -> Json:
    return {name: {"Amount": f"{usd:.10f}" if usd else "0", "Unit": "USD"} for name in metrics}
