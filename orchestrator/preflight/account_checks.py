"""The checks that a run makes before it uploads or spends anything.

They are those whose failure would waste the whole run. A fault in one candidate is left to AWS, whose refusal
makes that candidate NOT-EVALUATED. Every run waits for them, so a run that needs none makes no call here.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from orchestrator.aws.bedrock.evaluation_jobs import region_has_jobs
from orchestrator.aws.bedrock.models import Models, is_profile, says_absent
from orchestrator.aws.bedrock.profiles import base_model
from orchestrator.aws.bedrock.quotas import Quotas
from orchestrator.aws.connection import Aws
from orchestrator.aws.failures import AwsError
from orchestrator.common.errors import InputError
from orchestrator.config.config import Config
from orchestrator.preflight.diagnosis import Diagnosis, State, not_checked
from orchestrator.preflight.residency import check_residency
lazy from orchestrator.aws.buckets import find_bucket
lazy from orchestrator.aws.roles import get_role
lazy from orchestrator.preflight.work_team import check_work_team

_SETUP = "`bedrock-eval setup` makes one."


def require_ready(aws: Aws, config: Config) -> None:
    """Raise one error for every blocking fault."""
    if config.needs_aws:
        _refuse(preflight(aws, config, Models(aws)))


def require_bucket(aws: Aws, config: Config) -> None:
    """Before stored state, which holds rows, goes up."""
    _refuse([_check_bucket(aws, config, aws.identity.account)])


def preflight(aws: Aws, config: Config, models: Models) -> Iterator[Diagnosis]:
    has_jobs = any(source.runs_as_job for source in config.sources)
    # Outside every check, so that being unable to reach AWS is one error and not a list of things not checked.
    account = aws.identity.account
    if has_jobs:
        yield _check_region(aws, config)
        yield _check_role(aws, config, account)
    if has_jobs or config.aws.state == "s3":
        yield _check_bucket(aws, config, account)
    if config.judge:
        yield _check_judge(aws, config, models, config.judge.model)
    if config.human:
        yield check_work_team(aws, config, config.human)
    yield from check_residency(config, models)


def check_model(models: Models, config: Config, model: str, *, where: tuple[str, ...], subject: str) -> Diagnosis:
    """Whether AWS has the model here, in a form that can be called. No list of ours has a say."""
    fault: State = "blocking" if where == ("jobs", "judge") else "problem"

    def faulty(what: str) -> Diagnosis:
        return Diagnosis(subject, fault, f"{config.document.point_at(*where)} names {model}, which {what}")

    try:
        route = models.route(model)
        if not is_profile(model) and not models.foundation(model).on_demand:
            return faulty(f"has no on-demand throughput. Name a system inference profile{_offer(models, model)}.")
    except AwsError as error:
        if not says_absent(error):
            return not_checked(subject, error)
        return faulty(
            f"AWS does not offer in {config.aws.region}. Check the id and the Region{_offer(models, model)}. {error}"
        )
    served = ", ".join(region or "any Region" for region in route.destinations)
    return Diagnosis(subject, "ok", f"{model} is served in {served}.")


def _refuse(diagnoses: Iterable[Diagnosis]) -> None:
    if faults := [found.message for found in diagnoses if found.state == "blocking"]:
        raise InputError("\n".join(faults))


def _offer(models: Models, model: str) -> str:
    with suppress(AwsError):
        if profiles := models.system_profiles(base_model(model)):
            return f"; this Region has {', '.join(profiles)}"
    return ""


def _check_judge(aws: Aws, config: Config, models: Models, model: str) -> Diagnosis:
    where = config.document.point_at("jobs", "judge")
    if not models.fits_a_judge(model):
        return Diagnosis(
            "judge",
            "blocking",
            f"{where} names {model}, which Bedrock cannot take as a judge. "
            f"Give the id or ARN of a foundation model or a system inference profile in {aws.region}.",
        )
    found = check_model(models, config, model, where=("jobs", "judge"), subject="judge")
    with suppress(AwsError):
        if found.state == "ok" and (zero := Quotas(aws, models).zero(models.route(model))):
            return Diagnosis("judge", "blocking", f"{where} names {model}. {zero}")
    return found


def _check_region(aws: Aws, config: Config) -> Diagnosis:
    subject = "evaluation jobs"
    try:
        if region_has_jobs(aws):
            return Diagnosis(subject, "ok", f"{aws.region} has them.")
    except AwsError as error:
        return not_checked(subject, error)
    return Diagnosis(
        subject,
        "blocking",
        f"{config.document.point_at('aws', 'region')} is {aws.region}, where Bedrock offers this account no "
        "evaluation jobs. Choose another Region, or remove `jobs` and let the harness give the answers.",
    )


def _check_role(aws: Aws, config: Config, account: str) -> Diagnosis:
    def blocking(what: str) -> Diagnosis:
        return Diagnosis("role", "blocking", f"{config.document.point_at('aws', 'role_arn')} {what}")

    if not (arn := config.aws.role_arn):
        return blocking(f"is needed for jobs. {_SETUP}")
    if (owner := arn.split(":")[4]) != account:
        return blocking(
            f"is in account {owner}, but you are signed in to {account}. Bedrock takes only a role of the "
            f"caller's own account. {_SETUP}"
        )
    try:
        role = get_role(aws, arn)
    except AwsError as error:
        if error.code == "NoSuchEntity":
            return blocking(f"is {arn}, and there is no such role. {_SETUP}")
        return not_checked("role", error)
    if role.arn != arn:
        return blocking(f"is {arn}, but that role's ARN is {role.arn}. Give that.")
    if role.distrust:
        return blocking(f"cannot be assumed by Bedrock: {role.distrust}. Mend that, or run `bedrock-eval setup`.")
    return Diagnosis("role", "ok", f"{arn} trusts Bedrock.")


def _check_bucket(aws: Aws, config: Config, account: str) -> Diagnosis:
    def blocking(what: str) -> Diagnosis:
        return Diagnosis("bucket", "blocking", f"{config.document.point_at('aws', 'bucket')} {what} {_SETUP}")

    if not (name := config.aws.bucket):
        return blocking("is needed for jobs and for `state: s3`.")
    allowed = config.aws.allowed_regions
    unverified = f"is {name}, whose Region cannot be verified against aws.allowed_regions, so nothing is sent."
    try:
        bucket = find_bucket(aws, name)
    except AwsError as error:
        return blocking(f"{unverified} {error}") if allowed else not_checked("bucket", error)
    if bucket.owner == "nobody":
        return blocking(f"is {name}, and there is no such bucket.")
    if bucket.owner == "another":
        return blocking(f"is {name}, which belongs to another account than {account}. Name a bucket of your own.")
    if allowed and bucket.region is None:
        return blocking(unverified)
    if bucket.region not in (None, aws.region):
        outside = ", outside aws.allowed_regions" if allowed and bucket.region not in allowed else ""
        return blocking(f"is {name}, which is in {bucket.region}{outside}. Bedrock needs a bucket in {aws.region}.")
    if bucket.owner == "unknown":
        return Diagnosis(
            "bucket",
            "not checked",
            f"S3 will not say whose {name} is: it is another account's, or you lack s3:ListBucket on it. "
            "Every upload names your account as the owner, so S3 refuses it if the bucket is not yours.",
        )
    return Diagnosis("bucket", "ok", f"{name} is yours, in {aws.region}.")
