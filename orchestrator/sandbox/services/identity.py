"""Who the caller is, and a ready-made bucket and role for them."""

import json
from dataclasses import replace
from urllib.parse import urlencode

from orchestrator.common.errors import InputError
from orchestrator.sandbox.cloud import Cloud
from orchestrator.sandbox.http.wire import HttpResponse, Json
from orchestrator.sandbox.services.moto_host import internal_request

_ROLE = "sandbox-evaluation"
_FORM = {"content-type": "application/x-www-form-urlencoded"}


def get_caller_identity(cloud: Cloud) -> HttpResponse:
    """STS's GetCallerIdentity."""
    body = (
        "<GetCallerIdentityResponse><GetCallerIdentityResult>"
        f"<Arn>{cloud.caller}</Arn><UserId>SANDBOX</UserId><Account>{cloud.script.account}</Account>"
        "</GetCallerIdentityResult></GetCallerIdentityResponse>"
    )
    return HttpResponse(headers={"content-type": "text/xml"}, body=body.encode())


def provision(cloud: Cloud, region: str, bucket: str) -> str:
    """Create the bucket, and a role with which jobs may use it, unless they exist."""
    account = cloud.script.account
    with cloud.store.exclusive():
        if cloud.moto.bucket(bucket) is None:
            _create_bucket(cloud, region, bucket)
        role = cloud.moto.role(account, _ROLE)
        if role is None:
            trust = _policy(
                Principal={"Service": "bedrock.amazonaws.com"},
                Action="sts:AssumeRole",
                Condition={
                    "StringEquals": {"aws:SourceAccount": account},
                    "ArnLike": {"aws:SourceArn": cloud.arn("*", "evaluation-job/*")},
                },
            )
            _iam(cloud, "CreateRole", AssumeRolePolicyDocument=json.dumps(trust))
        grants = {
            "models": _policy(
                Action=[
                    "bedrock:GetInferenceProfile",
                    "bedrock:InvokeModel",
                    "bedrock:InvokeModelWithResponseStream",
                ],
                Resource="*",
            ),
            "people": _policy(Action=["sagemaker:*HumanLoop", "sagemaker:DescribeFlowDefinition"], Resource="*"),
            f"bucket-{bucket}": _policy(
                Action=["s3:GetBucketLocation", "s3:GetObject", "s3:ListBucket", "s3:PutObject"],
                Resource=[f"arn:aws:s3:::{bucket}", f"arn:aws:s3:::{bucket}/*"],
            ),
        }
        for name, policy in grants.items():
            if role is None or policy not in role.policies:
                _iam(cloud, "PutRolePolicy", PolicyName=name, PolicyDocument=json.dumps(policy))
    return f"arn:aws:iam::{account}:role/{_ROLE}"


def _create_bucket(cloud: Cloud, region: str, bucket: str) -> None:
    location = f"<LocationConstraint>{region}</LocationConstraint>"
    body = f"<CreateBucketConfiguration>{location}</CreateBucketConfiguration>"
    request = internal_request("PUT", f"/{bucket}", region, b"" if region == "us-east-1" else body.encode())
    cloud.moto.serve("s3", "CreateBucket", cloud.script.account, request)
    if cloud.moto.bucket(bucket) is None:
        raise InputError(
            f'The sandbox cannot create a bucket "{bucket}" in {region}. Check the Region, and give '
            "a name of 3 to 63 lower-case letters, digits, dots and hyphens."
        )


def _policy(**statement: object) -> Json:
    return {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement}]}


def _iam(cloud: Cloud, operation: str, **params: str) -> None:
    form = urlencode({"Action": operation, "Version": "2010-05-08", "RoleName": _ROLE, **params})
    request = internal_request("POST", "/", "us-east-1", form.encode())
    request = replace(request, headers={**request.headers, **_FORM})
    cloud.moto.serve("iam", operation, cloud.script.account, request)
