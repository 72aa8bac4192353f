"""Candidates and a judge that a Region has: from its own list, or failing that from the User Guide's tables."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import msgspec
lazy import boto3

from orchestrator.aws.bedrock.evaluation_jobs import region_has_jobs
from orchestrator.aws.bedrock.models import JUDGES, Models
from orchestrator.aws.connection import Aws
from orchestrator.aws.failures import AwsError, CredentialsError, translated
from orchestrator.common.errors import InputError
from orchestrator.config.keys.value_types import Region
from orchestrator.scaffold import known_models
from orchestrator.scaffold.known_models import HAIKU, NOVA_LITE, NOVA_PRO, SONNET

FALLBACK_REGION = "us-east-1"

_WANTED = {
    "larger": (SONNET, NOVA_PRO, "mistral.mistral-large-2402-v1:0"),
    "cheaper": (NOVA_LITE, HAIKU, "amazon.nova-2-lite-v1:0", "amazon.nova-micro-v1:0"),
}


@dataclass(frozen=True, kw_only=True)
class ModelChoice:
    """The models and jobs that `init` proposes.

    `candidates` has a model id by name. There is no `judge` without `jobs`. `notes` says how they were chosen.
    """

    region: str
    candidates: dict[str, str]
    jobs: bool
    judge: str | None
    notes: tuple[str, ...]


def region_to_use(given: str | None, session: boto3.Session | None) -> str:
    with translated("Reading the AWS settings"):
        usual = None if session else os.environ.get("AWS_REGION")
        region = given or usual or (session or boto3.Session()).region_name or FALLBACK_REGION
    try:
        msgspec.convert(region, Region)
    except msgspec.ValidationError:
        raise InputError(f'"{region}" is not a Region. Give one such as --region ap-southeast-2.') from None
    return region


def choose_models(region: str, session: boto3.Session | None) -> ModelChoice:
    aws = Aws(session, region, attempts=2, timeout=5)
    models = Models(aws)
    try:
        usable = models.usable()
        ids = {each.model: each.id for each in reversed(usable)}
        judges = {each.model: each.id for each in reversed(usable) if models.fits_a_judge(each.id)}
        jobs, source = region_has_jobs(aws), f"The models are from those that {region} lists today."
    except (AwsError, CredentialsError) as error:
        ids = judges = known_models.ids_in(region)
        jobs = region in known_models.JOB_REGIONS
        cause = error.code if isinstance(error, AwsError) else "no credentials"
        source = f"AWS could not be asked ({cause}), so the models are those that {region} had in {known_models.AS_OF}."
    candidates = {name: found for name, wanted in _WANTED.items() if (found := _first(wanted, ids))}
    if not candidates:
        raise InputError(f"`init` knows none of the models in {region}. Give another --region, and then edit the file.")
    # A model tends to favour its own answers.
    judge = _first(sorted(JUDGES, key=lambda model: ids.get(model) in candidates.values()), judges) if jobs else None
    notes = [f"The Region is {region}. {source}"]
    if not jobs:
        notes.append(f"{region} was not found to have evaluation jobs, so the harness alone scores the models.")
    return ModelChoice(region=region, candidates=candidates, jobs=jobs, judge=judge, notes=tuple(notes))


def _first(wanted: Iterable[str], ids: Mapping[str, str]) -> str | None:
    return next((ids[model] for model in wanted if model in ids), None)
