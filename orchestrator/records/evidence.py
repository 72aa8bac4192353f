"""Evidence: a value for each row, candidate, source and metric, or the reason that there is none."""

from dataclasses import dataclass, field

from orchestrator.common.display import displayed

HISTORY, REVIEW = "baseline", "human"
"""The sources of the evidence that a run does not buy: people's answers in the history, and their marks."""

BASELINE = ""
"""The candidate name under which the human baseline is kept. No candidate can have it."""


@dataclass(frozen=True, slots=True)
class Answer:
    """A reply and the items read from it. `problem` says why it is a miss whatever the truth.

    It is `decorated` if it is a plain answer that had to be freed of Markdown, quotes or the like.
    """

    text: str
    items: tuple[str, ...] = ()
    problem: str | None = None
    decorated: bool = False


@dataclass(frozen=True, slots=True)
class Score:
    """A value with the judge's explanation, or None with the reason why the row is unscored."""

    value: float | None
    note: str = ""


@displayed
@dataclass(frozen=True, kw_only=True)
class Evidence:
    """All that one source says of one candidate.

    `answers` and each metric in `scores` are keyed by row id, and a row that is absent is unscored.
    `scope` names the rows that the source was asked about, where that is not the whole sample.
    """

    candidate: str
    source: str
    answers: dict[str, Answer] = field(default_factory=dict)
    scores: dict[str, dict[str, Score]] = field(default_factory=dict)
    scope: frozenset[str] | None = None
    notes: tuple[str, ...] = ()

    def values(self, metric: str) -> dict[str, float]:
        """The rows that have a value for `metric`."""
        scores = self.scores.get(metric, {})
        return {row: score.value for row, score in scores.items() if score.value is not None}
