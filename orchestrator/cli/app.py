"""The commands, in the order in which a user meets them, and the one place where errors become exit codes."""

from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from orchestrator.cli.commands import (
    account,
    export,
    piloting,
    planning,
    reporting,
    review,
    running,
    sampling,
    sandbox,
    schedule,
    starting,
    tuning,
    usage,
)
from orchestrator.cli.console import say
from orchestrator.common.errors import EvaluationError
from orchestrator.common.signals import signals_as_interrupts
from orchestrator.common.version import VERSION


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            with signals_as_interrupts():
                return super().invoke(ctx)
        except EvaluationError as error:
            message, code = str(error), error.exit_code
        except BrokenPipeError:
            raise
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            message, code = f"{where}{error.strerror or error}. Mend that and repeat the command.", 1
        except KeyboardInterrupt:
            message, code = "Interrupted.", 1
        say(f"Error: {message}", aside=True)
        raise typer.Exit(code)


app = typer.Typer(cls=_Commands, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"bedrock-eval {VERSION}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Go or no-go for Amazon Bedrock models, from your own history, against a criterion signed beforehand.

    \b
      bedrock-eval demo             see it all, with no AWS account
      bedrock-eval init             write a configuration to edit
      bedrock-eval sign --by NAME   agree on the criterion
      bedrock-eval run              get the verdict
    """


app.command()(starting.demo)
app.command()(starting.init)
app.command()(account.setup)
app.command()(account.doctor)
app.command()(sampling.sample)
app.command()(planning.plan)
app.command()(sampling.sign)
app.command("try")(tuning.try_rows)
app.command()(running.run)
app.command()(running.status)
app.command()(running.stop)
app.command()(tuning.mistakes)
app.command()(reporting.report)
app.command()(reporting.compare)
app.command()(reporting.accept)
app.command()(export.export)
app.command()(piloting.pilot)
app.add_typer(review.app, name="review")
app.command()(usage.usage)
app.command()(account.cleanup)
app.add_typer(schedule.app, name="schedule")
app.command()(sandbox.sandbox)
app.command()(starting.schema)
