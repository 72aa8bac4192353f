"""Everything that one evaluation touches in an account, by name. Names are fixed, so policies can precede them."""

from dataclasses import dataclass

from orchestrator.aws.connection import Identity
from orchestrator.aws.metering.invocation_log import Logging
from orchestrator.aws.ownership import resource_name
from orchestrator.common.text import slug
from orchestrator.config.config import Config


def default_bucket(config: Config, identity: Identity) -> str:
    return f"bedrock-eval-{slug(config.settings.name, 20)}-{identity.account}-{config.aws.region}"


@dataclass(frozen=True, kw_only=True)
class Scope:
    """What an evaluation's policies must cover.

    `candidates` and `judge` hold the ARNs that a call to them is checked against: profiles and destinations.
    """

    config: Config
    identity: Identity
    bucket: str
    makes_bucket: bool
    makes_key: bool
    candidates: tuple[str, ...]
    judge: tuple[str, ...]
    logging: Logging | None
    flow_output: str | None = None
    """The bucket and folder in which a human job's flow definition keeps its ratings."""

    def arn(self, service: str, resource: str) -> str:
        return f"arn:{self.identity.partition}:{service}:{self.config.aws.region}:{self.identity.account}:{resource}"

    def s3(self, path: str) -> str:
        return f"arn:{self.identity.partition}:s3:::{path}"

    @property
    def folder(self) -> str:
        """The ARN of the evaluation's own folder in the bucket, with its last slash."""
        return self.s3(f"{self.bucket}/{self.config.aws.prefix}/{slug(self.config.settings.name)}/")

    @property
    def project(self) -> str:
        """A call that names no Bedrock project is checked against this one too."""
        return self.arn("bedrock", "project/default")

    @property
    def pipeline(self) -> str:
        return self.arn("sagemaker", f"pipeline/{resource_name(self.config)}")

    @property
    def schedule(self) -> str:
        return self.arn("scheduler", f"schedule/default/{resource_name(self.config)}")

    def role_name(self, purpose: str) -> str:
        """With the Region in it, since roles are global and stacks are not."""
        return f"bedrock-eval-{slug(self.config.settings.name, 24)}-{self.config.aws.region}-{purpose}"

    def role(self, purpose: str) -> str:
        return f"arn:{self.identity.partition}:iam::{self.identity.account}:role/{self.role_name(purpose)}"
