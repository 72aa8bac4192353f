"""The checks that a run makes before it uploads or spends anything."""

from orchestrator.aws.connection import Aws
from orchestrator.config.config import Config
from orchestrator.records.errors import InputError


def require_ready(aws: Aws, config: Config) -> None:
    settings = config.aws
    if config.sources == ("harness",):
        return
    if not (settings.bucket and settings.role_arn):
        raise InputError(f"{config.document.point_at('aws')} needs `bucket` and `role_arn` for jobs.")
    if (owner := settings.role_arn.split(":")[4]) != aws.identity.account:
        raise InputError(
            f"{config.document.point_at('aws', 'role_arn')} is in account {owner}, but you are signed in to "
            f"{aws.identity.account}. Bedrock takes only a role of the caller's own account."
        )
