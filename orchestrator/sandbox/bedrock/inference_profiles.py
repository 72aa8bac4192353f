"""Inference profiles, and what a model identifier of any form refers to."""

import time
from dataclasses import dataclass

from orchestrator.sandbox.bedrock import catalogue, tags
from orchestrator.sandbox.bedrock.model_access import check_access
from orchestrator.sandbox.cloud import Cloud, region_of
from orchestrator.sandbox.http.wire import Call, Json, ServiceError, invalid, iso, not_found

_LONG_AGO = "2025-01-01T00:00:00Z"
_NO_PROFILE = "The inference profile was not found."


@dataclass(frozen=True)
class Invoked:
    """What an identifier invokes. `arn` is the profile's, or the model's when there is none."""

    model: str
    arn: str
    model_arns: tuple[str, ...]

    @property
    def short_id(self) -> str:
        """The value of CloudWatch's ModelId dimension."""
        return self.arn.rpartition("/")[2]


def base_model(cloud: Cloud, identifier: str) -> str:
    """The base model id behind an identifier, as far as it can be told. Never refuses."""
    if profile := _application_profile(cloud, identifier):
        identifier = profile["models"][0]["modelArn"]
    return catalogue.split_prefix(identifier.rpartition("/")[2])[1]


def resolve(cloud: Cloud, region: str, identifier: str) -> Invoked:
    """Find what to invoke, or refuse as Bedrock would."""
    target = _locate(cloud, region, identifier)
    check_access(cloud.script, target.model, target.model_arns)
    return target


def create_inference_profile(cloud: Cloud, call: Call) -> Json:
    """CreateInferenceProfile. Names need not be unique; a repeated token creates nothing."""
    params = call.params
    token = f"{call.region} profile {params.get('clientRequestToken', call.request_id)}"
    with cloud.store.exclusive():
        if earlier := cloud.store.get("token", token):
            return earlier
        source = _locate(cloud, call.region, params["modelSource"]["copyFrom"])
        arn = cloud.new_arn(call.region, "application-inference-profile")
        profile = _describe(arn, params["inferenceProfileName"], source.model_arns)
        profile["createdAt"] = profile["updatedAt"] = iso(time.time())
        if "description" in params:
            profile["description"] = params["description"]
        created = {"inferenceProfileArn": arn, "status": "ACTIVE"}
        cloud.store.put("profile", arn, profile)
        cloud.store.put("token", token, created)
        tags.add(cloud, arn, params.get("tags", []))
        catalogue.remember(cloud, source.model)
        return created


def get_inference_profile(cloud: Cloud, call: Call) -> Json:
    profile = _profile(cloud, call.region, call.params["inferenceProfileIdentifier"])
    catalogue.remember(cloud, base_model(cloud, profile["inferenceProfileArn"]))
    return profile


def list_inference_profiles(cloud: Cloud, call: Call) -> Json:
    """ListInferenceProfiles, which shows application profiles only when asked for them."""
    if call.params.get("typeEquals") == "APPLICATION":
        arns = [*cloud.script.profiles, *cloud.store.all("profile")]
        found = [_application_profile(cloud, arn) for arn in arns if region_of(arn) == call.region]
    else:
        found = [
            _system_profile(cloud, call.region, f"{prefix}.{model}")
            for model in catalogue.known_models(cloud, call.region)
            for prefix in catalogue.GEOGRAPHIES
        ]
    page, more = cloud.page(call, list(filter(None, found)), token="nextToken", limit="maxResults")
    return {"inferenceProfileSummaries": page, **more}


def delete_inference_profile(cloud: Cloud, call: Call) -> Json:
    """DeleteInferenceProfile. A script's own profiles belong to somebody else."""
    with cloud.store.exclusive():
        profile = _profile(cloud, call.region, call.params["inferenceProfileIdentifier"])
        arn = profile["inferenceProfileArn"]
        if cloud.store.get("profile", arn) is None:
            raise ServiceError("AccessDeniedException", f"You may not delete {arn}.")
        cloud.store.delete("profile", arn)
        cloud.store.delete("tags", arn)
        for token, created in cloud.store.all("token").items():
            if created.get("inferenceProfileArn") == arn:
                cloud.store.delete("token", token)
    return {}


def _locate(cloud: Cloud, region: str, identifier: str) -> Invoked:
    if identifier.startswith("arn:") and region_of(identifier) != region:
        raise invalid(f"The provided ARN {identifier} is not in the Region {region}.")
    name = identifier.rpartition("/")[2]
    if "inference-profile/" in identifier:
        profile: Json | None = _profile(cloud, region, identifier)
    else:
        profile = None if "/" in identifier else _system_profile(cloud, region, name)
    if profile:
        arns = tuple(model["modelArn"] for model in profile["models"])
        return Invoked(arns[0].rpartition("/")[2], profile["inferenceProfileArn"], arns)
    if not (routes := catalogue.routes(cloud.script, region, name)):
        raise invalid(catalogue.INVALID_MODEL)
    if "" not in routes:
        raise invalid(
            f"Invocation of model ID {name} with on-demand throughput isn't supported. Retry your "
            "request with the ID or ARN of an inference profile that contains this model."
        )
    arn = catalogue.model_arn(region, name)
    return Invoked(name, arn, (arn,))


def _profile(cloud: Cloud, region: str, identifier: str) -> Json:
    name = identifier.rpartition("/")[2]
    own_arn = cloud.arn(region, f"application-inference-profile/{name}")
    profile = _application_profile(cloud, identifier if identifier.startswith("arn:") else own_arn) or _system_profile(
        cloud, region, name
    )
    if profile is None or region_of(arn := profile["inferenceProfileArn"]) != region or identifier not in (arn, name):
        raise not_found(_NO_PROFILE)
    return profile


def _application_profile(cloud: Cloud, arn: str) -> Json | None:
    if ":application-inference-profile/" not in arn:
        return None
    if arn in cloud.script.profiles:
        return _describe(arn, arn.rpartition("/")[2], tuple(cloud.script.profiles[arn]))
    return cloud.store.get("profile", arn)


def _system_profile(cloud: Cloud, region: str, identifier: str) -> Json | None:
    prefix, model = catalogue.split_prefix(identifier)
    if not prefix or prefix not in catalogue.routes(cloud.script, region, model):
        return None
    arns = tuple(catalogue.model_arn(to, model) for to in catalogue.destinations(prefix, region))
    name = " ".join([prefix.upper(), *catalogue.names(model)])
    arn = cloud.arn(region, f"inference-profile/{identifier}")
    return _describe(arn, name, arns)


def _describe(arn: str, name: str, model_arns: tuple[str, ...]) -> Json:
    return {
        "inferenceProfileName": name,
        "inferenceProfileArn": arn,
        "inferenceProfileId": arn.rpartition("/")[2],
        "models": [{"modelArn": model} for model in model_arns],
        "status": "ACTIVE",
        "type": "APPLICATION" if ":application-" in arn else "SYSTEM_DEFINED",
        "createdAt": _LONG_AGO,
        "updatedAt": _LONG_AGO,
    }
