"""What Bedrock says of a model id, for free: whether it exists here, and where its calls are served."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Literal

lazy from types_boto3_bedrock.type_defs import FoundationModelLifecycleTypeDef

from orchestrator.aws.bedrock.profiles import (
    ANYWHERE,
    Profile,
    as_profile,
    base_model,
    get_profile,
    is_application_profile,
    is_system_profile,
    listed_profiles,
    model_arn,
)
from orchestrator.aws.connection import Aws
from orchestrator.aws.failures import AwsError, if_present
from orchestrator.aws.validation import validate_request
from orchestrator.records.jobs import Retirement

# No operation lists the models that may judge. These are from the User Guide of late 2026, our first choice first.
JUDGES = (
    "amazon.nova-pro-v1:0",
    "anthropic.claude-sonnet-4-6",
    "anthropic.claude-haiku-4-5-20251001-v1:0",
    "amazon.nova-2-lite-v1:0",
    "mistral.mistral-large-2402-v1:0",
    "amazon.nova-micro-v1:0",
)


@dataclass(frozen=True, kw_only=True)
class FoundationModel:
    provider: str
    name: str
    on_demand: bool
    retirement: Retirement | None


@dataclass(frozen=True, kw_only=True)
class UsableModel:
    """A model that a Region can call.

    `id` is what a configuration names: the foundation `model` itself, or a system profile of it.
    """

    id: str
    model: str
    destinations: tuple[str, ...]


def is_profile(model: str) -> bool:
    return is_system_profile(model) or is_application_profile(model)


def says_absent(error: AwsError) -> bool:
    """Whether AWS answered that there is no such model, as against not answering the question."""
    return error.code in ("ResourceNotFoundException", "ValidationException")


class Models:
    """One Region's models. An answer is asked for once; each method raises `AwsError` where there is none."""

    def __init__(self, aws: Aws) -> None:
        self._aws = aws
        self._profiles: dict[str, Profile] = {}
        self._foundations: dict[str, FoundationModel] = {}

    def route(self, model: str) -> Profile:
        """A profile as AWS describes it. A foundation model is served where it is called, so needs no look-up."""
        if not is_profile(model):
            arn = model_arn(self._aws, model)
            return Profile(arn=arn, name=model, model=base_model(model), destinations=tuple(arn.split(":")[3:4]))
        if model not in self._profiles:
            self._profiles[model] = get_profile(self._aws, model)
        return self._profiles[model]

    def foundation(self, model: str) -> FoundationModel:
        if model not in self._foundations:
            details = self._aws.bedrock.get_foundation_model(modelIdentifier=model)["modelDetails"]
            self._foundations[model] = FoundationModel(
                provider=details.get("providerName", ""),
                name=details.get("modelName", ""),
                on_demand="ON_DEMAND" in details.get("inferenceTypesSupported", ["ON_DEMAND"]),
                retirement=_retirement(details.get("modelLifecycle")),
            )
        return self._foundations[model]

    def usable(self) -> list[UsableModel]:
        """Each way to call a text model here that is not being retired: in the Region first, anywhere last."""
        listed = self._aws.bedrock.list_foundation_models(byOutputModality="TEXT").get("modelSummaries", ())
        current = {each["modelId"]: each for each in listed if not _retirement(each.get("modelLifecycle"))}
        found = [
            UsableModel(id=model, model=model, destinations=(self._aws.region,))
            for model, summary in current.items()
            if "ON_DEMAND" in summary.get("inferenceTypesSupported", ())
        ]
        for summary in listed_profiles(self._aws, "SYSTEM_DEFINED"):
            if (profile := as_profile(summary)).model in current:
                name = summary["inferenceProfileId"]
                found.append(UsableModel(id=name, model=profile.model, destinations=profile.destinations))
        return sorted(found, key=lambda each: (ANYWHERE in each.destinations, len(each.destinations)))

    def access(self, model: str) -> Literal["open", "unsubscribed", "closed"]:
        """A model is unsubscribed until its first call makes the Marketplace agreement."""
        reply = self._aws.bedrock.get_foundation_model_availability(modelId=model)
        answers = [reply.get(key) for key in ("authorizationStatus", "entitlementAvailability", "regionAvailability")]
        if {"NOT_AUTHORIZED", "NOT_AVAILABLE"}.intersection(answers):
            return "closed"
        return "unsubscribed" if reply.get("agreementAvailability", {}).get("status") == "NOT_AVAILABLE" else "open"

    @cached_property
    def has_first_use_form(self) -> bool:
        """Whether the account has told Anthropic what its models are for."""
        return if_present(self._aws.bedrock.get_use_case_for_model_access) is not None

    def guardrail_profile(self, guardrail: str, version: str) -> str | None:
        """The profile by which a guardrail works across Regions; None if it works only in this one."""
        reply = self._aws.bedrock.get_guardrail(guardrailIdentifier=guardrail, guardrailVersion=version)
        across = reply.get("crossRegionDetails", {})
        return across.get("guardrailProfileId") or across.get("guardrailProfileArn")

    def retention_mode(self) -> str:
        return self._aws.bedrock.get_account_data_retention()["mode"]

    def system_profiles(self, model: str) -> list[str]:
        """The ids by which a foundation model can be called from here, a global one last."""
        ids = [summary["inferenceProfileId"] for summary in listed_profiles(self._aws, "SYSTEM_DEFINED")]
        return sorted((name for name in ids if base_model(name) == model), key=lambda name: name.startswith("global."))

    def fits_a_judge(self, model: str) -> bool:
        """Whether the id has a form that CreateEvaluationJob takes for a judge. Nothing is sent."""
        automated = {"evaluatorModelConfig": {"bedrockEvaluatorModels": [{"modelIdentifier": model}]}}
        try:
            request = {"evaluationConfig": {"automated": automated}}
            validate_request(self._aws.client("bedrock"), "CreateEvaluationJob", request)
        except AwsError:
            return False
        return True


def _retirement(lifecycle: FoundationModelLifecycleTypeDef | None) -> Retirement | None:
    if lifecycle is None:
        return None
    found = Retirement(
        legacy=_day(lifecycle.get("legacyTime")),
        dearer=_day(lifecycle.get("publicExtendedAccessTime")),
        end_of_life=_day(lifecycle.get("endOfLifeTime")),
    )
    return found if lifecycle["status"] == "LEGACY" or found.legacy else None


def _day(moment: datetime | None) -> date | None:
    return moment.astimezone(UTC).date() if moment else None
