"""What keeps an account from a model that exists, and a Region from evaluation jobs."""

import base64
import re
from collections.abc import Sequence

from orchestrator.sandbox.bedrock import catalogue
from orchestrator.sandbox.bedrock.offerings import JOB_REGIONS
from orchestrator.sandbox.cloud import Cloud, region_of
from orchestrator.sandbox.http.wire import Call, Json, ServiceError, invalid, not_found
from orchestrator.sandbox.script import Script, among

_REVIEWED = re.compile(r"claude-(fable|mythos)")


def check_access(script: Script, model: str, arns: Sequence[str]) -> None:
    """Refuse a call to `model`, served at any of `arns`, in the words that users of the service report."""
    for arn in arns:
        if region_of(arn) in script.denied_regions:
            raise ServiceError(
                "AccessDeniedException",
                f"User: arn:aws:iam::{script.account}:user/sandbox is not authorized to perform: bedrock:InvokeModel "
                f"on resource: {arn} with an explicit deny in a service control policy",
            )
    if catalogue.has_ended(script, model):
        raise not_found("This model version has reached the end of its life.")
    closed = script.new_account and catalogue.lifecycle(script, model)["status"] == "LEGACY"
    if closed or among(model, script.legacy_models):
        raise not_found(
            f"Access denied. The model {model} is marked by provider as Legacy. "
            "Please upgrade to an active model on Amazon Bedrock."
        )
    if among(model, script.unentitled_models):
        raise ServiceError("AccessDeniedException", f"{model} is not available for this account.")
    if script.new_account and model.startswith("anthropic."):
        raise not_found(
            "Model use case details have not been submitted for this account. "
            "Fill out the Anthropic use case details form before using the model."
        )
    if _REVIEWED.search(model) and script.retention_mode not in ("aws_review", "provider_data_share"):
        mode = "default" if script.retention_mode == "inherit" else script.retention_mode
        raise invalid(
            f"The model returned the following errors: data retention mode '{mode}' is not available for this model"
        )


def check_region_has_jobs(region: str) -> None:
    """Refuse as Bedrock is reported to refuse other operations that a Region lacks."""
    if region not in JOB_REGIONS:
        raise ServiceError("AccessDeniedException", "Your account is not authorized to invoke this API operation.")


def get_use_case(cloud: Cloud, call: Call) -> Json:
    """GetUseCaseForModelAccess."""
    if cloud.script.new_account:
        raise not_found("You have not filled out the request form. Fill out the form before getting access.")
    return {"formData": base64.b64encode(b'{"companyName": "Sandbox"}').decode()}


def get_account_data_retention(cloud: Cloud, call: Call) -> Json:
    return {"mode": cloud.script.retention_mode}
