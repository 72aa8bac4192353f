"""The SageMaker pipeline of an evaluation's name and the schedule that starts it, as AWS has them."""

import uuid
from dataclasses import dataclass
from datetime import datetime

lazy from types_boto3_sagemaker.type_defs import TagTypeDef
lazy from types_boto3_scheduler.type_defs import CreateScheduleInputTypeDef

from orchestrator.aws.connection import Aws, pages
from orchestrator.aws.failures import if_present
from orchestrator.aws.ownership import all_tags, is_own, resource_name
from orchestrator.config.config import Config
from orchestrator.config.keys.aws_keys import ScheduleSettings


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    arn: str
    description: str
    ours: bool


@dataclass(frozen=True, kw_only=True)
class Trigger:
    """An EventBridge schedule. It cannot be tagged, so ours is known by the pipeline that it starts."""

    arn: str
    when: str
    timezone: str | None
    enabled: bool
    start: datetime
    ours: bool


@dataclass(frozen=True, kw_only=True)
class Execution:
    at: datetime
    status: str
    failure: str | None


class Pipelines:
    def __init__(self, aws: Aws, config: Config) -> None:
        self._aws, self._config = aws, config
        self.name = resource_name(config)

    def pipeline(self) -> Pipeline | None:
        sagemaker = self._aws.sagemaker
        if not (found := if_present(lambda: sagemaker.describe_pipeline(PipelineName=self.name))):
            return None
        tags = [
            tag for page in pages(sagemaker.list_tags, ResourceArn=found["PipelineArn"]) for tag in page.get("Tags", ())
        ]
        return Pipeline(
            arn=found["PipelineArn"],
            description=found.get("PipelineDescription", ""),
            ours=is_own(self._config, {tag["Key"]: tag["Value"] for tag in tags}),
        )

    def trigger(self) -> Trigger | None:
        aws = self._aws
        if not (found := if_present(lambda: aws.scheduler.get_schedule(Name=self.name))):
            return None
        return Trigger(
            arn=found["Arn"],
            when=found["ScheduleExpression"],
            timezone=found.get("ScheduleExpressionTimezone"),
            enabled=found["State"] == "ENABLED",
            start=found.get("StartDate") or found["LastModificationDate"],
            ours=found["Target"]["Arn"].endswith(f":{aws.region}:{aws.identity.account}:pipeline/{self.name}"),
        )

    def executions(self, latest: int) -> tuple[Execution, ...]:
        reply = self._aws.sagemaker.list_pipeline_executions(
            PipelineName=self.name, MaxResults=latest, SortBy="CreationTime", SortOrder="Descending"
        )
        return tuple(
            Execution(
                at=found["StartTime"],
                status=found["PipelineExecutionStatus"],
                failure=found.get("PipelineExecutionFailureReason") or None,
            )
            for found in reply.get("PipelineExecutionSummaries", ())
        )

    def put_pipeline(self, settings: ScheduleSettings, definition: str, *, about: str, over: Pipeline | None) -> str:
        """Create the pipeline, or update the one that was found. Returns its ARN."""
        sagemaker, role = self._aws.sagemaker, settings.role_arn or ""
        tags: list[TagTypeDef] = [{"Key": key, "Value": value} for key, value in all_tags(self._config).items()]
        if over:
            sagemaker.update_pipeline(
                PipelineName=self.name, PipelineDescription=about, PipelineDefinition=definition, RoleArn=role
            )
            sagemaker.add_tags(ResourceArn=over.arn, Tags=tags)
            return over.arn
        created = sagemaker.create_pipeline(
            PipelineName=self.name,
            PipelineDescription=about,
            PipelineDefinition=definition,
            RoleArn=role,
            Tags=tags,
            ClientRequestToken=str(uuid.uuid4()),
        )
        return created["PipelineArn"]

    def put_trigger(
        self, settings: ScheduleSettings, pipeline_arn: str, *, about: str, start: datetime | None, over: Trigger | None
    ) -> None:
        """Create the schedule, or update the one that was found. A paused one stays paused."""
        request: CreateScheduleInputTypeDef = {
            "Name": self.name,
            "ClientToken": str(uuid.uuid4()),
            "Description": about,
            "ScheduleExpression": settings.when,
            "ScheduleExpressionTimezone": settings.timezone,
            "State": "DISABLED" if over and not over.enabled else "ENABLED",
            "FlexibleTimeWindow": {"Mode": "OFF"},
            "Target": {
                "Arn": pipeline_arn,
                "RoleArn": settings.trigger_role_arn or "",
                "SageMakerPipelineParameters": {"PipelineParameterList": []},
            },
        }
        if start:
            request["StartDate"] = start
        if over:
            self._aws.scheduler.update_schedule(**request)
        else:
            self._aws.scheduler.create_schedule(**request)

    def delete_pipeline(self) -> None:
        self._aws.sagemaker.delete_pipeline(PipelineName=self.name, ClientRequestToken=str(uuid.uuid4()))

    def delete_trigger(self) -> None:
        self._aws.scheduler.delete_schedule(Name=self.name)
