"""What `setup` would make, worked out by looking only; and the making of it."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from orchestrator.account.policies import Json, caller_policy
from orchestrator.account.scope import Scope, default_bucket
from orchestrator.account.stack_template import template
from orchestrator.aws.bedrock.models import Models
from orchestrator.aws.bedrock.profiles import ANYWHERE, base_model, is_application_profile, model_arn
from orchestrator.aws.buckets import find_bucket
from orchestrator.aws.connection import Aws
from orchestrator.aws.failures import AwsError
from orchestrator.aws.flow_definitions import get_flow
from orchestrator.aws.metering.invocation_log import logging_of
from orchestrator.aws.ownership import all_tags, is_own, resource_name
from orchestrator.aws.stacks import Stack, deploy_stack, find_stack
from orchestrator.common.errors import EvaluationError, InputError
from orchestrator.config.config import Config

MAX_POLICY_CHARACTERS = 6144
"""IAM's limit on a managed policy, spaces aside. A role's inline policy may be longer."""


@dataclass(frozen=True, kw_only=True)
class Setup:
    """The stack that `setup` proposes or has deployed.

    `settings` has the configuration's keys that must change, by their dotted names. `contents` is in words.
    """

    stack: str
    account: str
    region: str
    sandbox: bool
    exists: bool
    deployed: bool = False
    written: bool = False
    contents: tuple[str, ...]
    notes: tuple[str, ...]
    settings: dict[str, str]
    tags: dict[str, str]
    caller_policy: Json
    template: Json


def plan_setup(aws: Aws, config: Config, *, kms: bool = False) -> Setup:
    """What the caller may not look up is noted and worked round, since its policy may be the very thing wanted."""
    notes: list[str] = []
    stack = _own_stack(aws, config, notes)
    made = stack.outputs if stack else {}
    key = config.aws.kms_key_arn
    if key and not key.startswith("arn:"):
        where = config.document.point_at("aws", "kms_key_arn")
        raise InputError(f"{where} must be the key's ARN, since a policy cannot name it by an id or an alias.")
    if kms and key and key != made.get("Key"):
        raise InputError("--kms makes a key, but aws.kms_key_arn already names one. Leave one of them out.")
    bucket, makes_bucket = _bucket(aws, config, made.get("Bucket"), notes)
    models = Models(aws)
    scope = Scope(
        config=config,
        identity=aws.identity,
        bucket=bucket,
        makes_bucket=makes_bucket,
        makes_key=kms or ("Key" in made and key in (None, made["Key"])),
        candidates=_model_arns(aws, config, models, list(config.models.values()), notes),
        judge=_model_arns(aws, config, models, [config.judge.model] if config.judge else [], notes),
        logging=None,
        flow_output=_flow_output(aws, config, notes),
    )
    with suppress(AwsError):
        scope = replace(scope, logging=logging_of(aws))
    scope = _within_limit(scope, notes)
    return Setup(
        stack=resource_name(config),
        account=aws.identity.account,
        region=aws.region,
        sandbox=aws.identity.sandbox,
        exists=stack is not None,
        contents=_contents(scope),
        notes=tuple(dict.fromkeys(notes)),
        settings=_settings(scope),
        tags=all_tags(config),
        caller_policy=caller_policy(scope),
        template=template(scope),
    )


def deploy(aws: Aws, config: Config, setup: Setup) -> Setup:
    if (_own_stack(aws, config, None) is not None) != setup.exists:
        raise EvaluationError(f"The stack {setup.stack} is not as it was found a moment ago. Repeat the command.")
    stack = deploy_stack(aws, setup.stack, json.dumps(setup.template), setup.tags)
    key = stack.outputs.get("Key", config.aws.kms_key_arn)
    new_key = {"aws.kms_key_arn": key} if key and key != config.aws.kms_key_arn else {}
    return replace(setup, deployed=True, settings=setup.settings | new_key)


def _flow_output(aws: Aws, config: Config, notes: list[str]) -> str | None:
    try:
        return get_flow(aws, config.human.flow_name).output if config.human else None
    except AwsError as error:
        notes.append(
            f"The jobs' role lacks the flow definition's output folder. Repeat `setup` once it can be read. {error}"
        )
        return None


def _own_stack(aws: Aws, config: Config, notes: list[str] | None) -> Stack | None:
    """Without `notes` to put it in, a refusal is raised."""
    try:
        stack = find_stack(aws, resource_name(config))
    except AwsError as error:
        if notes is None:
            raise
        notes.append(f"Whether the stack already exists was not checked. {error}")
        return None
    if stack and not is_own(config, stack.tags):
        raise InputError(
            f"There is a stack {stack.name} without this evaluation's tag, so it is left alone. "
            "Tag it as `setup` prints, or give the evaluation another `name`."
        )
    return stack


def _bucket(aws: Aws, config: Config, made: str | None, notes: list[str]) -> tuple[str, bool]:
    """The first name that will do, and whether the stack holds that bucket. One that exists is used as it is."""
    for name in dict.fromkeys(filter(None, (config.aws.bucket, made, default_bucket(config, aws.identity)))):
        if name == made:
            return name, True
        try:
            bucket = find_bucket(aws, name)
        except AwsError as error:
            raise InputError(f"Cannot tell whether the bucket {name} exists. {error}") from None
        if bucket.owner == "nobody":
            return name, True
        if bucket.owner == "another":
            notes.append(f"The bucket {name} belongs to another account, so it is not used.")
        elif bucket.region not in (None, aws.region):
            notes.append(f"The bucket {name} is in {bucket.region}, where jobs in {aws.region} cannot use it.")
        else:
            whose = " S3 would not say whose it is." if bucket.owner == "unknown" else ""
            notes.append(f"The bucket {name} exists, so its encryption and access are left as they are.{whose}")
            return name, False
    raise InputError(" ".join([*notes, "Put a name that is free in aws.bucket."]))


def _model_arns(aws: Aws, config: Config, models: Models, named: Iterable[str], notes: list[str]) -> tuple[str, ...]:
    arns = []
    for model in named:
        arns.append(model_arn(aws, model))
        try:
            route = models.route(model)
            base, regions = route.model, route.destinations
        except AwsError as error:
            if is_application_profile(model):
                notes.append(f"The policies lack the model behind {model}. Mend this and run `setup` again. {error}")
                continue
            base, regions = base_model(model), config.aws.allowed_regions or ("*",)
            where = " and ".join(regions).replace("*", "every Region")
            notes.append(f"The destinations of {model} are unknown, so the policies allow it in {where}. {error}")
        # A global profile is checked against its model in the calling Region too.
        for region in (*regions, aws.region) if ANYWHERE in regions else regions:
            arns.append(f"arn:{aws.identity.partition}:bedrock:{region}::foundation-model/{base}")
    return tuple(dict.fromkeys(arns))


def _within_limit(scope: Scope, notes: list[str]) -> Scope:
    def fits(candidate: Scope) -> bool:
        return len(json.dumps(caller_policy(candidate), separators=(",", ":"))) <= MAX_POLICY_CHARACTERS

    def anywhere(arn: str) -> str:
        start, found, model = arn.partition("::foundation-model/")
        return f"{start.rpartition(':')[0]}:*{found}{model}" if found else arn

    if fits(scope):
        return scope
    scope = replace(scope, candidates=tuple(dict.fromkeys(map(anywhere, scope.candidates))))
    notes.append(
        f"To near IAM's limit of {MAX_POLICY_CHARACTERS:,} characters, the policies allow each candidate's model "
        f"in every Region.{'' if fits(scope) else ' Yours is still over it: attach its statements as two policies.'}"
    )
    return scope


def _contents(scope: Scope) -> tuple[str, ...]:
    models = "any model" if scope.config.aws.wide_jobs_role else "these models"
    return (
        *([f"bucket {scope.bucket}: private, encrypted, TLS only"] if scope.makes_bucket else []),
        *(["a KMS key for the bucket and the jobs, which AWS bills monthly"] if scope.makes_key else []),
        f"role {scope.role_name('jobs')}: lets Bedrock read and write the jobs' files and call {models}",
        f"role {scope.role_name('step')}: lets a scheduled pipeline do what `run` does",
        f"role {scope.role_name('trigger')}: lets a schedule start that pipeline",
    )


def _settings(scope: Scope) -> dict[str, str]:
    aws, schedule = scope.config.aws, scope.config.settings.schedule
    pairs = {"aws.bucket": (aws.bucket, scope.bucket), "aws.role_arn": (aws.role_arn, scope.role("jobs"))}
    if schedule:
        pairs["schedule.role_arn"] = (schedule.role_arn, scope.role("step"))
        pairs["schedule.trigger_role_arn"] = (schedule.trigger_role_arn, scope.role("trigger"))
    return {key: wanted for key, (present, wanted) in pairs.items() if present != wanted}
