"""A boto3 session under the one retry policy. botocore's own retries are off, so that none is hidden."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import tenacity
from botocore import xform_name
lazy import boto3
lazy from botocore.config import Config

from orchestrator.aws.failures import AwsError, translated
from orchestrator.aws.validation import validate_request

SANDBOX_ACCOUNT = "000000000000"


def backoff(first: float) -> tenacity.wait.wait_base:
    """A pause that starts near `first` seconds and doubles, up to thirty times that."""
    return tenacity.wait_exponential(multiplier=first, max=30 * first) + tenacity.wait_random(0, first)


@dataclass(frozen=True, kw_only=True)
class Identity:
    account: str
    arn: str

    @property
    def partition(self) -> str:
        return self.arn.split(":")[1]

    @property
    def sandbox(self) -> bool:
        return self.account == SANDBOX_ACCOUNT


class Aws:
    """Operations go by AWS's own names, such as `call("s3", "PutObject", ...)`. Nothing is sent until one is."""

    def __init__(
        self, session: boto3.Session | None, region: str, *, attempts: int = 6, timeout: float | None = None
    ) -> None:
        self.region = region
        self._session = session
        self._attempts = attempts
        self._timeouts: dict[str, Any] = {"connect_timeout": timeout or 10, "read_timeout": timeout or 60}
        self._clients: dict[tuple[object, ...], Any] = {}
        self._lock = threading.Lock()

    @cached_property
    def session(self) -> boto3.Session:
        with translated("Reading the AWS settings"):
            return self._session or boto3.Session()

    @cached_property
    def identity(self) -> Identity:
        reply = self.call("sts", "GetCallerIdentity")
        return Identity(account=reply["Account"], arn=reply["Arn"])

    def client(self, service: str, *, region: str | None = None, **options: Any) -> Any:
        """One shared client for each service, Region and set of botocore options."""
        key = (service, region, *options.items())
        with self._lock, translated(f"Connecting to {service}"):
            if key not in self._clients:
                config = Config(retries={"total_max_attempts": 1}, **(self._timeouts | options))
                create: Callable[..., Any] = self.session.client
                self._clients[key] = create(service, region_name=region or self.region, config=config)
            return self._clients[key]

    def call(self, service: str, operation: str, /, *, region: str | None = None, **request: Any) -> dict[str, Any]:
        client = self.client(service, region=region)
        if service.startswith("bedrock"):
            validate_request(client, operation, request)
        method: Callable[..., dict[str, Any]] = getattr(client, xform_name(operation))
        return self.retried(operation, lambda: method(**request))

    def listed(
        self, service: str, operation: str, key: str, /, *, region: str | None = None, **request: Any
    ) -> list[Any]:
        """The items under `key` from every page."""
        paginator = self.client(service, region=region).get_paginator(xform_name(operation))
        return self.retried(
            operation, lambda: [item for page in paginator.paginate(**request) for item in page.get(key, ())]
        )

    def retried[T](self, operation: str, action: Callable[[], T]) -> T:
        """Do `action`, again after a passing fault. It must be safe to repeat."""
        policy = tenacity.Retrying(
            retry=tenacity.retry_if_exception(lambda error: isinstance(error, AwsError) and error.transient),
            stop=tenacity.stop_after_attempt(self._attempts),
            wait=backoff(0.2),
            reraise=True,
        )
        return policy(translated(operation)(action))
