"""SageMaker's flow definitions, which tie a human job to a work team."""

import time

from orchestrator.sandbox.cloud import Cloud
from orchestrator.sandbox.http.wire import Call, Json, ServiceError

BEDROCK_REQUESTS = "AWS/Bedrock/Evaluation"


def add_flow(cloud: Cloud, region: str, name: str, output: str, workers: int, changes: Json) -> str:
    """Keep a flow definition as DescribeFlowDefinition gives it, with `changes` laid over that; its ARN."""
    arn = _arn(cloud, region, f"flow-definition/{name}")
    flow = {
        "FlowDefinitionArn": arn,
        "FlowDefinitionName": name,
        "FlowDefinitionStatus": "Active",
        "CreationTime": time.time(),
        "HumanLoopRequestSource": {"AwsManagedHumanLoopRequestSource": BEDROCK_REQUESTS},
        "HumanLoopConfig": {
            "WorkteamArn": _arn(cloud, region, "workteam/private-crowd/sandbox"),
            "HumanTaskUiArn": f"arn:aws:sagemaker:{region}:394669845002:human-task-ui/Evaluation",
            "TaskTitle": "SANDBOX",
            "TaskDescription": "Simulated workers rate each answer against its reference.",
            "TaskCount": workers,
        },
        "OutputConfig": {"S3OutputPath": output},
        "RoleArn": f"arn:aws:iam::{cloud.script.account}:role/sandbox-work-team",
    }
    cloud.store.put("flow", arn, flow | changes)
    return arn


def describe_flow_definition(cloud: Cloud, call: Call) -> Json:
    name = call.params["FlowDefinitionName"]
    if (flow := cloud.store.get("flow", _arn(cloud, call.region, f"flow-definition/{name}"))) is None:
        raise ServiceError("ResourceNotFound", f"The flow definition {name} does not exist.", 400)
    return flow


def _arn(cloud: Cloud, region: str, resource: str) -> str:
    return f"arn:aws:sagemaker:{region}:{cloud.script.account}:{resource}"
