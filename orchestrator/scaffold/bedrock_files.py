"""Bedrock's own files: a prompt dataset is a history as it stands, and a job's output is not one."""

from collections.abc import Mapping, Sequence

from orchestrator.common.errors import InputError
from orchestrator.scaffold.guesses.column_contents import Column

_DATASET_ROLES = {"text": "prompt", "truth": "referenceResponse", "category": "category"}
_DATASET_KEYS = {*_DATASET_ROLES.values(), "modelResponses"}
_JOB_FILES = {
    "inputRecord": "the output of a Bedrock evaluation job",
    "automatedEvaluationResult": "the output of a Bedrock evaluation job",
    "humanEvaluationResult": "the output of a Bedrock evaluation job",
    "conversationTurns": "a file of a Bedrock RAG evaluation job",
    "modelInput": "a file of a Bedrock batch inference job",
}


def refuse_job_output(table: str, header: Sequence[str]) -> None:
    for heading in header:
        if kind := _JOB_FILES.get(heading.partition(".")[0]):
            raise InputError(
                f"{table} is {kind}, not a history. Give --history a table of texts with their right answers, "
                "such as a prompt dataset with `prompt` and `referenceResponse`."
            )


def is_dataset(columns: Sequence[Column]) -> bool:
    names = {column.name for column in columns}
    return "prompt" in names and ("referenceResponse" in names or names <= _DATASET_KEYS)


def dataset_roles(columns: Sequence[Column], named: Mapping[str, Column | None]) -> dict[str, Column | None]:
    """Each key has the role that Bedrock gives it, unless the user has given it another."""
    free = {column.name: column for column in columns if column not in named.values()}
    return {role: free.get(key) for role, key in _DATASET_ROLES.items()} | dict(named)
