"""`pilot`."""

from pathlib import Path
from typing import Annotated

import typer

from orchestrator.cli.console import DEFAULT_CONFIG, ConfigOption, JsonOption, console, evaluation, print_json, say
lazy from orchestrator.report.formats.terminal import print_pilot


def pilot(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="All the cases so far, or their counts, as any table.")],
    run: Annotated[
        str | None, typer.Option("--run", metavar="RUN", help="The run that it follows. By default the latest verdict.")
    ] = None,
    encoding: Annotated[str, typer.Option(metavar="NAME", help="Such as cp1252 or utf-16.")] = "utf-8",
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="Of a workbook.")] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonOption = False,
) -> None:
    """Test a pilot against the signed conditions.

    The result goes in the scorecard. It is safe to repeat every week. Exits 0 if they are met, 6 if they are met
    but the run has no final GO, 3 if one is not met, and 4 if it is too early.

    \b
      arm,cases,second_trip
      comparison,5200,191
      pilot,2400,49
    """
    subject = evaluation(config)
    findings = subject.import_pilot(file, run=run, encoding=encoding, sheet=sheet)
    result = findings.pilot
    assert result
    if as_json:
        print_json(result)
    else:
        say(f"{'SANDBOX run' if result.sandbox else 'Run'} {result.run}")
        print_pilot(findings, console())
        say(f"\nScorecard: {subject.folder(result.run).scorecard_path}")
    raise typer.Exit(result.exit_code)
