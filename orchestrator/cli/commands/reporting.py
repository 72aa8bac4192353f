"""`report`, `compare` and `accept`: what is done with finished runs."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, cast

import typer

from orchestrator.cli.commands.running import config_option, print_result
from orchestrator.cli.console import (
    DEFAULT_CONFIG,
    ByOption,
    ConfigOption,
    JsonOption,
    RunArgument,
    console,
    evaluation,
    print_json,
    say,
)
lazy from orchestrator.common.errors import InputError
lazy from orchestrator.common.files import is_read_only, write_whole
lazy from orchestrator.report.formats.forms import Form, render_parts
lazy from orchestrator.report.formats.terminal import print_comparison, print_scorecard
lazy from orchestrator.workspace.outputs import ignore_in_git, require_safe_output

_NOT_TEXT = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".pdf", ".docx", ".gz", ".zip", ".py")


class Format(StrEnum):
    TEXT = "text"
    HTML = "html"
    HTML_NO_TEXT = "html-no-text"
    MARKDOWN = "markdown"
    CSV = "csv"
    JUNIT = "junit"


def report(
    run: RunArgument = None,
    config: ConfigOption = DEFAULT_CONFIG,
    form: Annotated[Format, typer.Option("--format", "-f", help="html-no-text leaves out every row.")] = Format.TEXT,
    full: Annotated[bool, typer.Option("--full", help="Print every table and all the arithmetic.")] = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write it here.")] = None,
) -> None:
    """Rebuild a run's scorecard from its folder, offline.

    By default it prints the scorecard, and writes scorecard.html and decision.md again.

    \b
      bedrock-eval report
      bedrock-eval report runs/20270131-090000-1a2b --format junit -o checks.xml
    """
    if form is Format.TEXT and output:
        raise InputError("--output needs a --format: html, html-no-text, markdown, csv or junit.")
    if output:
        require_safe_output(output, config)
        if output.suffix.lower() in _NOT_TEXT:
            raise InputError(f"--format {form} is text, which would not open as {output.suffix}. Name another file.")
    if form is Format.TEXT:
        _print_and_rewrite(config, run, full=full)
        return
    content = map(str.encode, render_parts(evaluation(config).findings(run), cast("Form", form.value)))
    if output:
        write_whole(output, content)
        if form in (Format.HTML, Format.CSV):
            ignore_in_git(output, config.parent)
    else:
        for part in content:
            typer.echo(part, nl=False)


def _print_and_rewrite(config: Path, run: str | None, *, full: bool) -> None:
    subject, options = evaluation(config), config_option(config)
    try:
        result = subject.rewrite_reports(run)
    except OSError as error:
        if not is_read_only(error):
            raise
        print_scorecard(subject.findings(run), console(), full=full, options=options)
        say("\nThe run's folder is read-only, so scorecard.html and decision.md were not written again.", aside=True)
        return
    if result.findings is None:
        print_result(result, config)
        return
    print_scorecard(result.findings, console(), full=full, options=options)
    say(f"\nScorecard: {result.folder / 'scorecard.html'}")


def compare(
    run: RunArgument = None,
    against: Annotated[
        str | None, typer.Argument(metavar="[AGAINST]", help="By default the accepted run, else the one before.")
    ] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonOption = False,
) -> None:
    """Show what changed between two runs, and which rows flipped."""
    findings = evaluation(config).compare(run, against=against)
    if as_json:
        print_json(findings.comparison)
    else:
        print_comparison(findings, console())


def accept(
    run: Annotated[str, typer.Argument(metavar="RUN", help="The run that decided, or `latest`.")],
    by: ByOption,
    candidate: Annotated[str | None, typer.Option(metavar="NAME", help="By default the recommended one.")] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why, if it has no final GO.")] = None,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Record that you are putting a candidate to use.

    From then on the exit code of `run` follows that candidate, and later runs are compared with this one until
    you accept another. Anything but a final GO needs a --reason, which every later report shows.
    """
    accepted = evaluation(config).accept(run, by=by, candidate=candidate, reason=reason)
    say(f"{accepted.by} accepted {accepted.candidate}{', for SANDBOX runs only' if accepted.sandbox else ''}.")
    say(f"Later runs take their verdict from it, and are compared with run {accepted.reference}.")
