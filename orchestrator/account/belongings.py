"""What one evaluation has created in an account. A name only narrows the search; a tag or its own prefix proves."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from orchestrator.account.scope import is_own, resource_name
from orchestrator.aws.connection import Aws
from orchestrator.aws.errors import AwsError
from orchestrator.aws.profiles import Profile, application_profiles, tags_of
from orchestrator.config.config import Config
from orchestrator.records.text import slug

_ABSENT = ("ResourceNotFound", "NoSuchBucket", "NoSuchTagSet")
_SAID_ABSENT = ("does not exist", "Could not find pipeline")


@dataclass(frozen=True, kw_only=True)
class OwnJob:
    arn: str
    name: str
    running: bool


def own_jobs(aws: Aws, config: Config) -> Iterator[OwnJob]:
    start = slug(config.settings.name, 16)
    for job in aws.listed("bedrock", "ListEvaluationJobs", "jobSummaries", nameContains=start):
        if job["status"] != "Deleting" and _tagged(aws, config, job["jobArn"]):
            yield OwnJob(arn=job["jobArn"], name=job["jobName"], running=job["status"] in ("InProgress", "Stopping"))


def own_profiles(aws: Aws, config: Config) -> Iterator[Profile]:
    start = f"{slug(config.settings.name, 24)}-"
    for profile in application_profiles(aws):
        if profile.name.startswith(start) and _tagged(aws, config, profile.arn):
            yield profile


def own_pipeline(aws: Aws, config: Config) -> bool | None:
    """Whether the pipeline of the evaluation's name is ours; None if there is none."""
    found = _if_present(lambda: aws.call("sagemaker", "DescribePipeline", PipelineName=resource_name(config)))
    if not found:
        return None
    tags = aws.listed("sagemaker", "ListTags", "Tags", ResourceArn=found["PipelineArn"])
    return is_own(config, {tag["Key"]: tag["Value"] for tag in tags})


def has_schedule(aws: Aws, config: Config) -> bool:
    """A schedule cannot be tagged, so ours is known by its name and by the pipeline that it starts."""
    name = resource_name(config)
    found = _if_present(lambda: aws.call("scheduler", "GetSchedule", Name=name))
    return bool(found.get("Target", {}).get("Arn", "").endswith(f":{aws.identity.account}:pipeline/{name}"))


def made_bucket(aws: Aws, config: Config, bucket: str) -> bool:
    """Whether `setup` made it. The tag outlives the stack, as the bucket may."""
    owner = aws.identity.account
    found = _if_present(lambda: aws.call("s3", "GetBucketTagging", Bucket=bucket, ExpectedBucketOwner=owner))
    tags = {tag["Key"]: tag["Value"] for tag in found.get("TagSet", ())}
    return is_own(config, tags)


def _tagged(aws: Aws, config: Config, arn: str) -> bool:
    return is_own(config, _if_present(lambda: tags_of(aws, arn)))


def _if_present(ask: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    try:
        return ask()
    except AwsError as error:
        if error.code.startswith(_ABSENT) or any(words in error.message for words in _SAID_ABSENT):
            return {}
        raise
