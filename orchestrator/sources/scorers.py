"""The user's own scorers as a source. They run once, on the first source's answers, and their scores are stored."""

import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import count
from numbers import Real

import msgspec
import numpy as np

from orchestrator.common import files
from orchestrator.common.errors import InputError
from orchestrator.common.text import digest, stated, storable
from orchestrator.config.candidate import Candidate
from orchestrator.config.config import Config, locate
from orchestrator.config.own_code.scorer_code import reads_truth, scorer_files
from orchestrator.config.own_code.user_code import UserFunction, called, described
from orchestrator.metrics.marked_metrics import scorer_score
from orchestrator.metrics.metric import Metric
from orchestrator.records.evidence import Answer, Evidence, Score
from orchestrator.records.rows import Row
from orchestrator.scoring.reasoning import without_reasoning
from orchestrator.sources.piece_folder import OUTPUT, PieceFolder
from orchestrator.sources.source import HasRoom, RunContext, Source, StoredPiece, Task, Work

_GOING_ON = "Mend it and sign again. The next `run` keeps the answers that were paid for."


@dataclass(frozen=True, kw_only=True)
class ScoredRow:
    """What a scorer is told of a row. `truth` holds its labels, or is its text, or is None if there is no truth."""

    id: str
    text: str
    category: str
    truth: tuple[str, ...] | str | None
    context: dict[str, str]
    fields: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class _Line:
    row: str
    scores: dict[str, float]


class Scorers(Source):
    name, label = "scorer", "scorers"

    def serves(self, config: Config, candidate: str) -> bool:
        others = (source for source in config.known_sources if source is not self)
        return bool(config.settings.scorers) and any(source.serves(config, candidate) for source in others)

    def borrows_answers(self, config: Config, candidate: str) -> bool:
        return True

    def metrics(self, config: Config) -> tuple[Metric, ...]:
        return tuple(
            replace(scorer_score(name), reads_truth=reads_truth(reference, scorer_files(reference, config.files.get)))
            for name, reference in config.settings.scorers.items()
        )

    def terms(self, config: Config) -> dict[str, str]:
        """Where a file lies is no part of them."""
        return {
            name: digest([reference.rpartition(":")[2], *scorer_files(reference, config.files.get).values()])
            for name, reference in config.settings.scorers.items()
        }

    def fingerprint(self, config: Config, candidate: Candidate, account: str) -> dict[str, str]:
        given = [replace(candidate.answer, aliases=frozendict()), config.aliases, config.settings.history.context]
        return {"scorers": digest(self.terms(config)), "what scorers are given": digest(stated(given))}

    def work(self, context: RunContext) -> Work:
        return _Scoring(context)

    def read(self, stored: StoredPiece) -> Evidence:
        lent, lines = _lent(stored), _stored_scores(stored.folder)
        unanswered = Score(None, "there was no answer to score")
        scores = {
            scorer_score(name).name: {
                row.id: Score(lines[row.id][name]) if row.id in lines else unanswered for row in stored.sample.rows
            }
            for name in stored.config.settings.scorers
        }
        return Evidence(candidate=stored.candidate.name, source=self.name, answers=lent, scores=scores)


class _Scoring(Work):
    """Every scorer is loaded at once, so that one which cannot be is found before anything is paid for."""

    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._functions = {name: _load(context, name) for name in context.config.settings.scorers}

    def start(self, tasks: Sequence[Task], has_room: HasRoom) -> None:
        for task in tasks:
            if task.lender and (ending := task.ending(task.lender.folder)) and not ending.failure:
                self._score_new_rows(task)

    def _score_new_rows(self, task: Task) -> None:
        answers, done = _lent(task), _stored_scores(task.folder)
        rows = [row for row in task.sample.rows if row.id in answers and row.id not in done]
        with redirect_stdout(sys.stderr):
            lines = [self._line(task, row, answers[row.id]) for row in rows]
        part = next(number for number in count(1) if not task.folder.part_file(number, OUTPUT).exists())
        files.write_whole(task.folder.part_file(part, OUTPUT), msgspec.json.Encoder().encode_lines(lines))
        task.end()

    def _line(self, task: Task, row: Row, answer: Answer) -> _Line:
        self._context.heartbeat()
        scores = {name: 0.0 if answer.problem else self._score(name, task, row, answer) for name in self._functions}
        return _Line(row=row.id, scores=scores)

    def _score(self, name: str, task: Task, row: Row, answer: Answer) -> float:
        where = f'The scorer {name}, on row "{row.id}" of {task.candidate.name},'
        said = replace(answer, text=(without_reasoning(answer.text) or "").strip())
        try:
            value = called(self._functions[name], _shown(row, task.config), said)
        except (Exception, SystemExit) as error:
            raise InputError(f"{where} raised {described(error)}. {_GOING_ON}") from error
        if isinstance(value, Real | Decimal | np.bool_) and 0 <= float(value) <= 1:
            return float(value)
        returned = storable(repr(value)[:80])
        raise InputError(f"{where} returned {returned}, and not True, False or a number from 0 to 1. {_GOING_ON}")


def _load(context: RunContext, name: str) -> Callable[..., object]:
    """From the text that was signed."""
    config = context.config
    file, _, function = (reference := config.settings.scorers[name]).rpartition(":")
    texts = scorer_files(reference, config.files.get)
    found = UserFunction(
        path=locate(context.root, file).absolute(),
        name=function,
        code=config.files[file].encode(),
        where=config.document.point_at("scorers", name),
        helpers={locate(context.root, path).absolute(): text for path, text in texts.items() if path != file},
    )
    return found.load("row", "answer")


def _shown(row: Row, config: Config) -> ScoredRow:
    history = config.settings.history
    return ScoredRow(
        id=row.id,
        text=row.text,
        category=row.category,
        truth=next(iter(row.truth), None) if history.free_text else row.truth,
        context=dict(row.context),
        fields=dict(row.fields),
    )


def _lent(stored: StoredPiece) -> dict[str, Answer]:
    return stored.lender.source.read(stored.lender).answers if stored.lender else {}


def _stored_scores(folder: PieceFolder) -> dict[str, dict[str, float]]:
    parts = (files.Journal(path, _Line).read() for path in folder.path.glob(f"part-*.{OUTPUT}"))
    return {line.row: line.scores for lines in parts for line in lines}
