"""Replies and people's answers as evidence, with a score on each metric that is computed from answers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache

from orchestrator.common.labels import NO_ALIASES, Aliases, label_key, label_set
from orchestrator.metrics.answer_format import AnswerFormat
from orchestrator.metrics.metric import AnsweredRow, Metric
from orchestrator.metrics.metric_table import computed_metrics
from orchestrator.records.evidence import BASELINE, HISTORY, Answer, Evidence, Score
from orchestrator.records.results.comparisons import ConstantAnswer
from orchestrator.records.rows import Row, Sample
from orchestrator.scoring.json_answers import as_label
from orchestrator.scoring.parsing import Parsed, final_text, parse_reply
from orchestrator.scoring.validity import schema_test

_WHOLE_MARKS = frozendict({0.0: Score(0.0), 1.0: Score(1.0)})
"""Shared, since most of a large run's scores are one of these."""


@dataclass(frozen=True, slots=True)
class Reply:
    """What a model said. `failure` stands in for it when the candidate is to blame for saying nothing."""

    text: str
    stop_reason: str | None = None
    failure: str | None = None

    @property
    def said(self) -> str:
        """What there is for a judge to read: no reasoning, and nothing of a reply that was cut off or refused."""
        return "" if self.failure else final_text(self.text, self.stop_reason)[0]


def score_replies(
    sample: Sample,
    replies: Mapping[str, Reply],
    *,
    form: AnswerFormat,
    candidate: str,
    source: str,
    lost: Mapping[str, str],
) -> Evidence:
    """Evidence from replies by row id. A row without a reply is unscored, for the reason in `lost`."""
    fits_schema = schema_test(form.schema or {})
    labels = known_labels(sample, form)

    @cache
    def read(reply: Reply) -> tuple[Answer, bool, dict[str, str]]:
        parsed = Parsed(problem=reply.failure)
        if not reply.failure:
            parsed = parse_reply(reply.text, form, reply.stop_reason, labels=labels)
        fields = {name: as_label(parsed.document.get(name)) or "" for name in form.further_fields}
        valid = not (parsed.problem or parsed.decorated) and fits_schema(parsed.document)
        return Answer(reply.text, parsed.items, parsed.problem, parsed.decorated), valid, fields

    answered = [_answered(row, form.aliases, *read(replies[row.id])) for row in sample.rows if row.id in replies]
    reasons = {row.id: lost.get(row.id, "no answer was recorded") for row in sample.rows if row.id not in replies}
    metrics = computed_metrics(form.further_fields, free_text=bool(form.free_text))
    return _evidence(candidate, source, metrics, answered, reasons)


def known_labels(sample: Sample, form: AnswerFormat) -> frozenset[str]:
    """The keys that `parse_reply` must not take for decoration."""
    return label_set({label for row in sample.rows for label in row.truth}).union(form.aliases.values())


def score_baseline(sample: Sample, aliases: Aliases = NO_ALIASES) -> Evidence:
    """What people answered, scored as a candidate's answers are. A row with no recorded answer is unscored."""
    answered = [
        _answered(row, aliases, Answer(", ".join(row.baseline), row.baseline), True, {})
        for row in sample.rows
        if row.baseline is not None
    ]
    reasons = {row.id: "the history has no baseline for this row" for row in sample.rows if row.baseline is None}
    return _evidence(BASELINE, HISTORY, [m for m in computed_metrics() if not m.reads_reply], answered, reasons)


def best_constant(sample: Sample, aliases: Aliases = NO_ALIASES) -> ConstantAnswer:
    """What a model that never read the text could score on `match`."""
    traffic: dict[frozenset[str], Fraction] = defaultdict(Fraction)
    spelling = {}
    for category, rows in sample.by_category.items():
        for row in rows:
            traffic[truth := label_set(row.truth, aliases)] += sample.shares[category] / len(rows)
            spelling[truth] = row.truth
    best = max(traffic, key=traffic.__getitem__)
    return ConstantAnswer(items=spelling[best], match=float(traffic[best]))


def _answered(row: Row, aliases: Aliases, answer: Answer, valid: bool, fields: Mapping[str, str]) -> AnsweredRow:
    return AnsweredRow(
        row=row,
        answer=answer,
        given=_label_set(answer.items, aliases),
        true=_label_set(row.truth, aliases),
        valid=valid,
        given_fields={name: label_key(value) for name, value in fields.items()},
        true_fields={name: label_key(value) for name, value in row.fields.items() if value},
    )


_label_set = lru_cache(maxsize=10_000)(label_set)


def _evidence(
    candidate: str, source: str, metrics: Iterable[Metric], answered: list[AnsweredRow], reasons: Mapping[str, str]
) -> Evidence:
    unscored = {row: Score(None, reason) for row, reason in reasons.items()}
    return Evidence(
        candidate=candidate,
        source=source,
        answers={each.row.id: each.answer for each in answered},
        scores={metric.name: {each.row.id: _score(metric, each) for each in answered} | unscored for metric in metrics},
    )


def _score(metric: Metric, answered: AnsweredRow) -> Score:
    found = metric.score(answered) if metric.score else Score(None)
    score = found if isinstance(found, Score) else _WHOLE_MARKS.get(found) or Score(found)
    return Score(float(metric.worst)) if answered.answer.problem and score.value is not None else score
