"""The SageMaker flow definition through which a human job reaches its work team."""

from dataclasses import dataclass

from orchestrator.aws.connection import Aws

BEDROCK_REQUESTS = "AWS/Bedrock/Evaluation"


@dataclass(frozen=True, kw_only=True)
class Flow:
    """A SageMaker flow definition for human jobs.

    `output` is the bucket and folder in which SageMaker keeps each row with its ratings.
    """

    status: str
    request_source: str | None
    work_team: str
    workers_per_row: int
    output: str


def get_flow(aws: Aws, name: str) -> Flow:
    reply = aws.sagemaker.describe_flow_definition(FlowDefinitionName=name)
    source, loop = reply.get("HumanLoopRequestSource"), reply.get("HumanLoopConfig")
    return Flow(
        status=reply["FlowDefinitionStatus"],
        request_source=source["AwsManagedHumanLoopRequestSource"] if source else None,
        work_team=loop["WorkteamArn"] if loop else "",
        workers_per_row=loop["TaskCount"] if loop else 0,
        output=reply["OutputConfig"]["S3OutputPath"].removeprefix("s3://").rstrip("/"),
    )
