"""Samples and runs built in memory, for tests of the pure arithmetic."""

from datetime import UTC, datetime

import msgspec

from orchestrator.config.config import Config
from orchestrator.config.document import Document
from orchestrator.config.settings import Settings
from orchestrator.records.evidence import Evidence, Score
from orchestrator.records.manifest import Manifest
from orchestrator.records.rows import Census, Row, Sample, Stratum
from orchestrator.scoring.scored_run import Run
from orchestrator.sources.source_table import SOURCES

NOW = datetime(2027, 1, 1, tzinfo=UTC)


def sample_of(truths, weights=None):
    """`truths` has a list of truths for each category. Weights are the row counts unless given."""
    weights = weights or [len(rows) for rows in truths.values()]
    strata = tuple(Stratum(name, weight, len(truths[name])) for name, weight in zip(truths, weights, strict=True))
    rows = tuple(Row(f"{name}-{n}", "", name, truth) for name in truths for n, truth in enumerate(truths[name]))
    census = Census(file_hash="", read=len(rows), usable=len(rows))
    return Sample(slice="working", drawn_at=NOW, census=census, strata=strata, rows=rows)


def run_of(values, criterion, *, weights=None, metric="match", reference=None):
    """One candidate, `only`, with a list of values for each category. None is an unscored row."""
    sample = sample_of({name: [("A",)] * len(rows) for name, rows in values.items()}, weights)
    settings = {
        "name": "pure",
        "history": {"path": "none.csv", "columns": {"text": "text", "truth": "truth"}},
        "sample": {"size": 2},
        "candidates": {"only": {"model": "acme.model"}},
        "harness": {},
        "criterion": criterion,
    }
    scores = {f"{name}-{n}": Score(value) for name in values for n, value in enumerate(values[name])}
    manifest = Manifest(
        run="pure",
        name="pure",
        at=NOW,
        slice="working",
        sandbox=True,
        explore=False,
        account="0",
        region="none",
        sample_hash="",
        holdout_rows=0,
        variants={"only": "only"},
        pieces=(),
    )
    return Run(
        manifest=manifest,
        config=Config(
            document=Document("", ""),
            settings=msgspec.convert(settings, Settings),
            judge=None,
            files={},
            known_sources=SOURCES,
        ),
        sample=sample,
        evidence=(Evidence(candidate="only", source="harness", scores={metric: scores}),),
        reference=reference,
    )
