"""Answers against the truth: `match`, `missing`, `extra`, `f1`, `valid` and `match.<field>`."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache

from jsonschema import Draft202012Validator

from orchestrator.common.text import canonical
from orchestrator.config.config import AnswerFormat
from orchestrator.records.comparisons import ConstantAnswer
from orchestrator.records.evidence import BASELINE, Answer, Evidence, Score, Source
from orchestrator.records.rows import Row, Sample
from orchestrator.scoring.parsing import STOP_PROBLEMS, Parsed, as_label, as_set, parse_reply

_NO, _YES = Score(0.0), Score(1.0)
_MISS = {"match": _NO, "missing": _YES, "extra": _YES, "f1": _NO}


@dataclass(frozen=True, slots=True)
class Reply:
    """What a model said. `failure` stands in for it when the candidate is to blame for saying nothing."""

    text: str
    stop_reason: str | None = None
    failure: str | None = None

    @property
    def whole(self) -> bool:
        """Whether there is an answer for a judge to read: one that was not cut off, refused or empty."""
        return bool(self.text.strip()) and self.stop_reason not in STOP_PROBLEMS


def score_replies(
    sample: Sample,
    replies: Mapping[str, Reply],
    *,
    form: AnswerFormat,
    candidate: str,
    source: Source,
    lost: Mapping[str, str],
) -> Evidence:
    """Evidence from replies by row id. A row without a reply is unscored, for the reason in `lost`."""
    validator = Draft202012Validator(form.schema or {})

    @cache
    def read(reply: Reply) -> tuple[Parsed, bool]:
        parsed = Parsed(problem=reply.failure) if reply.failure else parse_reply(reply.text, form, reply.stop_reason)
        return parsed, not parsed.problem and validator.is_valid(parsed.document)

    metrics = [*_MISS, "valid", *(f"match.{name}" for name in form.further_fields)]
    answers: dict[str, Answer] = {}
    scores: dict[str, dict[str, Score]] = {metric: {} for metric in metrics}
    for row in sample.rows:
        if (reply := replies.get(row.id)) is None:
            found = dict.fromkeys(metrics, Score(None, lost.get(row.id, "no answer was recorded")))
        else:
            parsed, valid = read(reply)
            answers[row.id] = Answer(reply.text, parsed.items, parsed.problem)
            found = {
                **(_MISS if parsed.problem else score_items(parsed.items, row.truth)),
                "valid": _flag(valid),
            }
            found |= {f"match.{name}": _score_field(parsed, row, name) for name in form.further_fields}
        for metric, score in found.items():
            scores[metric][row.id] = score
    return Evidence(candidate=candidate, source=source, answers=answers, scores=scores)


def score_baseline(sample: Sample) -> Evidence:
    """What people answered, scored as a candidate's answers are. A row with no recorded answer is unscored."""
    answers: dict[str, Answer] = {}
    scores: dict[str, dict[str, Score]] = {metric: {} for metric in score_items((), ())}
    for row in sample.rows:
        if row.baseline is None:
            found = dict.fromkeys(scores, Score(None, "the history has no baseline for this row"))
        else:
            answers[row.id] = Answer(", ".join(row.baseline), row.baseline)
            found = dict(score_items(row.baseline, row.truth))
        for metric, score in found.items():
            scores[metric][row.id] = score
    return Evidence(candidate=BASELINE, source="baseline", answers=answers, scores=scores)


@lru_cache(maxsize=10_000)
def score_items(items: tuple[str, ...], truth: tuple[str, ...]) -> Mapping[str, Score]:
    drafted, true = as_set(items), as_set(truth)
    return {
        "match": _flag(drafted == true),
        "missing": _flag(not true <= drafted),
        "extra": _flag(not drafted <= true),
        "f1": _YES if drafted == true else Score(2 * len(drafted & true) / (len(drafted) + len(true))),
    }


def best_constant(sample: Sample) -> ConstantAnswer:
    """What a model that never read the text could score on `match`."""
    traffic: dict[frozenset[str], Fraction] = defaultdict(Fraction)
    spelling = {}
    for category, rows in sample.by_category.items():
        for row in rows:
            traffic[truth := as_set(row.truth)] += sample.shares[category] / len(rows)
            spelling[truth] = row.truth
    best = max(traffic, key=traffic.__getitem__)
    return ConstantAnswer(items=spelling[best], match=float(traffic[best]))


def _score_field(parsed: Parsed, row: Row, name: str) -> Score:
    if not (truth := row.fields.get(name)):
        return Score(None, f"the history has no {name} for this row")
    return _flag(canonical(as_label(parsed.document.get(name)) or "") == canonical(truth))


def _flag(condition: bool) -> Score:
    return _YES if condition else _NO
