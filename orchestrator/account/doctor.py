"""Every free check of the account: those that a run makes, and those that it leaves to AWS."""

from orchestrator.account.model_checks import check_use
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
    models, identity = Models(aws), aws.identity
    quotas = Quotas(aws, models)
    sandbox = "SANDBOX. " if identity.sandbox else ""
    found = [Diagnosis("identity", "ok", f"{sandbox}Signed in as {identity.arn}, for {aws.region}.")]
    found += preflight(aws, config, models)
    if config.judge and any(each.subject == "judge" and each.state == "ok" for each in found):
        found += check_use(models, quotas, config.judge.model, subject="judge")
    for candidate in config.model_candidates:
        model, subject = candidate.model, f"candidate {candidate.name}"
        found.append(check_model(models, config, model, where=("candidates", candidate.name, "model"), subject=subject))
        if found[-1].state == "ok":
            found += check_use(models, quotas, model, subject=subject, quota_code=candidate.settings.quota.code)
    return [*found, _check_logging(aws), _check_cost_tags(aws)]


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
