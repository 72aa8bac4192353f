"""The rows as JSON, for the page's script.

It is split into blocks that the script parses only when it needs them, so that a large run opens quickly:
one of rows, one of answers and scores for each candidate, and one for each list of explanations. Lists by row
run in the sample's order.
"""

import base64
import json
import zlib
from collections.abc import Iterator

from orchestrator.decision.findings import Findings
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.evidence import BASELINE, Answer, Evidence
from orchestrator.report.phrases import baseline_name, meaning
from orchestrator.report.sections.mistakes import lacking, selections
from orchestrator.scoring.scored_run import Run

PACKED_ABOVE = 4_000_000
"""Beyond so many characters, reading the data is most of the time that a page takes to open."""


def data_blocks(findings: Findings) -> dict[str, str]:
    """Each block by its id. None holds a "<", so nothing in it can close the element around it."""
    blocks = {key: json.dumps(value, separators=(",", ":"), check_circular=False) for key, value in _values(findings)}
    if sum(map(len, blocks.values())) > PACKED_ABOVE:
        return {key: base64.b64encode(zlib.compress(text.encode(), 3)).decode() for key, text in blocks.items()}
    return {key: text.replace("<", "\\u003c") for key, text in blocks.items()}


def _values(findings: Findings) -> Iterator[tuple[str, object]]:
    run = findings.run
    rows, categories = run.sample.rows, {category: index for index, category in enumerate(run.sample.shares)}
    places = {row.id: index for index, row in enumerate(rows)}
    metrics = dict.fromkeys(metric for evidence in run.evidence for metric in evidence.scores)
    truths: dict[tuple[str, ...], int] = {}
    description = {
        "candidates": run.evaluated,
        "categories": list(categories),
        "metrics": [_metric(metric) for metric in sorted(metrics, key=lambda m: m != run.config.leading_metric)],
        "ids": list(places),
        "category": [categories[row.category] for row in rows],
        "texts": [row.text for row in rows],
        "truth": [truths.setdefault(row.truth, len(truths)) for row in rows],
        "truths": list(truths),
        "attached": {
            at: {"turns": row.turns or (), "files": [[file.path, file.thumbnail] for file in row.files or ()]}
            for at, row in enumerate(rows)
            if row.turns or row.files
        },
        "freeText": run.config.settings.history.free_text,
        "baseline": baseline_name(run.config, usual="Human baseline"),
        "fields": [list(row.fields.items()) for row in rows] if run.config.settings.history.fields else None,
    }
    yield "data-run", description
    chosen = list(selections(findings))
    notes: dict[str, list[str]] = {}
    for key, name in (("baseline", BASELINE), *enumerate(run.evaluated)):
        candidate = {
            "sources": [_source(run, evidence, notes) for evidence in run.evidence if evidence.candidate == name],
            "reads": {metric: run.config.source_of(metric, name) for metric in metrics},
            "earlier": _earlier(findings, name, places),
            "selections": [[s.name, [places[row] for row in s.rows], s.listed] for s in chosen if s.candidate == name],
        }
        yield f"data-{key}", candidate
    for key, by_row in notes.items():
        yield f"data-{key}", by_row


def _metric(name: str) -> dict[str, object]:
    metric = metric_named(name)
    return {
        "name": name,
        "meaning": meaning(name),
        "best": metric.top if metric.higher_is_better else 0,
        "rate": metric.unit == "rate",
    }


def _source(run: Run, evidence: Evidence, notes: dict[str, list[str]]) -> dict[str, object]:
    """`answer` holds, for each row, a place in `answers`: most answers recur. Explanations are added to `notes`."""
    rows = run.sample.rows
    distinct: dict[tuple[Answer, tuple[str, ...]], int] = {}
    given = (evidence.answers.get(row.id) for row in rows)
    places = [
        answer and distinct.setdefault((answer, row.truth), len(distinct))
        for row, answer in zip(rows, given, strict=True)
    ]
    scores = []
    for metric, by_row in evidence.scores.items():
        found = [by_row.get(row.id) for row in rows]
        values = [None if score is None or score.value is None else _compact(score.value) for score in found]
        key = None
        if any(written := [score.note if score else "" for score in found]):
            notes[key := f"notes-{len(notes)}"] = written
        scores.append({"metric": metric, "values": values, "notes": key})
    return {
        "source": evidence.source,
        "label": run.source_label(evidence.source),
        "asked": None if evidence.scope is None else [int(row.id in evidence.scope) for row in rows],
        "answer": places,
        "answers": [_answer(run, answer, truth) for answer, truth in distinct],
        "scores": scores,
    }


def _answer(run: Run, answer: Answer, truth: tuple[str, ...]) -> list[object]:
    aliases = run.config.alias_keys
    missing, extra = lacking(truth, answer.items, aliases), lacking(answer.items, truth, aliases)
    return [answer.text, answer.items, answer.problem, missing, extra]


def _earlier(findings: Findings, candidate: str, places: dict[str, int]) -> dict[str, object] | None:
    """By metric, each row that has changed since the reference run: whether for the better, and its answer then."""
    run, comparison = findings.run, findings.comparison
    if comparison is None or run.reference is None or run.reference.manifest.run != comparison.reference:
        return None
    changes = {}
    for change in (change for change in comparison.candidates if change.candidate == candidate):
        for difference in (difference for difference in change.differences if difference.category is None):
            then = run.reference_evidence(candidate, difference.metric)
            answers = then.answers if then else {}
            changes[difference.metric] = {
                places[row]: [
                    better,
                    (old := answers.get(row)) and _answer(run, old, run.sample.rows[places[row]].truth),
                ]
                for better, rows in ((True, difference.better), (False, difference.worse))
                for row in rows
            }
    return {"run": comparison.reference, "changes": changes}


def _compact(value: float) -> float:
    return int(value) if value in (0, 1) else round(value, 6)
