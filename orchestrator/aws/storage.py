"""The evaluation's own folder in the S3 bucket."""

from dataclasses import dataclass
from typing import Self

from orchestrator.aws.connection import Aws
from orchestrator.config.config import Config
from orchestrator.records.errors import InputError
from orchestrator.records.text import slug


@dataclass(frozen=True, kw_only=True)
class Storage:
    """`prefix` ends in a slash. Every call names the bucket's expected owner, so a mistyped name leaks nothing."""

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
    def address(self) -> dict[str, str]:
        """The parameters that every S3 call on this bucket takes."""
        return {"Bucket": self.bucket, "ExpectedBucketOwner": self.aws.identity.account}

    def uri(self, key: str) -> str:
        return f"s3://{self.bucket}/{key}"

    def put(self, key: str, content: bytes, **conditions: str) -> str:
        """Store an object and return its ETag."""
        encryption = {"ServerSideEncryption": "aws:kms", "SSEKMSKeyId": self.kms_key} if self.kms_key else {}
        request = {**self.address, "Key": key, "Body": content, **encryption, **conditions}
        return str(self.aws.call("s3", "PutObject", region=None, **request)["ETag"])

    def get(self, key: str) -> bytes:
        client, address = self.aws.client("s3"), self.address
        return bytes(self.aws.retried("GetObject", lambda: client.get_object(**address, Key=key)["Body"].read()))

    def keys(self, prefix: str) -> list[str]:
        found = self.aws.listed("s3", "ListObjectsV2", "Contents", region=None, **self.address, Prefix=prefix)
        return [item["Key"] for item in found]
