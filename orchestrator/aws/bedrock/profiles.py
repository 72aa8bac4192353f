"""Inference profiles: the tagged one that each candidate is called through, and where a model really runs."""

import re
import uuid
from dataclasses import dataclass
from typing import Literal

lazy from types_boto3_bedrock.type_defs import (
    GetInferenceProfileResponseTypeDef,
    InferenceProfileSummaryTypeDef,
    TagTypeDef,
)

from orchestrator.aws.connection import Aws, pages
from orchestrator.aws.ownership import CANDIDATE_TAG, all_tags
from orchestrator.common.text import digest, slug
from orchestrator.config.candidate import Candidate
from orchestrator.config.config import Config

ANYWHERE = ""
"""The Region in a global profile's model ARN."""

_GEOGRAPHY = re.compile(r"([a-z]{2}|apac|global|us-gov)\.(?=[^.]+\.)")


@dataclass(frozen=True, kw_only=True)
class Profile:
    """An inference profile.

    `model` is the bare foundation-model id, and `destinations` the Regions that may serve it.
    """

    arn: str
    name: str
    model: str
    destinations: tuple[str, ...]


def is_application_profile(model: str) -> bool:
    return ":application-inference-profile/" in model


def is_system_profile(model: str) -> bool:
    return ":inference-profile/" in model or bool(_GEOGRAPHY.match(model))


def base_model(model: str) -> str:
    """The foundation-model id within any id or ARN but an application profile's."""
    name = model.rpartition("/")[2]
    return name[found.end() :] if (found := _GEOGRAPHY.match(name)) else name


def model_arn(aws: Aws, model: str) -> str:
    if model.startswith("arn:"):
        return model
    start = f"arn:{aws.identity.partition}:bedrock:{aws.region}"
    if is_system_profile(model):
        return f"{start}:{aws.identity.account}:inference-profile/{model}"
    return f"{start}::foundation-model/{model}"


def tags_for(config: Config, candidate: str) -> list[TagTypeDef]:
    tags = all_tags(config) | {CANDIDATE_TAG: slug(candidate)}
    return [{"key": key, "value": value} for key, value in tags.items()]


def tags_of(aws: Aws, arn: str) -> dict[str, str]:
    reply = aws.bedrock.list_tags_for_resource(resourceARN=arn)
    return {tag["key"]: tag["value"] for tag in reply.get("tags", ())}


def get_profile(aws: Aws, identifier: str) -> Profile:
    return as_profile(aws.bedrock.get_inference_profile(inferenceProfileIdentifier=identifier))


def listed_profiles(aws: Aws, kind: Literal["SYSTEM_DEFINED", "APPLICATION"]) -> list[InferenceProfileSummaryTypeDef]:
    listing = pages(aws.bedrock.list_inference_profiles, typeEquals=kind)
    return [summary for page in listing for summary in page.get("inferenceProfileSummaries", ())]


def application_profiles(aws: Aws) -> list[Profile]:
    return [as_profile(summary) for summary in listed_profiles(aws, "APPLICATION")]


def ensure_profile(aws: Aws, config: Config, candidate: Candidate) -> Profile:
    """The candidate's own profile: the one it names, the one an earlier run made, or a new one."""
    model = candidate.model
    if is_application_profile(model):
        return get_profile(aws, model)
    source, tags = model_arn(aws, model), tags_for(config, candidate.name)
    # A profile cannot be altered, so one for another model or other tags goes by another name.
    name = f"{slug(config.settings.name, 24)}-{slug(candidate.name, 24)}-{digest([source, tags])[:10]}"
    if found := next((profile for profile in application_profiles(aws) if profile.name == name), None):
        return found
    created = aws.bedrock.create_inference_profile(
        inferenceProfileName=name,
        description="Made by bedrock-eval",
        clientRequestToken=str(uuid.uuid4()),
        modelSource={"copyFrom": source},
        tags=tags,
    )
    return get_profile(aws, created["inferenceProfileArn"])


def as_profile(reply: GetInferenceProfileResponseTypeDef | InferenceProfileSummaryTypeDef) -> Profile:
    models = [model["modelArn"] for model in reply.get("models", ())]
    return Profile(
        arn=reply["inferenceProfileArn"],
        name=reply["inferenceProfileName"],
        model=base_model(models[0]) if models else reply["inferenceProfileId"],
        destinations=tuple(sorted({arn.split(":")[3] for arn in models})),
    )
