"""`run`, `status` and `stop`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from orchestrator.cli.console import (
    DEFAULT_CONFIG,
    CandidatesOption,
    ConfigOption,
    JsonOption,
    RunArgument,
    SandboxOption,
    console,
    evaluation,
    print_json,
    print_table,
    say,
)
from orchestrator.common.errors import EvaluationError
lazy from orchestrator.api import Result
lazy from orchestrator.cli.progress_bars import TerminalProgress
lazy from orchestrator.report.formats.terminal import print_verdict
lazy from orchestrator.report.next_step import command_line
lazy from orchestrator.runs.status import RunStatus
lazy from orchestrator.workspace.delivery import delivering

RUNS_LISTED = 15


def run(
    config: ConfigOption = DEFAULT_CONFIG,
    sandbox: SandboxOption = False,
    as_json: JsonOption = False,
    candidates: CandidatesOption = None,
    explore: Annotated[bool, typer.Option("--explore", help="Scores and no verdict. Needs no signature.")] = False,
    holdout: Annotated[bool, typer.Option("--holdout", help="The deciding run, on the rows kept back.")] = False,
    if_changed: Annotated[bool, typer.Option("--if-changed", help="Pay only for evidence that has changed.")] = False,
    detach: Annotated[bool, typer.Option("--detach", help="Launch the jobs that can start, and return.")] = False,
    afresh: Annotated[bool, typer.Option("--afresh", help="Take nothing over from an unfinished run.")] = False,
    all_rows: Annotated[
        bool, typer.Option("--all-rows", help="Under waves, measure every candidate in full. The verdict is the same.")
    ] = False,
) -> None:
    """Do everything up to the verdict. Run it again to resume.

    Exits 0 for a final GO and nothing else, 6 for a GO that is not final, 3 for NO-GO, 4 for INCONCLUSIVE,
    5 with no verdict, 2 on bad input and 1 on any other failure.

    \b
      bedrock-eval run --sandbox
      bedrock-eval run --holdout --candidate cheaper
      bedrock-eval run --if-changed --json
    """
    result = watched_run(
        config,
        sandbox=sandbox,
        candidates=candidates or (),
        explore=explore,
        holdout=holdout,
        if_changed=if_changed,
        detach=detach,
        afresh=afresh,
        all_rows=all_rows,
    )
    with delivering(result.folder):
        if as_json:
            print_json(result.verdict)
        else:
            print_result(result, config)
    raise typer.Exit(result.verdict.exit_code)


def watched_run(config: Path, *, sandbox: bool, candidates: Sequence[str] = (), **options: bool) -> Result:
    progress = TerminalProgress()
    try:
        with progress:
            return evaluation(config, sandbox=sandbox, progress=progress).run(candidates=candidates, **options)
    except KeyboardInterrupt:
        flags = " --sandbox" if sandbox else ""
        if config != DEFAULT_CONFIG:
            flags += f" --config {config}"
        lines = ["Interrupted. Every answer and job so far is kept: the same command goes on from here."]
        if running := [f"  {job.name}" for job in progress.jobs.values() if job.active]:
            lines += ["These jobs are still running:", *running, f"`bedrock-eval stop{flags}` stops them."]
        raise EvaluationError("\n".join(lines)) from None


def config_option(config: Path) -> tuple[str, ...]:
    """What a suggested command needs to find the same evaluation."""
    return () if config == DEFAULT_CONFIG else ("--config", str(config))


def print_result(result: Result, config: Path = DEFAULT_CONFIG) -> None:
    if result.findings:
        print_verdict(result.findings, console(), config_option(config))
        say(f"\nThe tables: {command_line(('report', *config_option(config)))}")
        say(f"Scorecard: {result.folder / 'scorecard.html'}")
        return
    say(f"{'SANDBOX run' if result.verdict.sandbox else 'Run'} {result.verdict.run} has no verdict yet.")
    for line in result.verdict.waiting:
        say(f"  {line}")
    say("Repeat the command, with or without --detach, to go on.")


def status(
    run: RunArgument = None,
    config: ConfigOption = DEFAULT_CONFIG,
    sandbox: SandboxOption = False,
    as_json: JsonOption = False,
) -> None:
    """List the runs, and show one run's calls and jobs."""
    subject = evaluation(config, sandbox=sandbox)
    runs = subject.runs()
    shown = subject.status(run) if runs or run else None
    if as_json:
        print_json([shown if shown and other.run == shown.run else other for other in runs])
    elif shown is None:
        say("There is no run yet. Start one with `bedrock-eval run`.")
    else:
        rows = [(r.run, f"{r.at:%Y-%m-%d %H:%M} UTC", r.slice, _state(r)) for r in runs[-RUNS_LISTED:]]
        print_table(("Run", "Started", "Rows", "State"), rows, text_columns=4)
        _print_work(shown)


def stop(run: RunArgument = None, config: ConfigOption = DEFAULT_CONFIG, sandbox: SandboxOption = False) -> None:
    """Stop a run and its jobs. The next run keeps what was finished.

    Without RUN, it stops every run that may still be at work.
    """
    for stopped in evaluation(config, sandbox=sandbox).stop(run):
        say(f"Run {stopped.run}: {_state(stopped)}.")
        _print_work(stopped)


def _state(run: RunStatus) -> str:
    state = "GO, not final" if run.state == "GO" and not run.final else run.state
    return f"{state} (SANDBOX)" if run.sandbox else state


def _print_work(run: RunStatus) -> None:
    if run.calls or run.jobs:
        say(f"\nIn {run.run}:")
    for candidate, rows in run.calls.items():
        say(f"{candidate}, calls: {rows:,} rows done")
    if run.jobs:
        jobs = [(job.candidate, job.kind, job.status, job.name) for job in run.jobs]
        print_table(("Candidate", "Job", "Status", "Name"), jobs, text_columns=4)
    for job in run.jobs:
        if job.failure:
            say(f"{job.name}: {job.failure}")
