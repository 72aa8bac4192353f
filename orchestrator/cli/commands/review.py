"""`review export` and `review import`."""

from pathlib import Path
from typing import Annotated

import typer

from orchestrator.cli.commands.running import print_result
from orchestrator.cli.console import DEFAULT_CONFIG, ConfigOption, RunArgument, evaluation, say

app = typer.Typer(help="Have people mark a blind sheet of answers.", no_args_is_help=True, rich_markup_mode=None)


@app.command("export")
def export_sheet(
    run: RunArgument = None,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="CSV, TSV or xlsx.")] = Path(
        "review.csv"
    ),
    name: Annotated[
        str | None,
        typer.Option(metavar="WORD", help="The marks are human.WORD. By default correct, or what the judge needs."),
    ] = None,
    rows: Annotated[int, typer.Option(min=1, help="About how many rows. Each has every candidate's answer.")] = 100,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose answers, such as harness. By default the judge's.")
    ] = None,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Write a shuffled, stratified sheet that names no candidate and shows no score."""
    name = evaluation(config).export_review(output, run, name=name, rows=rows, source=source)
    say(
        f'Wrote {output}. Put yes, no or partly in its `mark` column, for "{name}", '
        f"then: bedrock-eval review import {output}"
    )


@app.command("import")
def import_sheet(
    sheet: Annotated[Path, typer.Argument(metavar="FILE", help="The marked sheet, as CSV, TSV or Excel.")],
    encoding: Annotated[str, typer.Option(metavar="NAME", help="Such as cp1252 or utf-16.")] = "utf-8",
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Add a sheet's marks to the run that it came from, and decide that run again.

    It exits as `run` would with the new verdict.
    """
    result = evaluation(config).import_review(sheet, encoding=encoding)
    print_result(result, config)
    raise typer.Exit(result.verdict.exit_code)
