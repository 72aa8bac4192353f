"""Foundation models and system profiles. An id that `offerings` lacks exists everywhere; its traits follow from it."""

import re
from datetime import date

from orchestrator.sandbox.bedrock.offerings import AS_OF, OFFERINGS
from orchestrator.sandbox.cloud import Cloud
from orchestrator.sandbox.http.wire import Call, Json, invalid
from orchestrator.sandbox.script import Script, among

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


def routes(script: Script, region: str, model: str) -> list[str]:
    """The profile prefixes by which `region` calls a model, and "" if its bare id will do."""
    if not exists(script, model):
        return []
    if offering := OFFERINGS.get(model):
        found = [prefix for prefix, sources in offering.routes.items() if region in sources]
    else:
        found = ["", *(prefix for prefix, (sources, _) in GEOGRAPHIES.items() if region.startswith(sources))]
    return [prefix for prefix in found if prefix or not needs_profile(script, model)]


def destinations(prefix: str, region: str) -> list[str]:
    """Where a system profile called in `region` runs."""
    return list(dict.fromkeys([*GEOGRAPHIES[prefix][1].split(" "), region]))


def lifecycle(script: Script, model: str) -> Json:
    """A model's `modelLifecycle` on the script's day. Its dates appear when it turns Legacy."""
    offering = OFFERINGS.get(model)
    if offering and offering.legacy and offering.legacy <= _today(script):
        days = {"legacyTime": offering.legacy, "endOfLifeTime": offering.end_of_life}
        return {"status": "LEGACY"} | {key: f"{day}T00:00:00Z" for key, day in days.items() if day}
    legacy = among(model, script.legacy_models) or (offering and offering.superseded)
    return {"status": "LEGACY" if legacy else "ACTIVE"}


def has_ended(script: Script, model: str) -> bool:
    """Whether the model is past its end of life."""
    offering = OFFERINGS.get(model)
    return bool(offering and offering.end_of_life and offering.end_of_life <= _today(script))


def can_judge(model: str) -> bool:
    """Whether evaluation jobs take it as an evaluator."""
    return model not in OFFERINGS or OFFERINGS[model].judge


def model_arn(region: str, model: str) -> str:
    """A foundation model's ARN."""
    return f"arn:aws:bedrock:{region}::foundation-model/{model}"


def is_weak(model: str) -> bool:
    """Whether the keyword predictor answers for this model."""
    return among(model, _WEAK)


def needs_profile(script: Script, model: str) -> bool:
    """Whether the model has no on-demand throughput."""
    return bool(_RECENT_CLAUDE.match(model)) or among(model, script.profile_only_models)


def burndown(model: str) -> float:
    """The tokens of quota that one output token uses."""
    if re.search(r"claude-[a-z]+-4-8", model):
        return 15
    if "mythos-5" in model:
        return 2.5
    if re.search(r"fable-5(?!-\d\b)", model):
        return 5
    if re.search(r"claude-[a-z]+-5|gpt-5[.-]6|gpt-6[.-]1-terra", model):
        return 10
    return 5 if "claude" in model else 1


def names(model: str) -> tuple[str, str]:
    """The provider's and the model's display names, such as Anthropic and Claude Sonnet 4.5."""
    provider, _, name = model.partition(":")[0].partition(".")
    name = re.sub(r"-\d{8}|-v1$", "", name).removeprefix(f"{provider}-")
    name = re.sub(r"(?<=\d)-(?=\d(-|$))", ".", name).replace("llama", "llama-")
    title = name.replace("-", " ").title()
    return _PROVIDERS.get(provider, provider.title()), (f"Mistral {title}" if provider == "mistral" else title)


def known_models(cloud: Cloud, region: str) -> list[str]:
    """The models that a Region's lists show: the common ones, and any that was asked about or profiled."""
    script = cloud.script
    scripted = [arn.rpartition("/")[2] for arns in script.profiles.values() for arn in arns]
    models = dict.fromkeys([*OFFERINGS, *cloud.store.all("model"), *scripted])
    return [model for model in models if routes(script, region, model) and not has_ended(script, model)]


def remember(cloud: Cloud, model: str) -> None:
    """Have lists and Service Quotas show this model from now on."""
    cloud.store.put("model", model, {})


def get_foundation_model(cloud: Cloud, call: Call) -> Json:
    model = _existing(cloud, call.region, call.params["modelIdentifier"])
    return {"modelDetails": _summary(cloud.script, call.region, model)}


def list_foundation_models(cloud: Cloud, call: Call) -> Json:
    provider = call.params.get("byProvider", "").lower()
    inference = call.params.get("byInferenceType")
    summaries = [_summary(cloud.script, call.region, model) for model in known_models(cloud, call.region)]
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
    model = _existing(cloud, call.region, call.params["modelId"])
    entitled = not among(model, cloud.script.unentitled_models)
    agreed = entitled and not among(model, cloud.script.unsubscribed_models)
    return {
        "modelId": model,
        "agreementAvailability": {"status": "AVAILABLE" if agreed else "NOT_AVAILABLE"},
        "authorizationStatus": "AUTHORIZED" if entitled else "NOT_AUTHORIZED",
        "entitlementAvailability": "AVAILABLE" if entitled else "NOT_AVAILABLE",
        "regionAvailability": "AVAILABLE",
    }


def _today(script: Script) -> date:
    return date.fromisoformat(script.today) if script.today else AS_OF


def _existing(cloud: Cloud, region: str, identifier: str) -> str:
    model = identifier.rpartition("/")[2]
    if not routes(cloud.script, region, model):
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
        "inferenceTypesSupported": list(
            dict.fromkeys("INFERENCE_PROFILE" if prefix else "ON_DEMAND" for prefix in routes(script, region, model))
        ),
        "modelLifecycle": lifecycle(script, model),
    }
