"""The SageMaker pipeline of an evaluation's name and the schedule that starts it, as AWS has them."""

import uuid
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from orchestrator.aws.connection import Aws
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
        if not (found := if_present(lambda: self._aws.call("sagemaker", "DescribePipeline", PipelineName=self.name))):
            return None
        tags = self._aws.listed("sagemaker", "ListTags", "Tags", ResourceArn=found["PipelineArn"])
        return Pipeline(
            arn=found["PipelineArn"],
            description=found.get("PipelineDescription", ""),
            ours=is_own(self._config, {tag["Key"]: tag["Value"] for tag in tags}),
        )

    def trigger(self) -> Trigger | None:
        aws = self._aws
        if not (found := if_present(lambda: aws.call("scheduler", "GetSchedule", Name=self.name))):
            return None
        return Trigger(
            arn=found["Arn"],
            when=found["ScheduleExpression"],
            timezone=found.get("ScheduleExpressionTimezone"),
            enabled=found["State"] == "ENABLED",
            ours=found["Target"]["Arn"].endswith(f":{aws.region}:{aws.identity.account}:pipeline/{self.name}"),
        )

    def executions(self, latest: int) -> tuple[Execution, ...]:
        order = {"SortBy": "CreationTime", "SortOrder": "Descending"}
        reply = self._aws.call(
            "sagemaker", "ListPipelineExecutions", PipelineName=self.name, MaxResults=latest, **order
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
        request: dict[str, Any] = {
            "PipelineName": self.name,
            "PipelineDescription": about,
            "PipelineDefinition": definition,
            "RoleArn": settings.role_arn,
        }
        tags = [{"Key": key, "Value": value} for key, value in all_tags(self._config).items()]
        if over:
            self._aws.call("sagemaker", "UpdatePipeline", **request)
            self._aws.call("sagemaker", "AddTags", ResourceArn=over.arn, Tags=tags)
            return over.arn
        request |= {"Tags": tags, "ClientRequestToken": str(uuid.uuid4())}
        return str(self._aws.call("sagemaker", "CreatePipeline", **request)["PipelineArn"])

    def put_trigger(self, settings: ScheduleSettings, pipeline_arn: str, *, about: str, over: Trigger | None) -> None:
        """Create the schedule, or update the one that was found. A paused one stays paused."""
        self._aws.call(
            "scheduler",
            "UpdateSchedule" if over else "CreateSchedule",
            Name=self.name,
            ClientToken=str(uuid.uuid4()),
            Description=about,
            ScheduleExpression=settings.when,
            ScheduleExpressionTimezone=settings.timezone,
            State="DISABLED" if over and not over.enabled else "ENABLED",
            FlexibleTimeWindow={"Mode": "OFF"},
            Target={
                "Arn": pipeline_arn,
                "RoleArn": settings.trigger_role_arn,
                "SageMakerPipelineParameters": {"PipelineParameterList": []},
            },
        )

    def delete_pipeline(self) -> None:
        self._aws.call("sagemaker", "DeletePipeline", PipelineName=self.name)

    def delete_trigger(self) -> None:
        self._aws.call("scheduler", "DeleteSchedule", Name=self.name)
