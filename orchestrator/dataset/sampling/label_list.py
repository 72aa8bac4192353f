"""The labels that a prompt may list. One known only from the row under test would flatter the model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.common.labels import label_key
from orchestrator.common.text import canonical
from orchestrator.config.config import Config
from orchestrator.dataset.history.shortlist import spare_rows
from orchestrator.records.rows import Draw, Ledger, Row

LOOKED_AT = 20_000


def with_label_list(config: Config, root: Path, draw: Draw, ledger: Ledger) -> Draw:
    """The draw, with the commonest labels among the rows that are not held out, now or in the ledger."""
    if not (most := config.settings.sample.label_list):
        return draw
    spare = spare_rows(config, root, draw, Ledger(holdout=ledger.holdout), limit=LOOKED_AT)
    labels = tuple(sorted(listable_labels(draw, spare)[:most], key=canonical))
    return replace(draw, working=replace(draw.working, labels=labels), holdout=replace(draw.holdout, labels=labels))


def listable_labels(draw: Draw, spare: Sequence[Row]) -> tuple[str, ...]:
    """The commonest first. With no hold-out the working sample decides, so a label of just one text is left out."""
    known = {label_key(label) for row in spare for label in row.truth}
    uses = {(label_key(label), canonical(row.text)) for row in draw.working.rows for label in row.truth}
    texts = Counter(label for label, _ in uses)
    known.update(label for label, count in texts.items() if count > 1 or draw.holdout.rows)
    spellings = Counter(sorted(label for row in (*spare, *draw.working.rows) for label in row.truth))
    names: dict[str, str] = {}
    rows = Counter[str]()
    for label, count in spellings.most_common():
        if (key := label_key(label)) in known:
            rows[names.setdefault(key, label)] += count
    return tuple(label for label, _ in rows.most_common())
