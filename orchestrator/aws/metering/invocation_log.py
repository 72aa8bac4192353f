"""Model invocation logs. The account's logging is only ever read: one setting serves all its callers."""

import gzip
import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import msgspec

from orchestrator.aws.connection import Aws, pages
from orchestrator.aws.storage import Storage

_DELIVERY = timedelta(hours=1)
"""How long after a call its record is looked for."""


@dataclass(frozen=True, kw_only=True)
class Logging:
    """Where records go. `folder` is the start of their keys in `bucket`."""

    group: str | None
    bucket: str | None
    folder: str

    def __str__(self) -> str:
        places = [self.group and f"the log group {self.group}", self.bucket and f"s3://{self.bucket}/{self.folder}"]
        return " and ".join(filter(None, places))


class _Input(msgspec.Struct, rename="camel", frozen=True):
    input_token_count: int | None = None


class _Output(msgspec.Struct, rename="camel", frozen=True):
    output_token_count: int | None = None


class _Record(msgspec.Struct, rename="camel"):
    request_id: str
    request_metadata: dict[str, str] | None = None
    inference_region: str | None = None
    error_code: str | None = None
    input: _Input | None = None
    output: _Output | None = None


@dataclass(frozen=True, kw_only=True)
class LoggedCall:
    """One record of the invocation log.

    `candidate` and `category` are in their logged form. Prompts and answers are not read.
    """

    request_id: str
    candidate: str
    category: str
    served_in: str | None
    error: str | None
    input_tokens: int | None
    output_tokens: int | None


@dataclass(kw_only=True)
class RunLog:
    """One run's calls by request id, so a record that was delivered twice counts once."""

    calls: dict[str, LoggedCall] = field(default_factory=dict)
    unreadable: int = 0


def logging_of(aws: Aws) -> Logging | None:
    """None while logging is off."""
    config = aws.bedrock.get_model_invocation_logging_configuration().get("loggingConfig", {})
    s3, group = config.get("s3Config", {}), config.get("cloudWatchConfig", {}).get("logGroupName")
    if not (s3 or group):
        return None
    folder = f"{s3.get('keyPrefix', '').strip('/')}/AWSLogs/{aws.identity.account}/BedrockModelInvocationLogs/"
    return Logging(group=group, bucket=s3.get("bucketName"), folder=f"{folder.lstrip('/')}{aws.region}/")


def read_log(aws: Aws, logging: Logging, run: str, times: Sequence[datetime]) -> RunLog:
    """The records of the calls that a run made at `times`. A log group is preferred, since AWS can search it."""
    log = RunLog()
    for line in _events(aws, logging.group, run, times) if logging.group else _lines(aws, logging, times, log):
        try:
            record = msgspec.json.decode(line, type=_Record)
        except msgspec.DecodeError, UnicodeError:
            log.unreadable += 1
            continue
        if (metadata := record.request_metadata or {}).get("run") == run:
            log.calls[record.request_id] = LoggedCall(
                request_id=record.request_id,
                candidate=metadata.get("candidate", ""),
                category=metadata.get("category", ""),
                served_in=record.inference_region,
                error=record.error_code,
                input_tokens=(record.input or _Input()).input_token_count,
                output_tokens=(record.output or _Output()).output_token_count,
            )
    return log


def _events(aws: Aws, group: str, run: str, times: Sequence[datetime]) -> Iterable[str]:
    listing = pages(
        aws.logs.filter_log_events,
        logGroupName=group,
        filterPattern=f"{{ $.requestMetadata.run = {json.dumps(run)} }}",
        startTime=int((min(times) - _DELIVERY).timestamp() * 1000),
        endTime=int((max(times) + _DELIVERY).timestamp() * 1000),
    )
    return (event["message"] for page in listing for event in page.get("events", ()))


def _lines(aws: Aws, logging: Logging, times: Sequence[datetime], log: RunLog) -> Iterator[bytes]:
    storage = Storage(aws=aws, bucket=logging.bucket or "", prefix=logging.folder)
    hours = {f"{(time + late).astimezone(UTC):%Y/%m/%d/%H}/" for time in times for late in (timedelta(), _DELIVERY)}
    for hour in sorted(hours):
        for key in storage.keys(folder := storage.prefix + hour):
            # Bodies too large for their record are in data/, below the hour's own files.
            if key.endswith(".json.gz") and "/" not in key.removeprefix(folder):
                content = storage.get(key)
                try:
                    yield from filter(None, gzip.decompress(content).splitlines())
                except gzip.BadGzipFile, EOFError, zlib.error:
                    log.unreadable += 1
