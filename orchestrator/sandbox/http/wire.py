"""Requests, responses and errors as they cross the wire."""

import json
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from html import escape
from typing import Any

Json = dict[str, Any]

_QUERY_SERVICES = {"cloudformation", "iam", "sns", "sts"}
_STATUS_BY_FRAGMENT = {
    "AccessDenied": 403,
    "ExpiredToken": 403,
    "UnrecognizedClient": 403,
    "InvalidClientTokenId": 403,
    "NotFound": 404,
    "NoSuch": 404,
    "ModelTimeout": 408,
    "Conflict": 409,
    "PreconditionFailed": 412,
    "ModelError": 424,
    "Throttling": 429,
    "TooManyRequests": 429,
    "ModelNotReady": 429,
    "Internal": 500,
    "ServiceUnavailable": 503,
    "SlowDown": 503,
}


@dataclass(frozen=True)
class HttpRequest:
    """A request as it arrived. Header names are lower-case and `target` is still encoded."""

    method: str
    target: str
    headers: Mapping[str, str]
    body: bytes = b""


@dataclass(frozen=True)
class Call:
    """A request whose service and operation are known."""

    service: str
    operation: str
    region: str
    params: Json
    request_id: str = field(default_factory=lambda: str(uuid.uuid4()))


@dataclass(frozen=True)
class HttpResponse:
    """What to send after `delay` seconds: a body, or chunks that each follow a pause.

    With `drop`, the connection closes in place of the response, or of the end of its chunks.
    """

    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""
    chunks: Sequence[tuple[float, bytes]] | None = None
    delay: float = 0.0
    drop: bool = False
    fault: str = ""


class ServiceError(Exception):
    """An error for the client, under the code that AWS would use."""

    def __init__(self, code: str, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.status = status or next(
            (usual for fragment, usual in _STATUS_BY_FRAGMENT.items() if fragment in code), 400
        )

    def response(self, service: str) -> HttpResponse:
        """The error in the protocol that the service speaks."""
        if service != "s3" and service not in _QUERY_SERVICES:
            body = json.dumps({"__type": self.code, "message": str(self)})
            headers = {"content-type": "application/json", "x-amzn-errortype": self.code}
            return HttpResponse(self.status, headers, body.encode(), fault=self.code)
        body = f"<Error><Code>{escape(self.code)}</Code><Message>{escape(str(self))}</Message></Error>"
        if service != "s3":
            body = f"<ErrorResponse>{body}</ErrorResponse>"
        return HttpResponse(self.status, {"content-type": "text/xml"}, body.encode(), fault=self.code)


def invalid(message: str) -> ServiceError:
    """A ValidationException."""
    return ServiceError("ValidationException", message)


def not_found(message: str) -> ServiceError:
    """A ResourceNotFoundException."""
    return ServiceError("ResourceNotFoundException", message)


def not_served(what: str) -> ServiceError:
    """A refusal that no SDK retries."""
    return ServiceError("UnsupportedOperation", f"The sandbox does not serve {what}.")


def json_response(body: Json, *, status: int = 200, delay: float = 0.0) -> HttpResponse:
    """A successful response of a JSON service."""
    headers = {"content-type": "application/json"}
    return HttpResponse(status, headers, json.dumps(body).encode(), delay=delay)


def iso(moment: float) -> str:
    """Seconds since the epoch as AWS writes a time."""
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
