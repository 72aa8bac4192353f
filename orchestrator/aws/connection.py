"""A boto3 session under the one retry policy. botocore's own retries are off, so that none is hidden.

The `types_boto3_*` stubs are for mypy alone. So that they never load, name them in annotations only, and in no record.
"""

import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import tenacity
lazy import boto3
lazy from botocore.config import Config
lazy from types_boto3_bedrock import BedrockClient
lazy from types_boto3_bedrock_agent import AgentsforBedrockClient
lazy from types_boto3_bedrock_runtime import BedrockRuntimeClient
lazy from types_boto3_ce import CostExplorerClient
lazy from types_boto3_cloudformation import CloudFormationClient
lazy from types_boto3_cloudwatch import CloudWatchClient
lazy from types_boto3_iam import IAMClient
lazy from types_boto3_logs import CloudWatchLogsClient
lazy from types_boto3_s3 import S3Client
lazy from types_boto3_sagemaker import SageMakerClient
lazy from types_boto3_scheduler import EventBridgeSchedulerClient
lazy from types_boto3_service_quotas import ServiceQuotasClient
lazy from types_boto3_sns import SNSClient
lazy from types_boto3_sts import STSClient

from orchestrator.aws.failures import AwsError, translated
from orchestrator.aws.validation import validate_request

SANDBOX_ACCOUNT = "000000000000"

# Where a reply holds the token for its next page, and where the request takes it.
_PAGE_TOKENS = {
    "nextToken": "nextToken",
    "NextToken": "NextToken",
    "NextPageToken": "NextPageToken",
    "NextContinuationToken": "ContinuationToken",
}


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


def pages[**P, Page: Mapping[str, Any]](
    operation: Callable[P, Page], /, *args: P.args, **request: P.kwargs
) -> Iterator[Page]:
    """Every page of a listing. Each is a call of its own, so a throttled one is asked for again by its own token."""
    while True:
        yield (page := operation(*args, **request))
        following = {taken: page[given] for given, taken in _PAGE_TOKENS.items() if page.get(given)}
        if not following:
            return
        if following.items() <= request.items():
            raise AwsError("A listing", "PaginationError", "AWS gave the same page token twice")
        request.update(following)


class _RetriedClient:
    """Has a boto3 client's operations, each under the retry policy. Bedrock's are validated first."""

    def __init__(self, aws: Aws, service: str, region: str | None = None) -> None:
        self._aws, self._service, self._client = aws, service, aws.client(service, region=region)

    def __getattr__(self, method: str) -> Callable[..., Any]:
        send, operation = getattr(self._client, method), self._client.meta.method_to_api_mapping[method]

        def call(**request: Any) -> Any:
            if self._service.startswith("bedrock"):
                validate_request(self._client, operation, request)
            return self._aws.retried(operation, lambda: send(**request))

        return call


@dataclass(frozen=True)
class _Service[Client]:
    """An attribute of `Aws` that is a `_RetriedClient`, and that mypy takes for boto3's own `Client`."""

    name: str

    def __get__(self, aws: Aws, owner: type[Aws]) -> Client:
        return cast("Client", _RetriedClient(aws, self.name))


class Aws:
    """The clients of one account and Region.

    Operations are boto3's own, as in `aws.s3.put_object(...)`. Nothing is sent until one is called.
    """

    bedrock: _Service[BedrockClient] = _Service("bedrock")
    bedrock_agent: _Service[AgentsforBedrockClient] = _Service("bedrock-agent")
    bedrock_runtime: _Service[BedrockRuntimeClient] = _Service("bedrock-runtime")
    cost_explorer: _Service[CostExplorerClient] = _Service("ce")
    cloudformation: _Service[CloudFormationClient] = _Service("cloudformation")
    cloudwatch: _Service[CloudWatchClient] = _Service("cloudwatch")
    iam: _Service[IAMClient] = _Service("iam")
    logs: _Service[CloudWatchLogsClient] = _Service("logs")
    s3: _Service[S3Client] = _Service("s3")
    sagemaker: _Service[SageMakerClient] = _Service("sagemaker")
    scheduler: _Service[EventBridgeSchedulerClient] = _Service("scheduler")
    service_quotas: _Service[ServiceQuotasClient] = _Service("service-quotas")
    sts: _Service[STSClient] = _Service("sts")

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
        reply = self.sts.get_caller_identity()
        return Identity(account=reply["Account"], arn=reply["Arn"])

    def sns(self, region: str) -> SNSClient:
        """A topic may be in any Region."""
        return cast("SNSClient", _RetriedClient(self, "sns", region))

    def client(self, service: str, *, region: str | None = None, **options: Any) -> Any:
        """A bare client, with no retries, shared for each service, Region and set of options. Annotate its type."""
        key = (service, region, *options.items())
        with self._lock, translated(f"Connecting to {service}"):
            if key not in self._clients:
                config = Config(retries={"total_max_attempts": 1}, **(self._timeouts | options))
                create: Callable[..., Any] = self.session.client
                self._clients[key] = create(service, region_name=region or self.region, config=config)
            return self._clients[key]

    def retried[T](self, operation: str, action: Callable[[], T]) -> T:
        """Do `action`, again after a passing fault. It must be safe to repeat."""
        policy = tenacity.Retrying(
            retry=tenacity.retry_if_exception(lambda error: isinstance(error, AwsError) and error.transient),
            stop=tenacity.stop_after_attempt(self._attempts),
            wait=backoff(0.2),
            reraise=True,
        )
        return policy(translated(operation)(action))
