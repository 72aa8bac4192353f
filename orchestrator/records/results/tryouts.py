"""What `try` shows: a few working rows, and each candidate's answer to them."""

from dataclasses import dataclass, field
from typing import Any

from orchestrator.common.display import displayed


@dataclass(frozen=True, kw_only=True)
class TriedAnswer:
    """One candidate's answer to a row of a `try`.

    `answer` holds the items read from the `reply`. It is None where there is none, and `problem` says why.

    `prompt` is None for a candidate that is sent none. `scores` has each metric that needs no job.
    """

    candidate: str
    prompt: str | None = field(repr=False)
    reply: str | None
    answer: tuple[str, ...] | None
    problem: str | None
    scores: dict[str, float]
    input_tokens: int | None
    output_tokens: int | None
    seconds: float | None


@displayed
@dataclass(frozen=True, kw_only=True)
class TriedRow:
    """A row that `try` asked about, with each candidate's answer. `truth` is None where the history has none."""

    id: str
    category: str
    text: str
    truth: tuple[str, ...] | None
    answers: dict[str, TriedAnswer]


@displayed
@dataclass(frozen=True, kw_only=True)
class Tryout:
    """The rows and answers of one `try`. So few rows support no verdict."""

    sandbox: bool
    rows: tuple[TriedRow, ...]

    @property
    def silent(self) -> list[str]:
        """The candidates that replied to no row."""
        names = self.rows[0].answers
        return [name for name in names if all(row.answers[name].reply is None for row in self.rows)]


@dataclass(frozen=True, kw_only=True)
class RowRequest:
    """Converse's arguments for one row. `modelId` is the configured model, which a call reaches by a tagged profile."""

    row: str
    candidate: str
    request: dict[str, Any]
