"""The options that commands share, and their ways of printing."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer
lazy from rich.console import Console
lazy from rich.table import Table

lazy from orchestrator.api import Evaluation, Progress
lazy from orchestrator.common.files import as_json
lazy from orchestrator.common.text import printable

DEFAULT_CONFIG = Path("evaluation.yaml")
UNFOLDED = 10_000

ConfigOption = Annotated[Path, typer.Option("--config", "-c", metavar="PATH", help="The configuration file.")]
SandboxOption = Annotated[bool, typer.Option("--sandbox", help="Use a local stand-in for AWS. It costs nothing.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
ByOption = Annotated[str, typer.Option("--by", metavar="NAME", help="Who is agreeing to this.")]
CandidatesOption = Annotated[
    list[str] | None, typer.Option("--candidate", metavar="NAME", help="Only this candidate. It may be repeated.")
]
RunArgument = Annotated[
    str | None, typer.Argument(metavar="[RUN]", help="A run's id, part of it, or its folder. By default the latest.")
]


def evaluation(config: Path, *, sandbox: bool = False, progress: Progress | None = None) -> Evaluation:
    return Evaluation(config, sandbox=sandbox, progress=progress)


def console(*, aside: bool = False) -> Console:
    """Standard output, or with `aside` standard error. Nothing printed to it is taken for markup."""
    return Console(stderr=aside, markup=False, emoji=False, highlight=False)


def say(message: str = "", *, aside: bool = False) -> None:
    typer.echo(printable(message), err=aside)


def print_json(record: object) -> None:
    typer.echo(as_json(record), nl=False)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, text_columns: int = 1) -> None:
    """The first `text_columns` are set left, and the figures after them right."""
    table = Table(box=None, pad_edge=False)
    for index, name in enumerate(header):
        table.add_column(name, justify="left" if index < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*(printable(f"{cell:,}" if isinstance(cell, int) else str(cell)) for cell in row))
    out = console()
    if not out.is_terminal:
        out.width = UNFOLDED  # So that a script gets each id and name whole.
    out.print(table)
