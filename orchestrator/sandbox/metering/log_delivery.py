"""Model invocation logging: its configuration, and delivery to S3 and CloudWatch Logs."""

import gzip
import json
import re
import uuid
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Any

from orchestrator.sandbox.cloud import Cloud
from orchestrator.sandbox.http.wire import Call, Json, ServiceError, invalid

_MARKER = "amazon-bedrock-logs-permission-check"
_STREAM = "aws/bedrock/modelinvocations"
_COMPARISON = re.compile(r'\s*\(?\s*\$\.([\w.-]+)\s*(!?=)\s*(?:"([^"]*)"|([\w.*-]+))\s*\)?\s*')


def put_configuration(cloud: Cloud, call: Call) -> Json:
    """PutModelInvocationLoggingConfiguration. A log group need not exist beforehand."""
    config = call.params["loggingConfig"]
    if "s3Config" not in config and "cloudWatchConfig" not in config:
        raise invalid("At least one logging destination must be specified.")
    if destination := config.get("s3Config"):
        name = destination["bucketName"]
        bucket = cloud.moto.bucket(name)
        if bucket is None or bucket.region != call.region:
            raise invalid(f"Failed to validate permissions for bucket: {name}.")
        cloud.moto.write(name, f"{_folder(cloud, destination, call.region)}/{_MARKER}", b"")
    if "cloudWatchConfig" in config:
        group = config["cloudWatchConfig"]["logGroupName"]
        cloud.store.put("log group", f"{call.region} {group}", {})
    cloud.store.put("logging", call.region, config)
    return {}


def get_configuration(cloud: Cloud, call: Call) -> Json:
    """GetModelInvocationLoggingConfiguration, which is empty while logging is off."""
    config = cloud.store.get("logging", call.region)
    return {"loggingConfig": config} if config else {}


def delete_configuration(cloud: Cloud, call: Call) -> Json:
    cloud.store.delete("logging", call.region)
    return {}


def deliver(cloud: Cloud) -> None:
    """Write the waiting records to S3, in one gzipped file for each hour."""
    with cloud.store.exclusive():
        batches = defaultdict(list)
        for key, entry in cloud.store.all("undelivered log").items():
            hour = datetime.fromtimestamp(entry["at"], UTC).strftime("%Y/%m/%d/%H")
            folder = f"{_folder(cloud, entry, entry['region'])}/{hour}"
            batches[entry["bucketName"], folder].append(json.dumps(entry["record"]) + "\n")
            cloud.store.delete("undelivered log", key)
        for (bucket, folder), lines in batches.items():
            name = f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}Z_{uuid.uuid4().hex[:16]}.json.gz"
            cloud.moto.write(bucket, f"{folder}/{name}", gzip.compress("".join(lines).encode()))


def filter_log_events(cloud: Cloud, call: Call) -> Json:
    """FilterLogEvents on a group that invocation logging has been pointed at."""
    params = call.params
    named = params.get("logGroupName") or params.get("logGroupIdentifier", "")
    group = f"{call.region} {named.rpartition(':log-group:')[2]}"
    if cloud.store.get("log group", group) is None:
        raise ServiceError("ResourceNotFoundException", "The specified log group does not exist.", 400)
    matches = _filter(params.get("filterPattern", "").strip())
    in_stream = _STREAM in params.get("logStreamNames", [_STREAM]) and _STREAM.startswith(
        params.get("logStreamNamePrefix", "")
    )
    events: list[Json] = [
        {
            "logStreamName": _STREAM,
            "timestamp": moment,
            "ingestionTime": moment,
            "eventId": key,
            "message": json.dumps(entry["record"]),
        }
        for key, entry in cloud.store.all(f"log {group}").items()
        if params.get("startTime", 0) <= (moment := int(entry["at"] * 1000))
        and moment <= params.get("endTime", moment)
        and in_stream
        and matches(entry["record"])
    ]
    events.sort(key=lambda event: event["timestamp"])
    page, more = cloud.page(call, events, token="nextToken", limit="limit", most=10_000)
    return {"events": page, "searchedLogStreams": [], **more}


def _folder(cloud: Cloud, destination: Json, region: str) -> str:
    prefix = destination.get("keyPrefix", "").strip("/")
    folder = f"AWSLogs/{cloud.script.account}/BedrockModelInvocationLogs/{region}"
    return f"{prefix}/{folder}" if prefix else folder


def _filter(pattern: str) -> Callable[[Json], bool]:
    """Plain terms, or `{ $.a.b = "x" }` comparisons joined by either `&&` or `||`."""
    if not pattern.startswith("{"):
        terms = [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', pattern)]
        return lambda record: all(term in json.dumps(record) for term in terms)
    joiner, combine = ("||", any) if "||" in pattern else ("&&", all)
    parts = pattern[1:-1].split(joiner)
    tests = [test for part in parts if (test := _COMPARISON.fullmatch(part))]
    if len(tests) < len(parts) or not pattern.endswith("}"):
        raise ServiceError("InvalidParameterException", f"The sandbox cannot read the filter {pattern}")
    return lambda record: combine(_holds(test, record) for test in tests)


def _holds(test: re.Match[str], record: Json) -> bool:
    path, operator, quoted, bare = test.groups("")
    value: Any = record
    for step in path.split("."):
        if not isinstance(value, dict) or step not in value:
            return False
        value = value[step]
    return fnmatchcase(str(value), quoted or bare) == (operator == "=")
