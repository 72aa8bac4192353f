"""The prompt datasets that evaluation jobs read."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from jsonschema import Draft202012Validator

from orchestrator.common.errors import InputError
from orchestrator.metrics.answer_format import AnswerFormat
from orchestrator.planning.spend import MAX_PROMPTS_A_JOB
from orchestrator.records.rows import Prompt, Row, Sample

_TEXT = {"type": "string", "pattern": r"\S"}
RECORD_SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {
        "prompt": _TEXT,
        "referenceResponse": _TEXT,
        "category": _TEXT,
        "modelResponses": {
            "type": "array",
            "minItems": 1,
            "maxItems": 1,
            "items": {
                "type": "object",
                "properties": {
                    "response": {"type": "string"},
                    "modelIdentifier": {"type": "string", "pattern": r"^[a-zA-Z0-9][a-zA-Z0-9._-]{0,255}$"},
                },
                "required": ["response", "modelIdentifier"],
                "additionalProperties": False,
            },
        },
    },
    "required": ["prompt", "category"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class DatasetPart:
    """One job's dataset. Line i of `jsonl` is the row whose id is `rows[i]`."""

    rows: tuple[str, ...]
    jsonl: bytes


def reference_response(row: Row, answer: AnswerFormat) -> str:
    """The reply that a right model would give. Never empty, since that fails a job with a custom metric.

    Bedrock's Accuracy drops punctuation and compares words, so the items have spaces between them.
    """
    if answer.field or answer.item_field:
        labels = row.truth if answer.separator else ("".join(row.truth),)
        items = [{answer.item_field: label} if answer.item_field else label for label in labels]
        truth = items if answer.separator else items[0]
        further = {name: row.fields.get(name, "") for name in answer.further_fields}
        return json.dumps({answer.field: truth, **further} if answer.field else truth, ensure_ascii=False)
    separator = answer.separator or " "
    return (separator if separator[-1].isspace() else f"{separator} ").join(row.truth) or "none"


def bare_prompt(row: Row) -> Prompt:
    """What a judge is shown of a row whose answer came from no prompt of ours: its context and its text."""
    return Prompt(row.id, "", "\n".join([*(f"{name}: {value}" for name, value in row.context.items()), row.text]))


def dataset_parts(
    sample: Sample,
    prompts: Iterable[Prompt],
    answer: AnswerFormat,
    *,
    responses: Mapping[str, str] | None = None,
    label: str | None = None,
) -> list[DatasetPart]:
    """The sample in as few parts as Bedrock allows, of even size.

    With `responses`, by row id, only those rows are written, for a job that judges them under `label`.
    """
    validator = Draft202012Validator(RECORD_SCHEMA)
    by_row = {prompt.row: prompt for prompt in prompts}
    rows = [row for row in sample.rows if responses is None or row.id in responses]
    lines = []
    for row in rows:
        record: dict[str, Any] = {
            "prompt": by_row[row.id].joined,
            "referenceResponse": reference_response(row, answer),
            "category": row.category,
        }
        if answer.unreferenced:
            del record["referenceResponse"]
        if responses is not None:
            record["modelResponses"] = [{"response": responses[row.id], "modelIdentifier": label}]
        if error := next(validator.iter_errors(record), None):
            raise InputError(f'Bedrock would refuse row "{row.id}": {error.json_path}: {error.message}.')
        lines.append(json.dumps(record).encode() + b"\n")
    count = math.ceil(len(rows) / MAX_PROMPTS_A_JOB)
    edges = [0, *(len(rows) * part // count for part in range(1, count + 1))]
    return [
        DatasetPart(tuple(row.id for row in rows[start:end]), b"".join(lines[start:end]))
        for start, end in pairwise(edges)
    ]
