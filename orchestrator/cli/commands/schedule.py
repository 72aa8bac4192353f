"""`schedule create`, `update`, `publish`, `show` and `remove`."""

from typing import Annotated

import typer

from orchestrator.cli.console import DEFAULT_CONFIG, ConfigOption, JsonOption, evaluation, print_json, print_table, say
lazy from orchestrator.schedule.pipeline import ScheduleStatus

app = typer.Typer(
    help="Re-evaluate on a schedule, as a SageMaker pipeline.", no_args_is_help=True, rich_markup_mode=None
)

DefinitionOnly = Annotated[bool, typer.Option("--dry-run", help="Print the pipeline's definition. No AWS call.")]
ListOnly = Annotated[bool, typer.Option("--dry-run", help="List the files or resources, and change nothing in AWS.")]


@app.command()
def create(config: ConfigOption = DEFAULT_CONFIG, dry_run: DefinitionOnly = False) -> None:
    """Publish the evaluation, and make the pipeline and its schedule.

    Each execution does `run --if-changed`, and fails without a final GO. This needs the `sagemaker` extra,
    a `schedule` block and `aws.state: s3`.

    \b
      bedrock-eval schedule create --dry-run
    """
    schedule = evaluation(config).schedule()
    if dry_run:
        typer.echo(schedule.definition(), nl=False)
    else:
        _print_standing(schedule.create())


@app.command()
def update(config: ConfigOption = DEFAULT_CONFIG, dry_run: DefinitionOnly = False) -> None:
    """Publish again, and bring the pipeline to this version and the `schedule` block."""
    schedule = evaluation(config).schedule()
    if dry_run:
        typer.echo(schedule.definition(), nl=False)
    else:
        _print_standing(schedule.update())


@app.command()
def publish(config: ConfigOption = DEFAULT_CONFIG, dry_run: ListOnly = False) -> None:
    """Upload the configuration, prompts and signed rows that executions read.

    Do it after a prompt or a signature changes. The history is not uploaded.
    """
    published = evaluation(config).schedule().publish(dry_run=dry_run)
    _print_list("Would publish" if dry_run else "Published, for every execution from now on", published)


@app.command()
def show(config: ConfigOption = DEFAULT_CONFIG, as_json: JsonOption = False) -> None:
    """Show the schedule, its last verdict and its latest executions."""
    standing = evaluation(config).schedule().show()
    if as_json:
        print_json(standing)
    else:
        _print_standing(standing)


@app.command()
def remove(config: ConfigOption = DEFAULT_CONFIG, dry_run: ListOnly = False) -> None:
    """Delete the schedule, the pipeline and what was published. Runs and signatures stay."""
    if removed := evaluation(config).schedule().remove(dry_run=dry_run):
        _print_list("Would remove" if dry_run else "Removed", removed)
    else:
        say("There is nothing to remove.")


def _print_list(heading: str, names: list[str]) -> None:
    say(f"{heading}:")
    for name in names:
        say(f"  {name}")


def _print_standing(standing: ScheduleStatus) -> None:
    say(f"Pipeline: {standing.pipeline_arn}")
    say(f"{standing.description}.")
    if standing.when:
        say(f"Schedule: {standing.when}, {standing.timezone}{'' if standing.enabled else ', PAUSED'}.")
    else:
        say("It has no schedule. `bedrock-eval schedule update` makes one.")
    if standing.next_at:
        say(f"Next execution: {standing.next_at:%Y-%m-%d %H:%M %Z}.")
    say(f"Last verdict: {standing.last.message if standing.last else 'none yet.'}")
    if standing.executions:
        rows = [(f"{e.at:%Y-%m-%d %H:%M %Z}", e.status, e.failure or "") for e in standing.executions]
        print_table(("Started", "Status", "Why"), rows, text_columns=3)
