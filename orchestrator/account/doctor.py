"""Every free check of the account: those that a run makes, and those that it leaves to AWS."""

from collections.abc import Iterator

from orchestrator.aws.bedrock.models import Models
from orchestrator.aws.bedrock.quotas import Quotas
from orchestrator.aws.connection import Aws
from orchestrator.aws.failures import AwsError
from orchestrator.aws.metering.cost_explorer import COST_TAGS, tag_statuses
from orchestrator.aws.metering.invocation_log import logging_of
from orchestrator.config.config import Config
from orchestrator.preflight.account_checks import check_model, preflight
from orchestrator.preflight.diagnosis import Diagnosis, not_checked

TURN_LOGGING_ON = (
    "To log, turn on model invocation logging in the Bedrock console, under Settings. It then records the "
    "prompts of every caller in this account and Region."
)
ACTIVATE_TAGS = (
    f"Activate {' and '.join(COST_TAGS)} in the management account's Billing console, under Cost allocation "
    "tags. A backfill there applies them to earlier spend."
)


def diagnose(aws: Aws, config: Config) -> list[Diagnosis]:
    """Nothing is created, uploaded or invoked."""
    models, quotas, identity = Models(aws), Quotas(aws), aws.identity
    sandbox = "SANDBOX. " if identity.sandbox else ""
    found = [Diagnosis("identity", "ok", f"{sandbox}Signed in as {identity.arn}, for {aws.region}.")]
    found += preflight(aws, config, models)
    if config.judge and any(each.subject == "judge" and each.state == "ok" for each in found):
        found += _check_use(models, quotas, config.judge.model, subject="judge")
    for candidate in config.candidates:
        model, subject = candidate.settings.model, f"candidate {candidate.name}"
        found.append(check_model(models, config, model, where=("candidates", candidate.name, "model"), subject=subject))
        if found[-1].state == "ok":
            found += _check_use(models, quotas, model, subject=subject, quota_code=candidate.settings.quota.code)
    return [*found, _check_logging(aws), _check_cost_tags(aws)]


def _check_use(
    models: Models, quotas: Quotas, model: str, *, subject: str, quota_code: str | None = None
) -> Iterator[Diagnosis]:
    """What can stop this account from using a model that exists."""
    route = models.route(model)
    try:
        if retirement := models.foundation(route.model).retirement:
            message = (
                f"{route.model} is being retired: {retirement}. AWS refuses a Legacy model to an account that has "
                "not used it in the last 15 days. Choose a current model."
            )
            yield Diagnosis(subject, "note", message)
        if (access := models.access(route.model)) == "closed":
            message = f"{route.model} is not available for this account. Ask AWS for access, or choose another."
            yield Diagnosis(subject, "problem", message)
        elif access == "unsubscribed":
            message = (
                f"This account has no Marketplace agreement for {route.model}. Its first call makes one, and takes "
                "aws-marketplace:Subscribe, which the printed policy lacks. Have an administrator call it once."
            )
            yield Diagnosis(subject, "note", message)
    except AwsError as error:
        yield not_checked(f"{subject}, access", error)
    subject = f"{subject}, quota"
    try:
        limits = quotas.looked_up(route, quota_code)
    except AwsError as error:
        yield not_checked(subject, error)
        return
    named = {
        "tokens a minute": limits.tokens_per_minute,
        "requests a minute": limits.requests_per_minute,
        "tokens a day": limits.tokens_per_day,
    }
    known = ", ".join(f"{value:,.0f} {name}" for name, value in named.items() if value is not None)
    if not known:
        yield Diagnosis(subject, "not checked", f"{limits.source[0].upper()}{limits.source[1:]}.")
    elif 0 in named.values():
        advice = "Every call would be throttled. Request an increase in the Service Quotas console, or from Support."
        yield Diagnosis(subject, "problem", f"{route.model} has a quota of zero: {known} ({limits.source}). {advice}")
    else:
        yield Diagnosis(subject, "ok", f"{known} ({limits.source}).")


def _check_logging(aws: Aws) -> Diagnosis:
    subject = "invocation logging"
    try:
        logging = logging_of(aws)
    except AwsError as error:
        return not_checked(subject, error)
    if logging is None:
        return Diagnosis(subject, "note", f"It is off, so `usage` will have no log to read. {TURN_LOGGING_ON}")
    return Diagnosis(subject, "ok", f"It is on, so your rows and the answers may also be kept in {logging}.")


def _check_cost_tags(aws: Aws) -> Diagnosis:
    subject = "cost tags"
    try:
        active = tag_statuses(aws)
    except AwsError as error:
        return not_checked(subject, error)
    if all(map(active.get, COST_TAGS)):
        return Diagnosis(subject, "ok", "Both are active, so the bill can be split by candidate.")
    why = "They are inactive" if active else "Billing lists them only about a day after the first run"
    return Diagnosis(subject, "note", f"{why}, and until active they do not split the bill. {ACTIVATE_TAGS}")
