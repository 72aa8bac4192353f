"""What one evaluation has created in an account. A name only narrows the search; a tag proves."""

from collections.abc import Iterator
from dataclasses import dataclass

from orchestrator.aws.bedrock.profiles import Profile, application_profiles, tags_of
from orchestrator.aws.connection import Aws, pages
from orchestrator.aws.failures import if_present
from orchestrator.aws.ownership import is_own
from orchestrator.common.text import slug
from orchestrator.config.config import Config


@dataclass(frozen=True, kw_only=True)
class OwnJob:
    arn: str
    name: str
    running: bool


def own_jobs(aws: Aws, config: Config) -> Iterator[OwnJob]:
    start = slug(config.settings.name, 16)
    listing = pages(aws.bedrock.list_evaluation_jobs, nameContains=start)
    for job in [job for page in listing for job in page.get("jobSummaries", ())]:
        if job["status"] != "Deleting" and _tagged(aws, config, job["jobArn"]):
            yield OwnJob(arn=job["jobArn"], name=job["jobName"], running=job["status"] in ("InProgress", "Stopping"))


def own_profiles(aws: Aws, config: Config) -> Iterator[Profile]:
    start = f"{slug(config.settings.name, 24)}-"
    for profile in application_profiles(aws):
        if profile.name.startswith(start) and _tagged(aws, config, profile.arn):
            yield profile


def made_bucket(aws: Aws, config: Config, bucket: str) -> bool:
    """Whether `setup` made it. The tag outlives the stack, as the bucket may."""
    owner = aws.identity.account
    tags = if_present(lambda: aws.s3.get_bucket_tagging(Bucket=bucket, ExpectedBucketOwner=owner).get("TagSet"))
    return is_own(config, {tag["Key"]: tag["Value"] for tag in tags or ()})


def _tagged(aws: Aws, config: Config, arn: str) -> bool:
    return is_own(config, if_present(lambda: tags_of(aws, arn)) or {})
