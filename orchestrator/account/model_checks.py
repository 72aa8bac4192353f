"""What can keep this account from a model that exists."""

import re
from collections.abc import Callable, Iterator

from orchestrator.aws.bedrock.models import Models
from orchestrator.aws.bedrock.profiles import Profile
from orchestrator.aws.bedrock.quotas import Quotas
from orchestrator.aws.failures import CHANGE_RETENTION, SUBMIT_FORM, AwsError
from orchestrator.preflight.diagnosis import Diagnosis, State, not_checked

_NEEDS_REVIEW = re.compile(r"claude-(fable|mythos)")
_REVIEW_MODES = ("aws_review", "provider_data_share")

type Finding = tuple[State, str] | None


def check_use(
    models: Models, quotas: Quotas, model: str, *, subject: str, quota_code: str | None = None
) -> Iterator[Diagnosis]:
    """One check that the caller may not make hides no other."""
    route = models.route(model)
    checks: dict[str, Callable[[Models, str], Finding]] = {
        "lifecycle": _retirement,
        "access": _access,
        "first-use form": _form,
        "data retention": _retention,
    }
    for name, check in checks.items():
        try:
            if found := check(models, route.model):
                yield Diagnosis(subject, *found)
        except AwsError as error:
            yield not_checked(f"{subject}, {name}", error)
    try:
        yield Diagnosis(f"{subject}, quota", *_quota(quotas, route, quota_code))
    except AwsError as error:
        yield not_checked(f"{subject}, quota", error)


def _retirement(models: Models, model: str) -> Finding:
    if not (retirement := models.foundation(model).retirement):
        return None
    return "note", (
        f"{model} is being retired: {retirement}. AWS refuses a Legacy model to an account that has not used it "
        "in the last 15 days. Choose a current model."
    )


def _access(models: Models, model: str) -> Finding:
    if (access := models.access(model)) == "closed":
        return "problem", f"{model} is not available for this account. Ask AWS for access, or choose another."
    if access == "unsubscribed":
        return "note", (
            f"This account has no Marketplace agreement for {model}. Its first call makes one, and takes "
            "aws-marketplace:Subscribe, which the printed policy lacks. Have an administrator call it once."
        )
    return None


def _form(models: Models, model: str) -> Finding:
    if not model.startswith("anthropic.") or models.has_first_use_form:
        return None
    return "problem", (
        "This account has not submitted Anthropic's first-use form. Unless its organisation has, calls may work "
        f"for 15 minutes and then fail. {SUBMIT_FORM}"
    )


def _retention(models: Models, model: str) -> Finding:
    if not _NEEDS_REVIEW.search(model) or (mode := models.retention_mode()) in _REVIEW_MODES:
        return None
    return "problem", f"{model} refuses this account's data retention mode, {mode}. {CHANGE_RETENTION}"


def _quota(quotas: Quotas, route: Profile, code: str | None) -> tuple[State, str]:
    if zero := quotas.zero(route, code):
        return "problem", zero
    limits = quotas.looked_up(route, code)
    named = {
        "tokens a minute": limits.tokens_per_minute,
        "requests a minute": limits.requests_per_minute,
        "tokens a day": limits.tokens_per_day,
        "price-weighted tokens a day for all models together": limits.cross_model_per_day,
    }
    if known := ", ".join(f"{value:,.0f} {name}" for name, value in named.items() if value is not None):
        return "ok", f"{known} ({limits.source})."
    return "not checked", f"{limits.source[0].upper()}{limits.source[1:]}."
