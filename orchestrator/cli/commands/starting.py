"""`demo`, `init` and `schema`."""

from pathlib import Path
from typing import Annotated
lazy import tempfile

import typer

from orchestrator.cli.commands.running import print_result, watched_run
from orchestrator.cli.console import evaluation, print_json, say
lazy from orchestrator.common.errors import InputError
lazy from orchestrator.config.keys.source_keys import JudgeSettings
lazy from orchestrator.config.schema import json_schema
lazy from orchestrator.config.settings import Settings
lazy from orchestrator.scaffold.from_history import write_fitted
lazy from orchestrator.scaffold.starter import CONFIG, write_starter


def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Where to work. By default a new temporary folder.")
    ] = None,
) -> None:
    """Run the starter whole in the sandbox. No AWS account is needed.

    It exits 0 whatever the verdict.
    """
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


def init(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write it.")] = Path(),
    history: Annotated[Path | None, typer.Option(metavar="FILE", help="Fit a configuration to this table.")] = None,
    text: Annotated[str | None, typer.Option(metavar="COLUMN", help="What the model is asked about.")] = None,
    truth: Annotated[str | None, typer.Option(metavar="COLUMN", help="The right label or list.")] = None,
    category: Annotated[str | None, typer.Option(metavar="COLUMN", help="What each floor applies to.")] = None,
    region: Annotated[str | None, typer.Option(metavar="NAME", help="By default that of your AWS settings.")] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Of a text file, if not UTF-8.")] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="Of a workbook with several tables.")] = None,
) -> None:
    """Write the starter out, or a configuration fitted to your own history. No file is overwritten.

    With --history, the columns that you do not name are guessed, and each guess is marked CHECK.

    \b
      bedrock-eval init
      bedrock-eval init --history callouts.csv --region ap-southeast-2
    """
    columns = {role: name for role, name in {"text": text, "truth": truth, "category": category}.items() if name}
    if history:
        done = write_fitted(folder, history, columns=columns, region=region, encoding=encoding or "utf-8", sheet=sheet)
        paths, guesses = done.paths, ["", "Guessed, and marked CHECK in evaluation.yaml:", *done.guesses, ""]
        steps = "`bedrock-eval setup`, `bedrock-eval sign --by NAME`, then `bedrock-eval run`"
    elif columns or region or encoding or sheet:
        raise InputError("Those options describe a history of your own. Name it with --history FILE.")
    else:
        paths, guesses = write_starter(folder), []
        steps = "`bedrock-eval sign --by NAME`, then `bedrock-eval run --sandbox`"
    say("\n".join([*(f"Wrote {path}" for path in paths), *guesses, f"Next, in that folder: {steps}."]))


def schema(judge: Annotated[bool, typer.Option("--judge", help="That of a judge's file instead.")] = False) -> None:
    """Print the JSON Schema of evaluation.yaml, for an editor."""
    print_json(json_schema(JudgeSettings if judge else Settings))
