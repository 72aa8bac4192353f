"""moto, called in-process and made durable.

Each request that changes something is journalled. Before answering, a process replays what it has
not yet seen, under the store's lock: that restores state after a restart, shares it between
processes, and makes S3's conditional writes atomic.
"""

import functools
import importlib
import json
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, unquote, urlsplit

lazy from werkzeug.exceptions import HTTPException

from orchestrator.sandbox.http.sessions import sealed_session
from orchestrator.sandbox.http.wire import HttpRequest, HttpResponse, Json, ServiceError, not_served
from orchestrator.sandbox.services import stack_types
from orchestrator.sandbox.store import Store

SERVICES = {
    "cloudformation",
    "cloudwatch",
    "iam",
    "logs",
    "s3",
    "sagemaker",
    "scheduler",
    "sns",
    "sts",
}
_NOT_JOURNALLED = ("Describe", "Get", "Head", "List", "Publish", "Validate")
_ORIGIN = "http://127.0.0.1"
_NO_CLOUDFORMATION = (
    "A stack in the sandbox needs an extra. Install bedrock-eval-orchestrator again with it: from a checkout, "
    "`pip install '.[cloudformation]'`."
)


@dataclass(frozen=True)
class StoredBucket:
    """Where a bucket is, and whose."""

    region: str
    owner: str


@dataclass(frozen=True)
class StoredRole:
    """A role's trust policy and its permission policies, inline and attached."""

    trust: Json
    policies: list[Json]


class Moto:
    """moto's backends as the store's journal leaves them. They are global: make one at a time."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._replayed = 0
        if backends := sys.modules.get("moto.core.base_backend"):
            backends.BackendDict.reset()

    def serve(self, service: str, operation: str, account: str, request: HttpRequest) -> HttpResponse:
        """Answer a request made in `account`."""
        entry = {
            "service": service,
            "operation": operation,
            "method": request.method,
            "target": request.target,
            "headers": {**request.headers, "host": "127.0.0.1", "x-moto-account-id": account},
            "seed": uuid.uuid4().hex,
        }
        try:
            _handler(service)  # a slow import, best made before taking the lock
        except ServiceError:
            if operation != "DescribeStacks":
                raise
            with self._current():  # Without CloudFormation, a journal replays only if it made no stack.
                raise ServiceError("ValidationError", "That stack does not exist") from None
        with self._current():
            timed = {**entry, "at": time.time()}
            response = _dispatch(timed, request.body)
            if response.status < 300 and not operation.startswith(_NOT_JOURNALLED):
                self._replayed += 1
                self._store.sql(
                    "INSERT INTO moto_requests VALUES (?, ?, ?)",
                    self._replayed,
                    json.dumps(timed),
                    request.body,
                )
            return response

    def bucket(self, name: str) -> StoredBucket | None:
        """A bucket, if it exists in any account."""
        with self._current():
            found = _bucket(name)
            return StoredBucket(found.region_name, found.account_id) if found else None

    def read(self, bucket: str, key: str) -> bytes | None:
        """An object's content, if it exists."""
        with self._current():
            found = _bucket(bucket)
            content: bytes | None = getattr(found.keys.get(key), "value", None) if found else None
            return content

    def write(self, bucket: str, key: str, content: bytes) -> bool:
        """Put an object, as a service would. False when the bucket has gone."""
        if not (found := self.bucket(bucket)):
            return False
        request = internal_request("PUT", f"/{bucket}/{quote(key)}", found.region, content)
        return self.serve("s3", "PutObject", found.owner, request).status == 200

    def role(self, account: str, name: str) -> StoredRole | None:
        """A role, if it exists."""
        with self._current():
            roles = _module("iam.models").iam_backends[account]["aws"].roles
            found = next((each for each in roles.values() if each.name == name), None)
            if found is None:
                return None
            attached = [policy.document for policy in found.managed_policies.values()]
            policies = [_document(policy) for policy in [*found.policies.values(), *attached]]
            return StoredRole(_document(found.assume_role_policy_document), policies)

    @contextmanager
    def _current(self) -> Iterator[None]:
        with self._store.exclusive():
            for number, entry, body in self._store.sql(
                "SELECT * FROM moto_requests WHERE number > ? ORDER BY number", self._replayed
            ):
                _dispatch(json.loads(entry), body)
                self._replayed = number
            yield


def internal_request(method: str, target: str, region: str, body: bytes = b"") -> HttpRequest:
    """A request with just enough of a signature for moto to read its Region."""
    scope = f"AWS4-HMAC-SHA256 Credential=sandbox/20000101/{region}/any/aws4_request,"
    return HttpRequest(method, target, {"authorization": scope, "content-length": str(len(body))}, body)


def s3_operation(request: HttpRequest) -> str:
    """The name of an S3 request's operation, which method, query and headers decide together."""
    native = _native(request.method, request.target, {**request.headers, "host": "127.0.0.1"}, b"")
    try:
        return str(_module("core.routing").get_service_router("s3").match(native)[0].name)
    except HTTPException:
        return request.method


def s3_location(target: str) -> tuple[str, str]:
    """The bucket and key in a path-style request."""
    bucket, _, key = urlsplit(target).path.removeprefix("/").partition("/")
    return bucket, unquote(key)


@functools.cache
def _module(name: str) -> Any:
    # moto opens default sessions to list Regions and services. Those would read the user's
    # configuration, and fail on a profile that does not exist.
    for user in ("moto.core.base_backend", "moto.core.utils"):
        vars(importlib.import_module(user))["Session"] = lambda: sealed_session(_ORIGIN)
    return importlib.import_module(f"moto.{name}")


@functools.cache
def _handler(service: str) -> Any:
    """A service's entry point. Going round moto's Flask server saves its start-up and routing."""
    if service == "cloudformation":
        try:
            types = _module("cloudformation.parsing").get_model_map()
        except ModuleNotFoundError:
            raise ServiceError("UnsupportedOperation", _NO_CLOUDFORMATION) from None
        stack_types.extend(types, _module("kms.models").Key)
    return next(iter(_module(f"{service}.urls").url_paths.values()))


def _native(method: str, target: str, headers: dict[str, str], body: bytes) -> Any:
    return _module("core.request").Request.from_primitives(method, _ORIGIN + target, headers, body)


def _dispatch(entry: Json, body: bytes) -> HttpResponse:
    service, operation = entry["service"], entry["operation"]
    bucket, key = s3_location(entry["target"]) if service == "s3" else ("", "")
    handler = _module("s3.responses").S3Response.key_dispatch if key else _handler(service)
    request = _native(entry["method"], entry["target"], entry["headers"], body)
    _module("moto_api._internal").mock_random.seed(entry["seed"])  # a replay gives the same ids
    try:
        status, headers, content = handler(request, request.raw_url, request.headers)
    except NotImplementedError as error:
        raise not_served(f"{service} {operation}") from error
    content = content.encode() if isinstance(content, str) else content or b""
    if status == 200 and operation in ("PutObject", "CopyObject", "CompleteMultipartUpload"):
        written = datetime.fromtimestamp(entry["at"], UTC).replace(tzinfo=None)
        _bucket(bucket).keys[key].last_modified = written  # and the same times
    if status == 200 and operation == "CreateMultipartUpload":  # moto does not seed an upload's id
        uploads = _bucket(bucket).multiparts
        drawn, upload = uploads.popitem()
        upload.id = entry["seed"]
        uploads[upload.id] = upload
        content = content.replace(drawn.encode(), upload.id.encode())
    headers = {name.lower(): str(value) for name, value in headers.items()}
    return HttpResponse(int(status), headers, content)


def _bucket(name: str) -> Any:
    backends = _module("s3.models").s3_backends
    if name not in backends.bucket_accounts:
        return None
    partition, account = backends.bucket_accounts[name]
    return backends[account][partition].buckets.get(name)


def _document(policy: str | Json) -> Json:
    # IAM hands moto text, and CloudFormation the parsed template.
    return json.loads(policy) if isinstance(policy, str) else policy
