"""The record of every request that the sandbox answered."""

import threading
from dataclasses import dataclass, field, replace

from orchestrator.sandbox.http.wire import Json

DETAILED_REQUESTS = 10_000

_PREFIXES = {"bedrock-agent": "bedrock", "bedrock-runtime": "bedrock", "service-quotas": "servicequotas"}
_ACTIONS = {
    "bedrock:Converse": "bedrock:InvokeModel",
    "bedrock:ConverseStream": "bedrock:InvokeModelWithResponseStream",
    "s3:CompleteMultipartUpload": "s3:PutObject",
    "s3:CopyObject": "s3:PutObject",
    "s3:CreateMultipartUpload": "s3:PutObject",
    "s3:DeleteObjects": "s3:DeleteObject",
    "s3:GetBucketEncryption": "s3:GetEncryptionConfiguration",
    "s3:GetPublicAccessBlock": "s3:GetBucketPublicAccessBlock",
    "s3:HeadBucket": "s3:ListBucket",
    "s3:HeadObject": "s3:GetObject",
    "s3:ListBuckets": "s3:ListAllMyBuckets",
    "s3:ListObjectVersions": "s3:ListBucketVersions",
    "s3:ListObjects": "s3:ListBucket",
    "s3:ListObjectsV2": "s3:ListBucket",
    "s3:UploadPart": "s3:PutObject",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """One request. `service` is boto3's name for it, and `model` a base model id.

    `status` is 0 when no response was sent. `fault` is the error code or the scripted fault's kind.
    """

    service: str
    operation: str
    region: str
    status: int
    at: float
    fault: str = ""
    model: str = ""
    bucket: str = ""
    key: str = ""
    prompt: str = field(default="", repr=False)
    params: Json = field(default_factory=dict, repr=False)

    @property
    def action(self) -> str:
        """The IAM action that the caller needed, such as `bedrock:InvokeModel`."""
        action = f"{_PREFIXES.get(self.service, self.service)}:{self.operation}"
        return _ACTIONS.get(action, action)


class RequestLog:
    """Keeps every request, and the prompts and parameters of the latest only."""

    def __init__(self) -> None:
        self.requests: list[Request] = []
        self._lock = threading.Lock()

    def add(self, request: Request) -> None:
        """Record a request before its response is sent."""
        with self._lock:
            self.requests.append(request)
            if (old := len(self.requests) - DETAILED_REQUESTS - 1) >= 0:
                self.requests[old] = replace(self.requests[old], prompt="", params={})
