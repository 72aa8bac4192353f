"""CloudFormation stacks: found, deployed and deleted, each to its end."""

import uuid
from dataclasses import dataclass

import tenacity
lazy from types_boto3_cloudformation.type_defs import StackTypeDef, TagTypeDef

from orchestrator.aws.connection import Aws, pages
from orchestrator.aws.failures import AwsError, if_present
from orchestrator.common.errors import EvaluationError

_POLL_SECONDS = 3
_DEADLINE_MINUTES = 15


@dataclass(frozen=True, kw_only=True)
class Stack:
    id: str
    name: str
    status: str
    tags: dict[str, str]
    outputs: dict[str, str]


def find_stack(aws: Aws, name: str) -> Stack | None:
    """By its name, or by its id, which finds a deleted stack too."""
    found = if_present(lambda: aws.cloudformation.describe_stacks(StackName=name).get("Stacks"))
    return _stack(found[0]) if found else None


def deploy_stack(aws: Aws, name: str, template: str, tags: dict[str, str]) -> Stack:
    """Create or update it. A creation that fails leaves nothing behind, so it can simply be tried again."""
    token = str(uuid.uuid4())
    pairs: list[TagTypeDef] = [{"Key": key, "Value": value} for key, value in tags.items()]
    if (existing := find_stack(aws, name)) is None:
        created = aws.cloudformation.create_stack(
            StackName=name,
            TemplateBody=template,
            Capabilities=["CAPABILITY_NAMED_IAM"],
            Tags=pairs,
            RetainExceptOnCreate=True,
            ClientRequestToken=token,
            OnFailure="DELETE",
        )
        return _settled(aws, created["StackId"], "CREATE_COMPLETE", token)
    try:
        aws.cloudformation.update_stack(
            StackName=name,
            TemplateBody=template,
            Capabilities=["CAPABILITY_NAMED_IAM"],
            Tags=pairs,
            RetainExceptOnCreate=True,
            ClientRequestToken=token,
        )
    except AwsError as error:
        if "No updates are to be performed" in error.message:
            return existing
        raise
    return _settled(aws, existing.id, "UPDATE_COMPLETE", token)


def delete_stack(aws: Aws, stack: Stack) -> None:
    token = str(uuid.uuid4())
    aws.cloudformation.delete_stack(StackName=stack.id, ClientRequestToken=token)
    _settled(aws, stack.id, "DELETE_COMPLETE", token)


def _settled(aws: Aws, identifier: str, wanted: str, token: str) -> Stack:
    polling = tenacity.Retrying(
        retry=tenacity.retry_if_result(lambda stack: stack and stack.status.endswith("_IN_PROGRESS")),
        wait=tenacity.wait_fixed(_POLL_SECONDS),
        stop=tenacity.stop_after_delay(_DEADLINE_MINUTES * 60),
        retry_error_callback=lambda _: None,
    )
    if (stack := polling(find_stack, aws, identifier)) is None:
        raise EvaluationError(
            f"The stack {identifier} had not settled after {_DEADLINE_MINUTES} minutes. See it in the "
            "CloudFormation console, then repeat the command."
        )
    if stack.status != wanted:
        listing = pages(aws.cloudformation.describe_stack_events, StackName=identifier)
        events = [event for page in listing for event in page.get("StackEvents", ())]
        reasons = [
            f"{event['LogicalResourceId']}: {event.get('ResourceStatusReason', event['ResourceStatus'])}"
            for event in reversed(events)
            if event["ResourceStatus"].endswith("_FAILED") and event.get("ClientRequestToken", token) == token
        ]
        advice = "Mend that and repeat the command, or give an administrator the output of `setup --template`."
        raise EvaluationError("\n".join([f"The stack {stack.name} ended as {stack.status}.", *reasons, advice]))
    return stack


def _stack(reply: StackTypeDef) -> Stack:
    return Stack(
        id=reply["StackId"],
        name=reply["StackName"],
        status=reply["StackStatus"],
        tags={tag["Key"]: tag["Value"] for tag in reply.get("Tags", ())},
        outputs={output["OutputKey"]: output["OutputValue"] for output in reply.get("Outputs", ())},
    )
