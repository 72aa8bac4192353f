"""The most that a model can match if it answers only with the labels that its prompt offers."""

from pathlib import Path

from orchestrator.common.labels import label_set
from orchestrator.config.config import Config
from orchestrator.dataset.prompts.rendering import offered_labels
from orchestrator.records.rows import Sample


def list_ceilings(config: Config, root: Path, sample: Sample) -> dict[str, float]:
    """Weighted as `match` is, for each candidate whose list lacks a true label.

    A catalogue that has no true label at all is no list of answers, and sets no ceiling.
    """
    truths = label_set({label for row in sample.rows for label in row.truth}, config.alias_keys)
    ceilings = {}
    for candidate in config.candidates:
        offered = offered_labels(candidate, root, sample.labels)
        if truths & offered and truths - offered:
            lost = sum(
                sample.shares[row.category] / len(sample.by_category[row.category])
                for row in sample.rows
                if not offered >= label_set(row.truth, config.alias_keys)
            )
            ceilings[candidate.name] = float(1 - lost)
    return ceilings
