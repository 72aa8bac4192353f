"""`aws` and `schedule`."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from msgspec import Meta

from orchestrator.config.keys.value_types import (
    Bucket,
    Prefix,
    Region,
    RoleArn,
    Tag,
    Text,
    TopicArn,
    about,
)

_NAME = "[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?"
_PACKAGE = rf"^{_NAME}(\[{_NAME}(, ?{_NAME})*\])?$"


@dataclass(frozen=True, slots=True, kw_only=True)
class AwsSettings:
    region: Annotated[Region, about("Where jobs and calls are made.")]
    bucket: Annotated[Bucket | None, about("Holds datasets and job outputs. Needed for jobs.")] = None
    prefix: Annotated[Prefix, about("The folder in the bucket.")] = "bedrock-eval"
    role_arn: Annotated[RoleArn | None, about("The role that Bedrock assumes. Needed for jobs.")] = None
    wide_jobs_role: Annotated[
        bool | None, about("`setup` lets the jobs' role invoke any model. For when the narrow role is refused.")
    ] = None
    kms_key_arn: Annotated[Text | None, about("Encrypts uploads and Bedrock's working copy.")] = None
    allowed_regions: Annotated[
        Annotated[tuple[Region, ...], Meta(min_length=1)] | None,
        about("Nothing is sent unless every model is verified to run only in these Regions."),
    ] = None
    tags: Annotated[dict[Tag, Tag], about("Further tags for profiles and jobs.")] = field(default_factory=dict)
    state: Annotated[
        Literal["local", "s3"], about("With `s3`, runs, samples and signatures are also kept in the bucket.")
    ] = "local"
    lease_seconds: Annotated[
        float, Meta(ge=1, le=3600), about("With `state: s3`, how long a dead runner keeps the next one out.")
    ] = 120


@dataclass(frozen=True, slots=True, kw_only=True)
class ScheduleSettings:
    when: Annotated[
        Annotated[str, Meta(pattern=r"^(cron|rate)\(.+\)$", examples=["rate(7 days)"])],
        about("An EventBridge Scheduler expression."),
    ] = "rate(7 days)"
    timezone: Annotated[Text, about("For a cron expression.")] = "UTC"
    role_arn: Annotated[RoleArn | None, about("The role of the pipeline and its step.")] = None
    trigger_role_arn: Annotated[RoleArn | None, about("The role that starts the pipeline.")] = None
    instance_type: Annotated[Text, about("Of the processing step.")] = "ml.t3.medium"
    image: Annotated[Text | None, about("Replaces the stock image. It needs `python3`, pip and boto3.")] = None
    packages: Annotated[
        tuple[Annotated[str, Meta(pattern=_PACKAGE, examples=["openai", "httpx[http2]"])], ...],
        about("What your functions and scorers import. The step gets the versions that you have."),
    ] = ()
    topic_arn: Annotated[TopicArn | None, about("An SNS topic, told when the verdict changes or a run fails.")] = None
