"""The metrics that are computed from an answer and its truth."""

from functools import partial

from orchestrator.metrics.metric import AnsweredRow, Metric
from orchestrator.records.evidence import Score


def _f1(answered: AnsweredRow) -> float:
    given, true = answered.given, answered.true
    return 1 if given == true else 2 * len(given & true) / (len(given) + len(true))


def _field_matches(field: str, answered: AnsweredRow) -> float | Score:
    if field not in answered.true_fields:
        return Score(None, f"the history has no {field} for this row")
    return answered.given_fields.get(field) == answered.true_fields[field]


MATCH = Metric(name="match", meaning="the answer equals the truth", unit="rate", score=lambda a: a.given == a.true)
MISSING = Metric(
    name="missing",
    meaning="the answer lacks a true item",
    unit="rate",
    higher_is_better=False,
    score=lambda a: not a.true <= a.given,
    loophole="An answer that lists every item would pass.",
)
EXTRA = Metric(
    name="extra",
    meaning="the answer has an item that is not true",
    unit="rate",
    higher_is_better=False,
    score=lambda a: not a.given <= a.true,
    loophole="An empty answer would pass.",
)
F1 = Metric(name="f1", meaning="overlap of the answer's items with the true ones, 0 to 1", score=_f1)
VALID = Metric(
    name="valid",
    meaning="the answer parses, fits its schema and has no decoration",
    unit="rate",
    score=lambda a: a.valid,
    reads_truth=False,
    reads_reply=True,
)


def field_match(field: str) -> Metric:
    return Metric(
        name=f"match.{field}",
        meaning="this field equals its true value",
        unit="rate",
        score=partial(_field_matches, field),
        reads_reply=True,
    )
