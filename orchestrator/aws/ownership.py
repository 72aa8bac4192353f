"""The name and the tag by which an evaluation's own resources are told from everything else in an account."""

from collections.abc import Mapping

from orchestrator.common.text import slug
from orchestrator.config.config import Config

EVALUATION_TAG = "bedrock-eval:evaluation"
CANDIDATE_TAG = "bedrock-eval:candidate"


def resource_name(config: Config) -> str:
    """Of the stack, and of the pipeline and its schedule."""
    return f"bedrock-eval-{slug(config.settings.name)}"


def own_tag(config: Config) -> dict[str, str]:
    return {EVALUATION_TAG: slug(config.settings.name)}


def all_tags(config: Config) -> dict[str, str]:
    return {**config.aws.tags, **own_tag(config)}


def is_own(config: Config, tags: Mapping[str, str]) -> bool:
    return own_tag(config).items() <= tags.items()
