"""Foundation models and system profiles. Any well-formed id exists; its traits follow from it."""

import re

from orchestrator.sandbox.cloud import Cloud
from orchestrator.sandbox.http.wire import Call, Json, invalid
from orchestrator.sandbox.script import Script, among

COMMON_MODELS = (
    "amazon.nova-micro-v1:0",
    "amazon.nova-lite-v1:0",
    "amazon.nova-pro-v1:0",
    "anthropic.claude-3-haiku-20240307-v1:0",
    "anthropic.claude-3-5-sonnet-20241022-v2:0",
    "anthropic.claude-haiku-4-5-20251001-v1:0",
    "anthropic.claude-sonnet-4-20250514-v1:0",
    "anthropic.claude-sonnet-4-5-20250929-v1:0",
    "anthropic.claude-sonnet-4-6",
    "anthropic.claude-opus-4-5-20251101-v1:0",
    "meta.llama3-1-8b-instruct-v1:0",
    "meta.llama3-1-70b-instruct-v1:0",
    "mistral.mistral-large-2402-v1:0",
)
INVALID_MODEL = "The provided model identifier is invalid."

# For each prefix: how the Regions that can call it begin, and where it sends requests.
GEOGRAPHIES = {
    "au": (
        ("ap-southeast-2", "ap-southeast-4", "ap-southeast-6"),
        "ap-southeast-2 ap-southeast-4",
    ),
    "apac": (
        ("ap-",),
        "ap-northeast-1 ap-northeast-2 ap-northeast-3 ap-south-1 ap-southeast-1 ap-southeast-2",
    ),
    "jp": (("ap-northeast-1", "ap-northeast-3"), "ap-northeast-1 ap-northeast-3"),
    "in": (("ap-south-",), "ap-south-1 ap-south-2"),
    "us": (("us-east-", "us-west-", "ca-"), "us-east-1 us-east-2 us-west-2"),
    "us-gov": (("us-gov-",), "us-gov-east-1 us-gov-west-1"),
    "ca": (("ca-",), "ca-central-1 ca-west-1"),
    "eu": (("eu-",), "eu-central-1 eu-north-1 eu-south-1 eu-south-2 eu-west-1 eu-west-3"),
    "global": (("",), ""),
}

_WELL_FORMED = re.compile(r"[a-z0-9-]+(\.[a-z0-9-]+)+(:[a-z0-9-]+){0,2}")
_RECENT_CLAUDE = re.compile(r"anthropic\.claude-(3-7|[a-z]+-\d)")
_WEAK = ("lite", "micro", "haiku", "mini", "small", "8b")
_PROVIDERS = {"ai21": "AI21 Labs", "mistral": "Mistral AI", "openai": "OpenAI"}


def split_prefix(identifier: str) -> tuple[str, str]:
    """A system profile's prefix, or nothing, and the base model id."""
    prefix, _, rest = identifier.partition(".")
    return (prefix, rest) if prefix in GEOGRAPHIES else ("", identifier)


def exists(script: Script, model: str) -> bool:
    """Whether this is the id of a foundation model."""
    return (
        bool(_WELL_FORMED.fullmatch(model)) and not split_prefix(model)[0] and not among(model, script.unknown_models)
    )


def destinations(prefix: str, region: str) -> list[str]:
    """Where a system profile called in `region` runs; empty when it is not offered there."""
    sources, regions = GEOGRAPHIES[prefix]
    return list(dict.fromkeys([*regions.split(" "), region])) if region.startswith(sources) else []


def model_arn(region: str, model: str) -> str:
    """A foundation model's ARN."""
    return f"arn:aws:bedrock:{region}::foundation-model/{model}"


def is_weak(model: str) -> bool:
    """Whether the keyword predictor answers for this model."""
    return among(model, _WEAK)


def needs_profile(script: Script, model: str) -> bool:
    """Whether the model has no on-demand throughput."""
    return bool(_RECENT_CLAUDE.match(model)) or among(model, script.profile_only_models)


def burndown(model: str) -> int:
    """The tokens of quota that one output token uses."""
    if re.search(r"claude-[a-z]+-4-8", model):
        return 15
    if re.search(r"claude-[a-z]+-5|gpt-5[.-]6", model):
        return 10
    return 5 if "claude" in model else 1


def names(model: str) -> tuple[str, str]:
    """The provider's and the model's display names, such as Anthropic and Claude Sonnet 4.5."""
    provider, _, name = model.partition(":")[0].partition(".")
    name = re.sub(r"-\d{8}|-v1$", "", name).removeprefix(f"{provider}-")
    name = re.sub(r"(?<=\d)-(?=\d(-|$))", ".", name).replace("llama", "llama-")
    title = name.replace("-", " ").title()
    return _PROVIDERS.get(provider, provider.title()), (f"Mistral {title}" if provider == "mistral" else title)


def known_models(cloud: Cloud) -> list[str]:
    """The models that lists show: the common ones, and any that was asked about or profiled."""
    scripted = [arn.rpartition("/")[2] for arns in cloud.script.profiles.values() for arn in arns]
    models = dict.fromkeys([*COMMON_MODELS, *cloud.store.all("model"), *scripted])
    return [model for model in models if exists(cloud.script, model)]


def remember(cloud: Cloud, model: str) -> None:
    """Have lists and Service Quotas show this model from now on."""
    cloud.store.put("model", model, {})


def get_foundation_model(cloud: Cloud, call: Call) -> Json:
    model = _existing(cloud, call.params["modelIdentifier"])
    return {"modelDetails": _summary(cloud.script, call.region, model)}


def list_foundation_models(cloud: Cloud, call: Call) -> Json:
    provider = call.params.get("byProvider", "").lower()
    inference = call.params.get("byInferenceType")
    summaries = [_summary(cloud.script, call.region, model) for model in known_models(cloud)]
    return {
        "modelSummaries": [
            summary
            for summary in summaries
            if provider in ("", summary["providerName"].lower())
            and inference in (None, *summary["inferenceTypesSupported"])
            and call.params.get("byOutputModality", "TEXT") == "TEXT"
        ]
    }


def get_foundation_model_availability(cloud: Cloud, call: Call) -> Json:
    model = _existing(cloud, call.params["modelId"])
    entitled = not among(model, cloud.script.unentitled_models)
    agreed = entitled and not among(model, cloud.script.unsubscribed_models)
    return {
        "modelId": model,
        "agreementAvailability": {"status": "AVAILABLE" if agreed else "NOT_AVAILABLE"},
        "authorizationStatus": "AUTHORIZED" if entitled else "NOT_AUTHORIZED",
        "entitlementAvailability": "AVAILABLE" if entitled else "NOT_AVAILABLE",
        "regionAvailability": "AVAILABLE",
    }


def _existing(cloud: Cloud, identifier: str) -> str:
    model = identifier.rpartition("/")[2]
    if not exists(cloud.script, model):
        raise invalid(INVALID_MODEL)
    remember(cloud, model)
    return model


def _summary(script: Script, region: str, model: str) -> Json:
    provider, name = names(model)
    return {
        "modelArn": model_arn(region, model),
        "modelId": model,
        "modelName": name,
        "providerName": provider,
        "inputModalities": ["TEXT"],
        "outputModalities": ["TEXT"],
        "responseStreamingSupported": True,
        "customizationsSupported": [],
        "inferenceTypesSupported": ["INFERENCE_PROFILE" if needs_profile(script, model) else "ON_DEMAND"],
        "modelLifecycle": {"status": "LEGACY" if among(model, script.legacy_models) else "ACTIVE"},
    }
