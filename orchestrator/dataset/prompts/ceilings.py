"""The most that a model can match if it answers only with the labels that its prompt offers."""

from pathlib import Path

from orchestrator.common.labels import label_set
from orchestrator.config.candidate import Candidate
from orchestrator.config.config import Config
from orchestrator.dataset.prompts.rendering import offered_labels, prompt_parts
from orchestrator.records.pool import Pool
from orchestrator.records.rows import Row, Sample


def list_ceilings(config: Config, root: Path, sample: Sample, pool: Pool | None) -> dict[str, float]:
    """Weighted as `match` is, for each candidate that has an excerpt, or whose list lacks a true label.

    A catalogue that has no true label at all is no list of answers, and sets no ceiling.
    """
    ceilings = {}
    for candidate in config.candidates:
        lacking = _rows_lacking(candidate, root, sample, pool)
        if lacking or (lacking is not None and candidate.prompt.excerpt):
            lost = sum(sample.shares[row.category] / len(sample.by_category[row.category]) for row in lacking)
            ceilings[candidate.name] = float(1 - lost)
    return ceilings


def excerpt_notes(config: Config, root: Path, sample: Sample, pool: Pool | None) -> list[str]:
    """How often each kind of excerpt holds the truth."""
    users = {c.prompt.catalogue: c for c in config.candidates if c.prompt.excerpt}
    return [
        f"The nearest {user.prompt.excerpt:,} of {user.catalogue.path if user.catalogue else 'the labels'} hold the "
        f"whole truth for {len(sample.rows) - len(lacking):,} of the {len(sample.rows):,} sampled rows."
        for user in users.values()
        if (lacking := _rows_lacking(user, root, sample, pool)) is not None
    ]


def _rows_lacking(candidate: Candidate, root: Path, sample: Sample, pool: Pool | None) -> list[Row] | None:
    """Those with a true label that their prompt does not offer. None if it has no list of answers."""
    if candidate.answer.free_text:
        return None
    aliases = candidate.answer.aliases
    offered = offered_labels(candidate, root, sample.labels)
    if candidate.prompt.excerpt and not candidate.catalogue and pool:
        offered |= label_set(pool.labels, aliases)
    if offered.isdisjoint(label_set({label for row in sample.rows for label in row.truth}, aliases)):
        return None
    if not candidate.prompt.excerpt:
        return [row for row in sample.rows if not offered >= label_set(row.truth, aliases)]
    parts = prompt_parts(candidate, root, (), None, pool)
    shown = (
        label_set((cell for entry in parts.excerpt_for(row) for cell in entry.values()), aliases) for row in sample.rows
    )
    return [row for row, cells in zip(sample.rows, shown, strict=True) if not cells >= label_set(row.truth, aliases)]
