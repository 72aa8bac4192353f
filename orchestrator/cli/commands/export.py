"""`export`: the chosen request, for production."""

from pathlib import Path
from typing import Annotated

import typer

from orchestrator.cli.console import DEFAULT_CONFIG, ConfigOption, RunArgument, evaluation, say


def export(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="A new folder, or an earlier export.")],
    run: RunArgument = None,
    candidate: Annotated[str | None, typer.Option(metavar="NAME", help="Needed for one that has no GO.")] = None,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Write the chosen candidate's request, for production.

    It is a Python package that sends the Converse call that the run measured, and reads the reply in the same way.
    """
    say(evaluation(config).export(output, run, candidate=candidate).standing)
    say(f"Wrote {output}. Its README.md has the model, the quota to ask for, and how to call it.")
