"""What the tests of a first day share: clients of the sandbox, and the resources that a request is checked against."""

import json

import boto3

from orchestrator.sandbox import Fault, allows
from tests.project import BOTH, REGION

ACCOUNT = "000000000000"
OWN_PROFILE = f"arn:aws:bedrock:{REGION}:{ACCOUNT}:application-inference-profile/k3x9q2"
AUSTRALIA = ["ap-southeast-2", "ap-southeast-4"]
JOBS = {"programmatic": {}, "judge": "judge.yaml", "poll_seconds": 0.01}
EVERYTHING = {"candidates": BOTH, "jobs": JOBS}
PAGING = {"page_size": 1, "empty_first_page": True}
SENDING = ("PutObject", "CreateInferenceProfile", "CreateEvaluationJob", "Converse", "ConverseStream", "CountTokens")


def client(service, region=REGION):
    return boto3.client(service, region_name=region)


def denied(operation, **more):
    return Fault(operation=operation, message=f"User is not authorized to perform: {operation}", **more)


def model_arn(region, model):
    return f"arn:aws:bedrock:{region}::foundation-model/{model}"


def make_role(name, *statements, path="/"):
    trust = json.dumps({"Version": "2012-10-17", "Statement": list(statements)})
    return client("iam").create_role(RoleName=name, Path=path, AssumeRolePolicyDocument=trust)["Role"]["Arn"]


def trusting(service="bedrock.amazonaws.com", **more):
    return {"Effect": "Allow", "Principal": {"Service": service}, "Action": "sts:AssumeRole", **more}


def make_bucket(name, region=REGION):
    client("s3", region).create_bucket(Bucket=name, CreateBucketConfiguration={"LocationConstraint": region})


def refused_by(policy, requests):
    """Each action and resource of `requests` that the policy does not allow, by the sandbox's own reading of IAM."""
    needs = {need for request in requests for need in _needs(request)}
    return sorted(need for need in needs if not allows([policy], *need))


def _needs(request):
    params, action = request.params, request.action
    if action == "sts:GetCallerIdentity":  # IAM lets anybody call it.
        return
    if request.bucket:
        keys = "/".join(filter(None, (request.bucket, request.key)))
        if request.operation != "DeleteObjects":  # Its keys are in a body that the sandbox does not keep.
            yield action, f"arn:aws:s3:::{keys}"
        return
    named = [
        *(params.get(key) for key in ("modelId", "jobIdentifier", "resourceARN", "ResourceArn", "TopicArn")),
        *(params.get(key) for key in ("modelIdentifier", "inferenceProfileIdentifier")),
        *params.get("jobIdentifiers", ()),
        params.get("modelSource", {}).get("copyFrom"),
    ]
    place = f"{request.region}:{ACCOUNT}"
    if name := params.get("RoleName"):
        named.append(f"arn:aws:iam::{ACCOUNT}:role/{name}")
    if name := params.get("PipelineName"):
        named.append(f"arn:aws:sagemaker:{place}:pipeline/{name}")
    if name := params.get("FlowDefinitionName"):
        named.append(f"arn:aws:sagemaker:{place}:flow-definition/{name}")
    if name := params.get("logGroupName"):
        named.append(f"arn:aws:logs:{place}:log-group:{name}:*")
    if name := params.get("StackName"):
        named.append(f"arn:aws:cloudformation:{place}:stack/{name}/id")
    if request.service == "scheduler":
        named.append(f"arn:aws:scheduler:{place}:schedule/default/{params['Name']}")
    if action.startswith(("bedrock:InvokeModel", "bedrock:CreateInferenceProfile", "bedrock:CountTokens")):
        named.append(model_arn(request.region, request.model))
    if action.startswith("bedrock:InvokeModel"):
        named.append(f"arn:aws:bedrock:{place}:project/default")
    if params.get("tags") or params.get("jobTags"):
        kind = "evaluation-job" if "jobTags" in params else "application-inference-profile"
        yield "bedrock:TagResource", f"arn:aws:bedrock:{place}:{kind}/new"
    for role in filter(None, (params.get("roleArn"), params.get("RoleArn"), params.get("Target", {}).get("RoleArn"))):
        yield "iam:PassRole", role
    for resource in [name for name in named if name and name.startswith("arn:")] or ["*"]:
        yield action, resource
