"""What a re-evaluation keeps of people's latest marks, since nobody is asked to mark its own answers."""

from dataclasses import dataclass

from orchestrator.common.text import digest
from orchestrator.records.evidence import Answer
from orchestrator.records.readings import Reading

WHOLE = ""
"""In place of a category, for all the traffic."""


@dataclass(frozen=True, kw_only=True)
class EarlierMarks:
    """For one metric of the judge. It holds no row's text.

    `levels` has the corrected scores of the marked `run`, by category. `answers` and `scores` are the variant's
    on the working rows at that time, by row. `marked` has every answer that people had marked, in any run.
    `discernment` is the least by which the judge is shown to score answers that people passed above the others.
    """

    run: str
    levels: dict[str, Reading]
    answers: dict[str, str]
    scores: dict[str, float]
    marked: tuple[str, ...]
    discernment: float


def answer_hash(row: str, answer: Answer) -> str:
    return digest([row, answer.text, answer.problem])[:16]
