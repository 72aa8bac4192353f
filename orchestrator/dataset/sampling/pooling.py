"""Freezing the pool of past cases beside a draw, so that a history that grows or is absent changes no prompt."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.config.config import Config
from orchestrator.dataset.history.shortlist import spare_rows
from orchestrator.dataset.sampling.label_list import LOOKED_AT, listable_labels
from orchestrator.dataset.sampling.ledger_marks import ledger_of
from orchestrator.records.likeness import text_key
from orchestrator.records.pool import PastCase, Pool
from orchestrator.records.rows import Draw, Ledger, Row

_NOT_A_WORD = re.compile(r"[\W_]+")


def with_pool(config: Config, root: Path, draw: Draw, ledger: Ledger, others: Sequence[Ledger]) -> Draw:
    """What `others` hold out stays unseen too. A drawn row whose text was edited since is known by its id."""
    held = {mark for each in (ledger, *others) for mark in each.holdout}
    drawn = (*draw.working.rows, *draw.holdout.rows)
    ids, wordings = {row.id for row in drawn}, set(map(_wording, drawn))
    found = spare_rows(config, root, draw, ledger_of(ledger.working, held), limit=LOOKED_AT)
    spare = [row for row in found if row.id not in ids and _wording(row) not in wordings]
    cases = tuple(PastCase(row.text, row.truth, row.date, row.group) for row in spare)
    return replace(draw, pool=Pool(cases=cases, labels=listable_labels(draw, spare)))


def _wording(row: Row) -> str:
    """A drawn text with other punctuation, or without its stamp, would be its nearest case, and give it away."""
    return _NOT_A_WORD.sub("", key := text_key(row)) or key
