"""What a signature binds: all that defines success, and nothing that prompt work touches."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from orchestrator.common.text import digest, stated
from orchestrator.config.config import Config
from orchestrator.dataset.sampling.draw import drawing_terms
from orchestrator.records.manifest import Manifest, Signature
from orchestrator.records.rows import Draw, Row, Sample


def settings_terms(config: Config) -> dict[str, Any]:
    config = config.whole
    settings = config.settings
    schemas = {digest(c.answer.schema) for c in config.candidates if c.prompt.answer_schema}
    quotas = {name: {"quota": stated(candidate.quota)} for name, candidate in settings.candidates.items()}
    checks_quota = settings.criterion and any(check.metric == "quota_share" for check in settings.criterion.checks)
    terms: dict[str, Any] = stated(
        {
            "criterion": settings.criterion,
            **drawing_terms(config),
            "scoring": {"answers_from": config.model_answers_from, "answer_schemas": sorted(schemas)},
            "aliases": config.aliases and {"count": len(config.aliases), "hash": digest(config.aliases)},
            **{source.name: source.terms(config) for source in config.known_sources},
            "value": settings.value,
            "quota": settings.quota,
            "candidates": {name: own for name, own in quotas.items() if own["quota"]} if checks_quota else None,
        }
    )
    return terms


def bound_context(signature: Signature | None) -> dict[str, str]:
    """The `history.context` in a signature of format 1. It is prompt work, and may change without a new one."""
    return dict(signature.terms["history"].get("context", {})) if signature else {}


def departures(manifest: Manifest, config: Config, sample: Sample) -> list[str]:
    """How a run's frozen rows and settings differ from those that it began with, under its signature."""
    found = [] if sample_hash(sample) == manifest.sample_hash else ["the rows in sample.json"]
    if manifest.explore:
        return found
    signature = manifest.signatures[-1] if manifest.signatures else None
    if signature is None or signature.hash != signature.own_hash:
        return [*found, "the signature in run.json"]
    if signature.terms["rows"][manifest.slice]["hash"] != manifest.sample_hash:
        found.append("the rows named in run.json")
    return [*found, *changes(signature.terms, settings_terms(config) | {"rows": signature.terms["rows"]}).values()]


def rows_terms(draw: Draw) -> dict[str, Any]:
    return {
        "working": {"rows": len(draw.working.rows), "hash": sample_hash(draw.working)},
        "holdout": {"rows": len(draw.holdout.rows), "hash": sample_hash(draw.holdout)},
        "shares": {category: round(float(share), 6) for category, share in draw.working.shares.items()},
    }


def sample_hash(sample: Sample) -> str:
    """Of all that a score depends on: each row with its truths, and each category's place in the traffic."""
    rows = [_bound(row) for row in sorted(sample.rows, key=lambda row: row.id)]
    return digest(
        [rows, sorted((s.category, float(s.weight), s.exempt, s.repeats, s.commonest) for s in sample.strata)]
    )


def _bound(row: Row) -> list[object]:
    bound: list[object] = [row.id, row.text, row.category, row.truth, row.baseline, row.fields]
    if row.date or row.group:
        bound += [row.date, row.group]
    if row.files or row.turns:
        bound += [[file.sha256 for file in row.files or ()], row.turns or ()]
    return bound


def changes(signed: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, str]:
    """Each key that differs, with its value then and now."""
    before, after = dict(_leaves(signed, "")), dict(_leaves(now, ""))
    return {
        key: f"{key}: {_shown(before.get(key))} -> {_shown(after.get(key))}"
        for key in {**before, **after}
        if before.get(key) != after.get(key) and not key.startswith("history.context.")
    }


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _leaves(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        for index, item in enumerate(value):
            yield from _leaves(item, f"{path}[{index}]")
    else:
        yield path, value


def _shown(value: Any) -> str:
    text = "(not set)" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 70 else f"{text[:67]}..."
