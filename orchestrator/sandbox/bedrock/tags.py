"""Tags on application profiles and evaluation jobs."""

from orchestrator.sandbox.cloud import Cloud
from orchestrator.sandbox.http.wire import Call, Json, not_found


def of(cloud: Cloud, arn: str) -> dict[str, str]:
    """A resource's tags."""
    return cloud.store.get("tags", arn) or {}


def add(cloud: Cloud, arn: str, tags: list[Json]) -> None:
    """Add tags given as Bedrock's `key` and `value` pairs."""
    with cloud.store.exclusive():
        cloud.store.put("tags", arn, of(cloud, arn) | {tag["key"]: tag["value"] for tag in tags})


def list_tags_for_resource(cloud: Cloud, call: Call) -> Json:
    tags = of(cloud, _resource(cloud, call))
    return {"tags": [{"key": key, "value": value} for key, value in tags.items()]}


def tag_resource(cloud: Cloud, call: Call) -> Json:
    add(cloud, _resource(cloud, call), call.params["tags"])
    return {}


def untag_resource(cloud: Cloud, call: Call) -> Json:
    with cloud.store.exclusive():
        arn = _resource(cloud, call)
        kept = {k: v for k, v in of(cloud, arn).items() if k not in call.params["tagKeys"]}
        cloud.store.put("tags", arn, kept)
    return {}


def _resource(cloud: Cloud, call: Call) -> str:
    arn: str = call.params["resourceARN"]
    if cloud.store.get("tags", arn) is None and arn not in cloud.script.profiles:
        raise not_found(f"The resource {arn} was not found.")
    return arn
