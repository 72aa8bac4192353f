"""The residency rule, judged on the Regions that AWS says may serve each model, never on an id's prefix."""

from collections.abc import Iterator

from orchestrator.aws.bedrock.models import Models, is_profile
from orchestrator.aws.bedrock.profiles import ANYWHERE
from orchestrator.aws.failures import AwsError
from orchestrator.config.config import Config
from orchestrator.preflight.diagnosis import Diagnosis

_SUBJECT = "residency"


def check_residency(config: Config, models: Models) -> list[Diagnosis]:
    """Here alone, what cannot be checked blocks."""
    if not (allowed := config.aws.allowed_regions):
        return []
    breaches = [*_breaches(config, models, allowed), *_guardrail_breaches(config, models)]
    faults = [Diagnosis(_SUBJECT, "blocking", message) for message in breaches]
    return faults or [Diagnosis(_SUBJECT, "ok", f"Every model is served within {', '.join(allowed)}.")]


def _breaches(config: Config, models: Models, allowed: tuple[str, ...]) -> Iterator[str]:
    point_at, rule = config.document.point_at, f"aws.allowed_regions ({', '.join(allowed)})"
    named: dict[tuple[str, ...], str] = {("candidates", c.name, "model"): c.model for c in config.model_candidates}
    if config.judge:
        named["jobs", "judge"] = config.judge.model
    for where, model in named.items():
        try:
            destinations, why = _destinations(models, model), "AWS lists none."
        except AwsError as error:
            destinations, why = (), str(error)
        if not destinations:
            yield (
                f"{point_at(*where)} names {model}, whose destination Regions cannot be verified against {rule}, "
                f"so nothing is sent. Check the id, and that you may call GetInferenceProfile on it. {why}"
            )
        elif outside := [region for region in destinations if region not in allowed]:
            places = "any Region" if ANYWHERE in outside else ", ".join(outside)
            yield (
                f"{point_at(*where)} names {model}, which may be served in {places}, outside {rule}. "
                "Choose a model or profile that stays within them."
            )


def _guardrail_breaches(config: Config, models: Models) -> Iterator[str]:
    """No API gives the Regions of a guardrail's profile, so a guardrail that has one cannot be verified."""
    for guardrail in dict.fromkeys(filter(None, (each.prompt.guardrail for each in config.model_candidates))):
        unverified = f"Guardrail {guardrail.id} cannot be verified against aws.allowed_regions, so nothing is sent."
        try:
            profile = models.guardrail_profile(guardrail.id, str(guardrail.version))
        except AwsError as error:
            yield f"{unverified} Check its id and version, and that you may call GetGuardrail on it. {error}"
            continue
        if profile:
            yield (
                f"{unverified} It works across Regions, through {profile}, and AWS does not say which. "
                "Choose a version of it without cross-Region inference."
            )


def _destinations(models: Models, model: str) -> tuple[str, ...]:
    if not is_profile(model):
        if model.startswith("arn:") and ":foundation-model/" not in model:
            return ()
        if model.count(".") > 1:
            models.foundation(model)  # Raises unless it is one: it could be a profile of a geography new to us.
    return models.route(model).destinations
