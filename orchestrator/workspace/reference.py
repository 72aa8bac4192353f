"""What a run keeps of the run that it is compared with: the scores that checks read, and the measurements."""

from dataclasses import dataclass, field, fields, replace
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from orchestrator.common import files
from orchestrator.config.config import Config, StoredConfig
from orchestrator.records.calls import Attempt
from orchestrator.records.evidence import Evidence, Score
from orchestrator.records.jobs import Job, Target
from orchestrator.records.likeness import cluster_numbers
from orchestrator.records.manifest import Manifest
from orchestrator.records.rows import Row, Sample
from orchestrator.scoring.scored_run import Run
from orchestrator.sources.source_table import SOURCES


@dataclass(frozen=True, kw_only=True)
class _ReferenceFile:
    manifest: Manifest
    config: StoredConfig
    sample: Sample
    evidence: tuple[Evidence, ...]
    attempts: dict[str, tuple[Attempt, ...]] = field(default_factory=dict)
    targets: dict[str, Target] = field(default_factory=dict)
    jobs: tuple[Job, ...] = ()
    failures: dict[str, str] = field(default_factory=dict)


def as_reference(run: Run) -> Run:
    """Without any row's text, truth or answer. Rows that were alike stay so, since bounds allow for that."""
    numbers = cluster_numbers(run.sample.rows)
    rows = tuple(Row(row.id, "", row.category, ()) for row in run.sample.rows)
    if numbers:
        rows = tuple(replace(row, text=str(numbers[row.id][0]), group=str(numbers[row.id][1])) for row in rows)
    evidence, shared_score = [], cache(Score)
    for found in run.evidence:
        read = [metric for metric in found.scores if run.config.source_of(metric, found.candidate) == found.source]
        scores = {metric: {row: shared_score(value) for row, value in found.values(metric).items()} for metric in read}
        evidence.append(replace(found, answers={}, scores=scores))
    return Run(
        manifest=replace(run.manifest, looks=(), trend=()),
        config=run.config,
        sample=replace(run.sample, rows=rows),
        evidence=tuple(evidence),
        attempts={name: tuple(replace(a, text="") for a in made) for name, made in run.attempts.items()},
        targets=run.targets,
        jobs=run.jobs,
        failures=run.failures,
    )


def save_reference(path: Path, run: Run) -> None:
    kept = as_reference(run)
    parts: dict[str, Any] = {part.name: getattr(kept, part.name) for part in fields(_ReferenceFile)}
    parts["config"] = run.config.stored()
    files.write_whole(path, msgspec.json.encode(_ReferenceFile(**parts)))


def load_reference(path: Path) -> Run | None:
    if (stored := files.load_if_present(path, _ReferenceFile)) is None:
        return None
    parts = vars(stored).copy()
    return Run(config=Config.of(parts.pop("config"), SOURCES), **parts)
