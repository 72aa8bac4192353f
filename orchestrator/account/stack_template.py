"""The CloudFormation template, for one evaluation in one account and Region."""

from orchestrator.account import policies
from orchestrator.account.policies import SAGEMAKER, SCHEDULER, Json, policy, trust_policy
from orchestrator.account.scope import Scope
from orchestrator.aws.ownership import all_tags
from orchestrator.aws.roles import BEDROCK
from orchestrator.common.text import slug

# Deleting the stack must never be a way to lose data, or the means to read it.
_KEPT = {"DeletionPolicy": "Retain", "UpdateReplacePolicy": "Retain"}


def template(scope: Scope) -> Json:
    """An output named Bucket or Key shows that the stack made one."""
    jobs = scope.arn("bedrock", "evaluation-job/*")
    resources = {
        **_role(scope, "jobs", trust_policy(scope, BEDROCK, jobs), policies.jobs_policy(scope)),
        **_role(scope, "step", trust_policy(scope, SAGEMAKER), policies.step_policy(scope)),
        **_role(scope, "trigger", trust_policy(scope, SCHEDULER), policies.trigger_policy(scope)),
    }
    outputs: Json = {name: {"Value": _arn_of(name)} for name in ("JobsRole", "StepRole", "TriggerRole")}
    if scope.makes_key:
        resources["Key"], outputs["Key"] = _key(scope), {"Value": _arn_of("Key")}
    if scope.makes_bucket:
        resources |= _bucket(scope)
        outputs["Bucket"] = {"Value": {"Ref": "Bucket"}}
    return {
        "AWSTemplateFormatVersion": "2010-09-09",
        "Description": f"What bedrock-eval needs for the evaluation {slug(scope.config.settings.name)}",
        "Resources": resources,
        "Outputs": outputs,
    }


def _role(scope: Scope, purpose: str, trust: Json, permissions: Json) -> Json:
    name = f"{purpose.title()}Role"
    role = {"RoleName": scope.role_name(purpose), "AssumeRolePolicyDocument": trust, "Tags": _tags(scope)}
    inline = {"PolicyName": purpose, "PolicyDocument": permissions, "Roles": [{"Ref": name}]}
    return {
        name: {"Type": "AWS::IAM::Role", "Properties": role},
        f"{name}Policy": {"Type": "AWS::IAM::Policy", "Properties": inline},
    }


def _bucket(scope: Scope) -> Json:
    key = _arn_of("Key") if scope.makes_key else scope.config.aws.kms_key_arn
    cipher = {"SSEAlgorithm": "aws:kms", "KMSMasterKeyID": key} if key else {"SSEAlgorithm": "AES256"}
    blocks = ("BlockPublicAcls", "BlockPublicPolicy", "IgnorePublicAcls", "RestrictPublicBuckets")
    bucket = {
        "BucketName": scope.bucket,
        "PublicAccessBlockConfiguration": dict.fromkeys(blocks, True),
        "OwnershipControls": {"Rules": [{"ObjectOwnership": "BucketOwnerEnforced"}]},
        "BucketEncryption": {"ServerSideEncryptionConfiguration": [{"ServerSideEncryptionByDefault": cipher}]},
        "Tags": _tags(scope),
    }
    tls_only = {
        "Sid": "TlsOnly",
        "Effect": "Deny",
        "Principal": "*",
        "Action": "s3:*",
        "Resource": [scope.s3(scope.bucket), scope.s3(f"{scope.bucket}/*")],
        "Condition": {"Bool": {"aws:SecureTransport": "false"}},
    }
    guard = {"Bucket": {"Ref": "Bucket"}, "PolicyDocument": policy([tls_only])}
    return {
        "Bucket": {"Type": "AWS::S3::Bucket", **_KEPT, "Properties": bucket},
        "BucketPolicy": {"Type": "AWS::S3::BucketPolicy", **_KEPT, "Properties": guard},
    }


def _key(scope: Scope) -> Json:
    root = f"arn:{scope.identity.partition}:iam::{scope.identity.account}:root"
    through_iam = {"Sid": "Account", "Effect": "Allow", "Principal": {"AWS": root}, "Action": "kms:*", "Resource": "*"}
    working_copy = {
        "Sid": "EvaluationJobs",
        "Effect": "Allow",
        "Principal": {"Service": BEDROCK},
        "Action": ["kms:Decrypt", "kms:DescribeKey", "kms:GenerateDataKey"],
        "Resource": "*",
        "Condition": {"ArnLike": {"aws:SourceArn": scope.arn("bedrock", "evaluation-job/*")}},
    }
    key = {"EnableKeyRotation": True, "KeyPolicy": policy([through_iam, working_copy]), "Tags": _tags(scope)}
    return {"Type": "AWS::KMS::Key", **_KEPT, "Properties": key}


def _arn_of(resource: str) -> Json:
    return {"Fn::GetAtt": [resource, "Arn"]}


def _tags(scope: Scope) -> list[Json]:
    return [{"Key": key, "Value": value} for key, value in all_tags(scope.config).items()]
