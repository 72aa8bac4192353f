"""Giving rows that are already drawn the context columns that were named since."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from orchestrator.common.errors import InputError
from orchestrator.config.config import Config
from orchestrator.dataset.history.scan import Keeping
from orchestrator.dataset.history.shortlist import read_history
from orchestrator.records.rows import Draw, Row, Sample


def with_context(config: Config, root: Path, draw: Draw, had: Mapping[str, str]) -> Draw:
    """`had` is the `history.context` that the rows were read with. Cells that they have already stay as they are."""
    wanted = config.settings.history.context
    kept = {variable: column for variable, column in had.items() if wanted.get(variable) == column}
    today = _rows_today(config, root, draw, kept | wanted) if kept != wanted else None

    def completed(row: Row) -> Row:
        found = row if today is None else today.get(row.id)
        if found is None or found.text != row.text:
            raise InputError(
                f"{config.document.point_at('history', 'context')} has a new column, but "
                f"{config.settings.history.path} no longer has every signed row with the text that it had. Add the "
                "column to the export that was signed, or draw again with `bedrock-eval sample --redraw`."
            )
        return replace(row, context={name: (row if name in kept else found).context[name] for name in wanted})

    def side(sample: Sample) -> Sample:
        return replace(sample, rows=tuple(map(completed, sample.rows)))

    return replace(draw, working=side(draw.working), holdout=side(draw.holdout), context=dict(wanted))


def _rows_today(config: Config, root: Path, draw: Draw, context: dict[str, str]) -> dict[str, Row]:
    """Rows that lack ids and are alike are numbered by their context, so the older columns must come first in it."""
    settings = replace(config.settings, history=replace(config.settings.history, context=context))
    ids = frozenset(row.id for row in (*draw.working.rows, *draw.holdout.rows))
    keeping = Keeping(most=len(ids), only=ids, sparing=False)
    history = read_history(replace(config, settings=settings), root, keeping, as_format_1=draw.format == 1)
    return {row.id: row for stratum in history.tally.counted_strata() for row in history.rows(stratum.category)}
