"""`demo`, `init` and `schema`."""

from pathlib import Path
from typing import Annotated

import typer

from orchestrator.cli.common import evaluation, print_json, say
from orchestrator.cli.run import print_result, watched_run


def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Where to work. By default a new temporary folder.")
    ] = None,
) -> None:
    """Run the starter whole in the sandbox. No AWS account is needed.

    It exits 0 whatever the verdict.
    """
    import tempfile

    from orchestrator.api.starter import CONFIG, write_starter

    folder = folder or Path(tempfile.mkdtemp(prefix="bedrock-eval-demo-"))
    write_starter(folder)
    say(
        f"The starter is in {folder}. Its history is synthetic, and the sandbox's models are simple stand-ins.",
        aside=True,
    )
    subject = evaluation(folder / CONFIG)
    if subject.workspace().signature() is None:
        subject.sign(by="Demo")
    print_result(watched_run(subject.path, sandbox=True))


def init(folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write it.")] = Path()) -> None:
    """Write the starter out, to edit. No file is overwritten."""
    from orchestrator.api.starter import write_starter

    for path in write_starter(folder):
        say(f"Wrote {path}")
    say("Next, in that folder: `bedrock-eval sign --by NAME`, then `bedrock-eval run --sandbox`.")


def schema(judge: Annotated[bool, typer.Option("--judge", help="That of a judge's file instead.")] = False) -> None:
    """Print the JSON Schema of evaluation.yaml, for an editor."""
    from orchestrator.config.schema import json_schema
    from orchestrator.config.settings import JudgeSettings, Settings

    print_json(json_schema(JudgeSettings if judge else Settings))
