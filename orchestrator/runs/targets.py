"""Each candidate's profile and quota, found before its first call."""

from contextlib import suppress

from orchestrator.aws.bedrock.models import Models
from orchestrator.aws.bedrock.profiles import Profile, ensure_profile
from orchestrator.aws.bedrock.quotas import Quotas
from orchestrator.aws.connection import Aws
from orchestrator.aws.failures import AwsError
from orchestrator.config.candidate import Candidate
from orchestrator.config.config import Config
from orchestrator.records.jobs import Limits, Retirement, Target
from orchestrator.workspace.run_folder import RunFolder


def resolve_targets(aws: Aws, config: Config, folder: RunFolder) -> dict[str, Target]:
    """A candidate that AWS refuses a profile, or gives a quota of zero, is marked as failed, and the others go on."""
    targets, failed, models = folder.targets(), folder.failures(), Models(aws)
    quotas = Quotas(aws, models)
    for candidate in config.model_candidates:
        if candidate.name in failed:
            continue
        try:
            profile = ensure_profile(aws, config, candidate)
        except AwsError as error:
            if error.transient:
                raise
            first = next(piece for piece in folder.manifest.pieces if piece.candidate == candidate.name)
            folder.piece(first).end(failure=str(error))
            continue
        targets[candidate.name] = Target(
            profile_arn=profile.arn,
            model=profile.model,
            destinations=profile.destinations,
            limits=quotas.limits(config, candidate, profile) if config.settings.harness else Limits(),
            retirement=_retirement(models, profile),
        )
        pieces = (folder.piece(piece) for piece in folder.manifest.pieces if piece.candidate == candidate.name)
        unfinished = next((piece for piece in pieces if piece.ending() is None), None)
        if unfinished and (zero := _zero_quota(quotas, config, candidate, profile)):
            unfinished.end(failure=zero)
    folder.save_targets(targets)
    return targets


def _retirement(models: Models, profile: Profile) -> Retirement | None:
    with suppress(AwsError):
        return models.foundation(profile.model).retirement
    return None


def _zero_quota(quotas: Quotas, config: Config, candidate: Candidate, profile: Profile) -> str | None:
    """A limit in the configuration overrules Service Quotas."""
    own, shared = candidate.settings.quota, config.settings.quota
    if not (own.tokens_per_minute or (shared and shared.tokens_per_minute)):
        with suppress(AwsError):
            return quotas.zero(profile, own.code)
    return None
