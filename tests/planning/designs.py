"""Configurations and samples of a given shape, built in memory."""

import json
from datetime import UTC, datetime

from orchestrator.config.config import Config
from orchestrator.config.document import Document
from orchestrator.config.settings import Settings
from orchestrator.records.rows import Census, Row, Sample, Stratum
from orchestrator.sources.source_table import SOURCES

SHARES = {"written": 45, "terse": 22, "unusual": 14, "repeat": 10, "phone": 9}
PROPORTIONAL_320 = (144, 70, 45, 32, 29)
BAR_AND_FLOORS = {"metric": "match", "at_least": 0.88, "each_category_at_least": 0.8}


def settings(*checks, rule="confidence", candidates=1, baseline=None, value=None, **sample):
    columns = {"text": "text", "category": "category", "truth": "truth", "baseline": baseline}
    return {
        "name": "design",
        "history": {"path": "history.csv", "columns": {key: name for key, name in columns.items() if name}},
        "sample": {"size": 320, **sample},
        "prompt": {"user": "user.j2", "max_tokens": 100},
        "candidates": {f"model-{number}": {"model": "amazon.nova-lite-v1:0"} for number in range(candidates)},
        "harness": {},
        **({"criterion": {"rule": rule, "checks": list(checks)}} if checks else {}),
        **({"value": value} if value else {}),
    }


def config_of(*checks, **options):
    document = Document("evaluation.yaml", json.dumps(settings(*checks, **options)))
    return Config(document=document, settings=document.settings(Settings), judge=None, files={}, known_sources=SOURCES)


def strata_of(shares=SHARES, *, available=None, exempt=()):
    return tuple(Stratum(c, share, (available or {}).get(c, 10_000), c in exempt) for c, share in shares.items())


def sample_of(counts=PROPORTIONAL_320, strata=None, *, people_right=None):
    """Each row's truth is its own. With `people_right`, that share of each category has a right baseline."""
    strata, rows = strata or strata_of(), []
    for stratum, count in zip(strata, counts, strict=True):
        for number in range(count):
            name = f"{stratum.category}-{number}"
            baseline = None if people_right is None else (name if number < people_right * count else "wrong",)
            rows.append(Row(name, name, stratum.category, (name,), baseline))
    census = Census(file_hash="", read=len(rows), usable=len(rows))
    at = datetime(2027, 1, 1, tzinfo=UTC)
    return Sample(slice="working", drawn_at=at, census=census, strata=strata, rows=tuple(rows))
