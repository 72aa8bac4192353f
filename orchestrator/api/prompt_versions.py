"""Managed prompts, fetched once and then kept beside the samples. A numbered version never changes."""

from pathlib import Path
from typing import Any

lazy import boto3

from orchestrator.aws.connection import Aws
from orchestrator.aws.failures import AwsError
from orchestrator.common import files
from orchestrator.common.errors import InputError
from orchestrator.common.text import slug
from orchestrator.workspace.workspace import keep_out_of_git


def prompt_variant(arn: str, *, root: Path, session: boto3.Session | None, sandbox: bool) -> dict[str, Any]:
    path = root / "samples" / "managed_prompts" / f"{slug(arn.rpartition('/')[2])}-{slug(arn, 20)}.json"
    if not path.exists():
        if sandbox:
            raise InputError(f"The sandbox cannot fetch {arn}. Run `bedrock-eval sample` once with AWS credentials.")
        variant = _fetched(arn, session)
        keep_out_of_git(root / "samples")
        files.save(path, variant)
    return files.load(path, dict[str, Any], mend="Delete it, and it is fetched again.")


def _fetched(arn: str, session: boto3.Session | None) -> object:
    prompt, _, version = arn.rpartition(":")
    try:
        found = Aws(session, arn.split(":")[3]).bedrock_agent.get_prompt(promptIdentifier=prompt, promptVersion=version)
    except AwsError as error:
        if error.transient:
            raise
        raise InputError(f"`prompt.managed` is {arn}, which cannot be fetched. {error}") from None
    if not (variants := found.get("variants")):
        raise InputError(f"`prompt.managed` is {arn}, which is empty. Name another version.")
    return next((variant for variant in variants if variant["name"] == found.get("defaultVariant")), variants[0])
