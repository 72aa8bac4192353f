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
    faults = [Diagnosis(_SUBJECT, "blocking", message) for message in _breaches(config, models, allowed)]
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


def _destinations(models: Models, model: str) -> tuple[str, ...]:
    if not is_profile(model):
        if model.startswith("arn:") and ":foundation-model/" not in model:
            return ()
        if model.count(".") > 1:
            models.foundation(model)  # Raises unless it is one: it could be a profile of a geography new to us.
    return models.route(model).destinations
