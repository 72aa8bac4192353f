"""Freezing the pool of past cases beside a draw, so that a history that grows or is absent changes no prompt."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.config.config import Config
from orchestrator.dataset.history.shortlist import spare_rows
from orchestrator.dataset.sampling.label_list import LOOKED_AT, listable_labels
from orchestrator.dataset.sampling.ledger_marks import ledger_of
from orchestrator.records.pool import PastCase, Pool
from orchestrator.records.rows import Draw, Ledger


def with_pool(config: Config, root: Path, draw: Draw, ledger: Ledger, others: Sequence[Ledger]) -> Draw:
    """What `others` hold out stays unseen too. A drawn row whose text was edited since is known by its id."""
    held = {mark for each in (ledger, *others) for mark in each.holdout}
    drawn = {row.id for row in (*draw.working.rows, *draw.holdout.rows)}
    found = spare_rows(config, root, draw, ledger_of(ledger.working, held), limit=LOOKED_AT)
    spare = [row for row in found if row.id not in drawn]
    cases = tuple(PastCase(row.text, row.truth, row.date, row.group) for row in spare)
    return replace(draw, pool=Pool(cases=cases, labels=listable_labels(draw, spare)))
