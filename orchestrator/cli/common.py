"""The options that commands share, and their ways of printing."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from rich.console import Console

    from orchestrator.api import Evaluation, Progress

DEFAULT_CONFIG = Path("evaluation.yaml")
UNFOLDED = 10_000

ConfigOption = Annotated[Path, typer.Option("--config", "-c", metavar="PATH", help="The configuration file.")]
SandboxOption = Annotated[bool, typer.Option("--sandbox", help="Use a local stand-in for AWS. It costs nothing.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
ByOption = Annotated[str, typer.Option("--by", metavar="NAME", help="Who is agreeing to this.")]
RunArgument = Annotated[
    str | None, typer.Argument(metavar="[RUN]", help="A run's id, part of it, or its folder. By default the latest.")
]


def evaluation(config: Path, *, sandbox: bool = False, progress: Progress | None = None) -> Evaluation:
    from orchestrator.api import Evaluation

    return Evaluation(config, sandbox=sandbox, progress=progress)


def console(*, aside: bool = False) -> Console:
    """Standard output, or with `aside` standard error. Nothing printed to it is taken for markup."""
    from rich.console import Console

    return Console(stderr=aside, markup=False, emoji=False, highlight=False)


def say(message: str = "", *, aside: bool = False) -> None:
    from orchestrator.records.text import printable

    typer.echo(printable(message), err=aside)


def print_json(record: object) -> None:
    from orchestrator.records.files import as_json

    typer.echo(as_json(record), nl=False)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, text_columns: int = 1) -> None:
    """The first `text_columns` are set left, and the figures after them right."""
    from rich.table import Table

    from orchestrator.records.text import printable

    table = Table(box=None, pad_edge=False)
    for index, name in enumerate(header):
        table.add_column(name, justify="left" if index < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*(printable(f"{cell:,}" if isinstance(cell, int) else str(cell)) for cell in row))
    out = console()
    if not out.is_terminal:
        out.width = UNFOLDED  # So that a script gets each id and name whole.
    out.print(table)
