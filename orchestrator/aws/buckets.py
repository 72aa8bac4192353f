"""Whether a bucket exists, whose it is and where, and the removal of what is in it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, Unpack

from botocore.exceptions import ClientError
lazy from types_boto3_s3 import S3Client
lazy from types_boto3_s3.type_defs import DeleteTypeDef, HeadBucketRequestTypeDef

from orchestrator.aws.connection import Aws
from orchestrator.aws.failures import AwsError
from orchestrator.aws.storage import Storage

Folder = Literal["jobs/", "schedule/", "state/", "lease/"]

_WRITTEN_BY_US: dict[Folder, str] = {
    "jobs/": r"\d{8}-\d{6}-[0-9a-f]{4}(-sandbox)?/(input|output)/.*",
    "schedule/": r"code/[0-9a-f]{16}/.*|published/evaluation\.zip|executions/.*|last-outcome\.json",
    "state/": r"(signatures|samples|runs|stops)/.*",
    "lease/": r"holder\.json|clock",
}
_DELETES_AT_ONCE = 1000


@dataclass(frozen=True, kw_only=True)
class Bucket:
    """An S3 bucket's owner and Region.

    `owner` is "nobody" for a free name, and "unknown" where the caller may not find out.
    """

    owner: Literal["caller", "another", "nobody", "unknown"]
    region: str | None = None

    def usable_from(self, region: str) -> bool:
        """Files in another Region's bucket may be in use by jobs or a pipeline there, which cannot be seen."""
        return self.owner not in ("nobody", "another") and self.region in (None, region)


def find_bucket(aws: Aws, name: str) -> Bucket:
    """One call when all is well. S3 refuses a stranger's bucket and a forbidden one alike, so more tell them apart."""
    status, region = _head(aws, Bucket=name, ExpectedBucketOwner=aws.identity.account)
    if status != 403:
        return Bucket(owner="nobody" if status == 404 else "caller", region=region)
    if _head(aws, Bucket=name)[0] == 200:
        return Bucket(owner="another", region=region)
    with suppress(AwsError):
        own = [bucket["Name"] for bucket in aws.s3.list_buckets().get("Buckets", ())]
        if name not in own:
            return Bucket(owner="another", region=region)
    return Bucket(owner="unknown", region=region)


def own_keys(storage: Storage, folder: Folder) -> list[str]:
    """What the product wrote in one of its folders. The bucket may be the user's, with other files in the same one."""
    prefix = storage.prefix + folder
    return [key for key in storage.keys(prefix) if re.fullmatch(_WRITTEN_BY_US[folder], key.removeprefix(prefix))]


def delete_objects(storage: Storage, keys: Sequence[str]) -> None:
    for start in range(0, len(keys), _DELETES_AT_ONCE):
        batch: DeleteTypeDef = {
            "Objects": [{"Key": key} for key in keys[start : start + _DELETES_AT_ONCE]],
            "Quiet": True,
        }
        reply = storage.aws.s3.delete_objects(**storage.address, Delete=batch)
        for error in reply.get("Errors", ()):
            raise AwsError("DeleteObjects", error["Code"], f"{error['Key']}: {error.get('Message', '')}")


def _head(aws: Aws, **request: Unpack[HeadBucketRequestTypeDef]) -> tuple[int, str | None]:
    """The status, and the Region, which S3 names even when it refuses."""

    client: S3Client = aws.client("s3")

    def head() -> Any:
        try:
            return client.head_bucket(**request)["ResponseMetadata"]
        except ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] not in (403, 404):
                raise
            return error.response["ResponseMetadata"]

    reply = aws.retried("HeadBucket", head)
    return reply["HTTPStatusCode"], reply["HTTPHeaders"].get("x-amz-bucket-region")
