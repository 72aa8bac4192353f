"""Each candidate's profile and quota, found before its first call."""

from orchestrator.aws.bedrock.profiles import ensure_profile
from orchestrator.aws.bedrock.quotas import Quotas
from orchestrator.aws.connection import Aws
from orchestrator.aws.failures import AwsError
from orchestrator.config.config import Config
from orchestrator.records.jobs import Limits, Target
from orchestrator.workspace.run_folder import RunFolder


def resolve_targets(aws: Aws, config: Config, folder: RunFolder) -> dict[str, Target]:
    """A candidate that AWS refuses a profile is marked as failed, and the others go on."""
    targets, quotas, failed = folder.targets(), Quotas(aws), folder.failures()
    for candidate in config.candidates:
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
        )
    folder.save_targets(targets)
    return targets
