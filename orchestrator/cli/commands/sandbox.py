"""`sandbox`."""

import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from orchestrator.cli.console import DEFAULT_CONFIG, ConfigOption, evaluation, say
lazy from orchestrator.api.sandboxed import DEFAULT_REGION, sandboxed
lazy from orchestrator.sandbox import Sandbox, Script


def sandbox(
    config: ConfigOption = DEFAULT_CONFIG,
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1. 0 picks a free one.")] = 0,
    script: Annotated[Path | None, typer.Option(metavar="FILE", help="JSON: answers, faults, quotas.")] = None,
) -> None:
    """Serve a local stand-in for AWS to boto3, until Ctrl-C.

    With a configuration, its models learn from the rows outside the sample. It makes a bucket and a role of its
    own, and prints them for you to put in the configuration.
    """
    scripted = Script.read(script) if script else Script()
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        if config.exists() or config != DEFAULT_CONFIG:
            served, workspace = stack.enter_context(
                sandboxed(evaluation(config).workspace(), script=scripted, port=port)
            )
            aws = workspace.config.aws
            region = aws.region
            say(
                f"For the configuration: aws: {{region: {region}, bucket: {aws.bucket}, role_arn: {aws.role_arn}}}",
                aside=True,
            )
        else:
            served, region = stack.enter_context(Sandbox(Path(".sandbox"), script=scripted, port=port)), DEFAULT_REGION
            say(f"There is no {config} to learn from, so only scripted replies will be answers.", aside=True)
        for name, value in served.environment(region).items():
            say(f"{name}={value}")
        say(f"SANDBOX at {served.url}. Set the variables above for its clients. Ctrl-C stops it.", aside=True)
        while True:
            time.sleep(3600)
