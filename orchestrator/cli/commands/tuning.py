"""`try` and `mistakes`: the loop in which a prompt is improved."""

from typing import Annotated

import typer

from orchestrator.cli.console import (
    DEFAULT_CONFIG,
    CandidatesOption,
    ConfigOption,
    JsonOption,
    SandboxOption,
    console,
    evaluation,
    print_json,
)
from orchestrator.common.errors import EvaluationError
lazy from orchestrator.cli.progress_bars import NotesOnly
lazy from orchestrator.common.wording import listed
lazy from orchestrator.report.formats.mistakes_terminal import print_mistakes
lazy from orchestrator.report.formats.tryout_terminal import TryoutPrinter, print_requests

CategoryOption = Annotated[str | None, typer.Option(metavar="NAME", help="Only this category's rows.")]


def try_rows(
    rows: Annotated[int | None, typer.Option(metavar="N", help="How many rows: 5, or up to 50.")] = None,
    candidates: CandidatesOption = None,
    category: CategoryOption = None,
    ids: Annotated[list[str] | None, typer.Option("--id", metavar="ID", help="This row. It may be repeated.")] = None,
    wrong: Annotated[bool, typer.Option("--wrong", help="Only rows that were wrong in the last run.")] = False,
    show_request: Annotated[bool, typer.Option("--show-request", help="Print each request, and send none.")] = False,
    config: ConfigOption = DEFAULT_CONFIG,
    sandbox: SandboxOption = False,
    as_json: JsonOption = False,
) -> None:
    """Ask about a few rows of the working sample, and show each reply.

    It needs no signature, launches no job and gives no verdict. Later reports count it as tuning.

    \b
      bedrock-eval try --wrong --candidate cheaper
      bedrock-eval try --rows 1 --show-request
    """
    subject = evaluation(config, sandbox=sandbox, progress=NotesOnly())
    names, named = candidates or (), ids or ()
    if show_request:
        requests = subject.requests(rows, candidates=names, category=category, ids=named, wrong=wrong)
        if as_json:
            print_json(requests)
        else:
            print_requests(requests, console())
        return
    printer = TryoutPrinter(console())
    on_row = None if as_json else printer.row
    tryout = subject.try_rows(rows, candidates=names, category=category, ids=named, wrong=wrong, on_row=on_row)
    if as_json:
        print_json(tryout)
    else:
        printer.close(tryout)
    if tryout.silent:
        raise EvaluationError(f"No reply came from {listed(tryout.silent)}. Each row says why.")


def mistakes(
    run: Annotated[
        str | None, typer.Argument(metavar="[RUN]", help="By default the latest on the working sample.")
    ] = None,
    candidate: Annotated[str | None, typer.Option(metavar="NAME", help="Only this candidate.")] = None,
    category: CategoryOption = None,
    full: Annotated[bool, typer.Option("--all", help="Every mistake, label and wrong row.")] = False,
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonOption = False,
) -> None:
    """Show what goes wrong, costliest first, with rows to read.

    It reads a finished run and calls nothing. The hold-out's rows are shown only if you name its run.

    \b
      bedrock-eval mistakes --candidate cheaper --category phone
    """
    found = evaluation(config).mistakes(run, candidate=candidate, category=category)
    if as_json:
        print_json(found)
    else:
        print_mistakes(found, console(), full=full)
