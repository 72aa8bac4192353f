"""A job's output file as evidence, joined to the rows that were sent by content and counted against them."""

import json
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from typing import Any

import msgspec

from orchestrator.common import files
from orchestrator.common.errors import EvaluationError
from orchestrator.common.text import counted, storable
from orchestrator.dataset.prompts.job_datasets import DatasetPart
from orchestrator.metrics.marked_metrics import job_metric
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.evidence import Evidence, Score
from orchestrator.scoring.replies import Reply, score_replies
from orchestrator.sources.piece_folder import INPUT, OUTPUT, ROWS, PieceFolder
from orchestrator.sources.source import StoredPiece

type OutputReader = Callable[[bytes], Iterator[OutputRow]]

_metric_named = lru_cache(metric_named)


class UnexpectedOutputError(EvaluationError):
    """A job's output is in a shape whose meaning could only be guessed."""


@dataclass(frozen=True, kw_only=True)
class SentRows:
    """The rows that were sent to one job. `refill` is the number of the piece's refill when they were sent."""

    rows: tuple[str, ...]
    refill: int = 0


class _Response(msgspec.Struct, rename="camel"):
    response: str | None = None
    stop_reason: str | None = None


class _Input(msgspec.Struct, rename="camel"):
    prompt: str
    reference_response: str | None = None
    category: str | None = None
    model_responses: list[_Response] | None = None


class _Detail(msgspec.Struct):
    explanation: str | None = None


class _Score(msgspec.Struct, rename="camel"):
    metric_name: str
    result: Any = None
    evaluator_details: list[_Detail] | None = None


class _Scores(msgspec.Struct):
    scores: list[_Score] | None = None


class _Line(msgspec.Struct, rename="camel"):
    input_record: _Input
    model_responses: list[_Response] | None = None
    automated_evaluation_result: _Scores | None = None


@dataclass(frozen=True, slots=True)
class OutputRow:
    """One line of a job's output.

    `key` is all that Bedrock hands back of what was sent; rows with equal keys are interchangeable.
    """

    key: tuple[str, ...]
    reply: Reply | None
    scores: dict[str, Score]

    @property
    def prompt(self) -> str:
        return self.key[0]

    @property
    def reference(self) -> str:
        return self.key[1]

    def judged(self, said: str) -> bool:
        """Whether the job was given this answer."""
        return self.key[-1] == said.strip()

    def filled_from(self, later: OutputRow) -> OutputRow:
        """The first answer and the first scores stand. A later job adds scores only if they are of that answer."""
        if self.reply is None:
            return later
        if later.reply is None or later.reply.text.strip() != self.reply.text.strip():
            return self
        given = {metric: score for metric, score in self.scores.items() if score.value is not None}
        return replace(self, scores=self.scores | later.scores | given)


def read_output(content: bytes, kind: str) -> Iterator[OutputRow]:
    """A line that is no result is passed over, which leaves its row unscored."""
    for text in content.splitlines():
        try:
            line = _line(text)
        except ValueError, RecursionError:
            continue
        given = (line.model_responses or line.input_record.model_responses or [_Response()])[0]
        scores = line.automated_evaluation_result and line.automated_evaluation_result.scores
        yield OutputRow(
            key=_key(line.input_record),
            reply=None if given.response is None else Reply(storable(given.response), given.stop_reason),
            scores={(metric := job_metric(kind, s.metric_name)): _score(metric, s) for s in scores or ()},
        )


def _line(text: bytes) -> _Line:
    try:
        return msgspec.json.decode(text, type=_Line)
    except msgspec.DecodeError:
        # Bedrock may write NaN, which only the slower standard parser reads.
        return msgspec.convert(json.loads(text), _Line)


def job_evidence(stored: StoredPiece, read: OutputReader) -> Evidence:
    """The job's scores, and ours, of the job's answers; or of our own, where the job was given those."""
    sample, candidate, kind, lender = stored.sample, stored.candidate, stored.source.name, stored.lender
    own = lender.source.replies(lender) if lender else None
    returned, sent, strays = _joined(stored.folder, read, {row.id for row in sample.rows})
    replies = {row: found.reply for row, found in returned.items() if found.reply} if own is None else own
    absent = {row.id: "absent from the job's output" if row.id in sent else "never sent" for row in sample.rows}
    lost = absent | dict.fromkeys(returned, "the job's output has no answer for it")
    evidence = score_replies(sample, replies, form=candidate.answer, candidate=candidate.name, source=kind, lost=lost)
    # A score belongs to the answer that was sent with it, and to no later one for the same row.
    said = {row: reply.said for row, reply in replies.items()}
    others = [] if own is None else [r for r, found in returned.items() if r not in own or not found.judged(said[r])]
    unanswered = [row for row, text in said.items() if not text]
    unscored = cache(partial(Score, None))
    scores = {}
    for facts in stored.source.metrics(stored.config):
        metric = facts.name
        nothing_said = Score(facts.worst, "The candidate gave no whole answer to judge.")
        scores[metric] = (
            {row: unscored(reason) for row, reason in absent.items()}
            | {row: nothing_said for row in own or () if row not in sent}
            | {row: found.scores.get(metric) or unscored("the job gave no score") for row, found in returned.items()}
            | dict.fromkeys(others, unscored("the job judged another answer"))
            | dict.fromkeys(unanswered, nothing_said)
        )
    notes, whose = [], f"{candidate.name}'s {stored.source.label}"
    if len(returned) < len(sent):
        notes.append(f"{whose} returned {len(returned):,} of {counted(len(sent), 'row')}; the rest are unscored.")
    if own is None and (shown := sum(said[row] not in ("", reply.text) for row, reply in replies.items())):
        notes.append(f"{whose} took its own scores of {counted(shown, 'answer')} with their reasoning left in.")
    if strays:
        notes.append(f"{whose} returned {counted(strays, 'row')} beyond those sent, which count for nothing.")
    return replace(evidence, scores=evidence.scores | scores, notes=tuple(notes))


def sent_parts(folder: PieceFolder) -> dict[int, DatasetPart]:
    numbers = sorted(
        int(path.name.removeprefix("part-").partition(".")[0]) for path in folder.path.glob(f"part-*.{ROWS}")
    )
    return {
        part: DatasetPart(
            files.load(folder.part_file(part, ROWS), SentRows).rows, folder.part_file(part, INPUT).read_bytes()
        )
        for part in numbers
    }


def first_answers(folder: PieceFolder, kind: str, rows: Set[str]) -> dict[str, str]:
    """What finished jobs answered, for those of these rows that they did."""
    returned, _, _ = _joined(folder, partial(read_output, kind=kind), rows)
    return {row: found.reply.text for row, found in returned.items() if found.reply}


def _joined(folder: PieceFolder, read: OutputReader, asked: Set[str]) -> tuple[dict[str, OutputRow], set[str], int]:
    """Output rows by row id, the ids that were sent, and the number of output rows that answer to none."""
    returned, sent, strays = dict[str, OutputRow](), set[str](), 0
    for part, dataset in sent_parts(folder).items():
        if asked.isdisjoint(dataset.rows):
            continue
        waiting: dict[tuple[str, ...], deque[str]] = defaultdict(deque)
        for row, line in zip(dataset.rows, dataset.jsonl.splitlines(), strict=True):
            waiting[_key(msgspec.json.decode(line, type=_Input))].append(row)
        sent.update(dataset.rows)
        for found in read(folder.part_file(part, OUTPUT).read_bytes()):
            if alike := waiting.get(found.key):
                first = returned.get(row := alike.popleft())
                returned[row] = first.filled_from(found) if first else found
            else:
                strays += 1
    return {row: found for row, found in returned.items() if row in asked}, sent & asked, strays


def _key(record: _Input) -> tuple[str, ...]:
    own = record.model_responses[0].response if record.model_responses else ""
    parts = record.prompt, record.reference_response or "", record.category or "", own or ""
    return tuple(map(str.strip, parts))


def _score(metric: str, score: _Score) -> Score:
    """Only a number within the metric's range is a score. Null means not scored, and is not zero."""
    explanation = storable(" ".join(detail.explanation or "" for detail in score.evaluator_details or ()).strip())
    value, top = score.result, _metric_named(metric).top
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= top:
        return Score(float(value), explanation)
    return Score(None, f"the job's result was {json.dumps(value)[:40]}. {explanation}".strip())
