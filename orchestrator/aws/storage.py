"""The evaluation's own folder in the S3 bucket."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self, TypedDict, Unpack

import tenacity
lazy from types_boto3_s3 import S3Client

from orchestrator.aws.connection import Aws, backoff, pages
from orchestrator.aws.failures import AwsError
from orchestrator.common.errors import InputError
from orchestrator.common.text import slug
from orchestrator.config.config import Config


class _Address(TypedDict):
    Bucket: str
    ExpectedBucketOwner: str


class _Options(TypedDict, total=False):
    IfMatch: str
    IfNoneMatch: str
    ServerSideEncryption: Literal["aws:kms"]
    SSEKMSKeyId: str


@dataclass(frozen=True, kw_only=True)
class Stored:
    """An object as it was read. `modified` is in whole seconds, by S3's own clock."""

    content: bytes
    etag: str
    modified: datetime


@dataclass(frozen=True, kw_only=True)
class Storage:
    """An evaluation's folder in S3.

    `prefix` ends in a slash. Every call names the bucket's expected owner, so a mistyped name leaks nothing.
    """

    aws: Aws
    bucket: str
    prefix: str
    kms_key: str | None = None

    @classmethod
    def of(cls, aws: Aws, config: Config) -> Self:
        settings = config.aws
        if not settings.bucket:
            raise InputError(f"{config.document.point_at('aws')} needs `bucket`. `bedrock-eval setup` makes one.")
        prefix = f"{settings.prefix}/{slug(config.settings.name)}/"
        return cls(aws=aws, bucket=settings.bucket, prefix=prefix, kms_key=settings.kms_key_arn)

    @property
    def address(self) -> _Address:
        """The parameters that every S3 call on this bucket takes."""
        return {"Bucket": self.bucket, "ExpectedBucketOwner": self.aws.identity.account}

    def uri(self, key: str) -> str:
        return f"s3://{self.bucket}/{key}"

    def put(self, key: str, content: bytes, **options: Unpack[_Options]) -> str:
        """Store an object and return its ETag."""
        if self.kms_key:
            options |= {"ServerSideEncryption": "aws:kms", "SSEKMSKeyId": self.kms_key}
        return self.aws.s3.put_object(**self.address, Key=key, Body=content, **options)["ETag"]

    def replace(self, key: str, content: bytes, *, etag: str | None) -> str | None:
        """Store an object if it still has `etag` or, with None, is still absent. Returns the new ETag, or None."""
        again_after_a_collision = tenacity.Retrying(
            retry=tenacity.retry_if_exception(lambda error: getattr(error, "code", "") == "ConditionalRequestConflict"),
            stop=tenacity.stop_after_attempt(5),
            wait=backoff(0.05),
            reraise=True,
        )
        condition: _Options = {"IfMatch": etag} if etag else {"IfNoneMatch": "*"}
        try:
            return again_after_a_collision(self.put, key, content, **condition)
        except AwsError as error:
            if error.code == "NoSuchKey":
                return None
            if error.code != "PreconditionFailed":
                raise
        # When a reply is lost, the retry is refused because of our own first attempt.
        found = self.read(key)
        return found.etag if found.content == content else None

    def get(self, key: str) -> bytes:
        return self.read(key).content

    def read(self, key: str) -> Stored:
        client: S3Client = self.aws.client("s3")
        address = self.address

        def attempt() -> Stored:
            reply = client.get_object(**address, Key=key)
            return Stored(content=reply["Body"].read(), etag=reply["ETag"], modified=reply["LastModified"])

        return self.aws.retried("GetObject", attempt)

    def keys(self, prefix: str) -> list[str]:
        return list(self.etags(prefix))

    def etags(self, prefix: str) -> dict[str, str]:
        listing = pages(self.aws.s3.list_objects_v2, **self.address, Prefix=prefix)
        return {item["Key"]: item["ETag"] for page in listing for item in page.get("Contents", ())}
