"""A function in the user's own file as the candidate: each call timed, journalled and paid for."""

import inspect
import json
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import Annotated

import msgspec

from orchestrator.common.text import digest, storable
from orchestrator.config.candidate import Candidate, Content
from orchestrator.config.config import Config
from orchestrator.config.own_code.data_files import data_hashes
from orchestrator.config.own_code.user_code import UserFunction, called, described
from orchestrator.dataset.prompts.attached_files import content_of, files_folder
from orchestrator.economics.meter import deciding_attempts, settled_rows
from orchestrator.economics.tokens import attempt_usd
from orchestrator.planning.spend import Spend
from orchestrator.records.calls import Attempt, Usage
from orchestrator.records.cases import Case, CaseFile, Response
from orchestrator.records.results.plan import Tokens
from orchestrator.records.rows import Row
from orchestrator.scoring.replies import Reply
from orchestrator.sources.parallel_calls import GIVE_UP_AFTER, in_parallel
from orchestrator.sources.piece_folder import PieceFolder
from orchestrator.sources.source import Inputs, RunContext, StoredPiece, Supply, Task
from orchestrator.sources.supplied.supplied_source import BareAnswers, SuppliedSource

ASYNC_CONCURRENCY = 8
TIMEOUT_SECONDS = 300

type Function = Callable[[Case], object]


class FunctionSource(SuppliedSource):
    name = label = "function"
    metered = True
    why_unanswered = "the function was not called"

    def serves(self, config: Config, candidate: str) -> bool:
        return config.settings.candidates[candidate].function is not None

    def spend(self, config: Config, candidate: Candidate, rows: int, tokens: Tokens) -> Spend:
        return Spend(jobs=0, calls=rows, judge_calls=0, usd=None)

    def supplies(self, inputs: Inputs, candidates: Sequence[Candidate]) -> Iterator[tuple[str, Supply]]:
        for candidate in candidates:
            where = inputs.config.document.point_at("candidates", candidate.name, "function")
            found = UserFunction.of(candidate.settings.function or "", inputs.config, inputs.root, where=where)
            data = data_hashes(inputs.config, inputs.root, candidate.name)
            content = Content(hash=digest([found.hash, data]) if data else found.hash)
            yield (
                candidate.name,
                Supply(content, partial(_call, found.load("case"))) if inputs.live else Supply(content),
            )

    def replies(self, stored: StoredPiece) -> Mapping[str, Reply]:
        deciding, bare = deciding_attempts(stored.attempts), BareAnswers(stored)
        answered = ((row, deciding[row.id]) for row in stored.sample.rows if row.id in deciding)
        return {row.id: _miss(made) if made.fault else bare.reply(row, made.text) for row, made in answered}

    def is_damaged(self, folder: PieceFolder, rows: int) -> bool:
        return len(deciding_attempts(folder.calls().read())) < rows


def _miss(attempt: Attempt) -> Reply:
    """The message may quote the row, so it goes where answers do, and only the exception's name is the reason."""
    error = attempt.error or ""
    return Reply(error, failure="timeout" if attempt.fault == "timeout" else f"raised {error.partition(':')[0]}")


def _call(function: Function, context: RunContext, task: Task) -> None:
    # What the function prints must not end up in `run --json`.
    with redirect_stdout(sys.stderr):
        _Calls(function, context, task).make()


class _Calls:
    """Worker threads share it."""

    def __init__(self, function: Function, context: RunContext, task: Task) -> None:
        self._function, self._context, self._task, self._settings = function, context, task, task.candidate.settings
        self._journal, self._stop, self._lock = task.folder.calls(), threading.Event(), threading.Lock()
        self._examples = {prompt.row: prompt.examples for prompt in task.prompts}
        attempts = self._journal.read()
        settled = settled_rows(attempts) | task.done
        # Mixed, so that one category's own fault does not look like one that hits every row.
        self._todo = sorted((row for row in task.sample.rows if row.id not in settled), key=lambda row: digest(row.id))
        answered = {attempt.row for attempt in attempts if not attempt.fault}
        self._answered = next((row for row in task.sample.rows if row.id in answered), None)
        self._dearest = max(map(self._usd, attempts), default=0.0)
        self._done, self._faults_running = len(task.sample.rows) - len(self._todo), 0
        self._last_error: str | None = None
        self._failure: str | None = None

    def make(self) -> None:
        """A plain function is called for one row at a time, unless the user says that threads may share it."""
        is_async = inspect.iscoroutinefunction(self._function)
        workers = self._settings.concurrency or (ASYNC_CONCURRENCY if is_async else 1)
        in_parallel(self._context, [partial(self._answer, row) for row in self._todo], workers, self._stop)
        if self._last_error and not self._answered:
            self._failure = self._failure or f"No row got an answer. {self._last_error}"
        self._task.end(failure=self._failure)

    def _answer(self, row: Row) -> None:
        if self._failure:
            return
        attempt = self._attempt(row, counted=True)
        with self._lock:
            self._done += 1
            self._faults_running = self._faults_running + 1 if attempt.fault else 0
            self._last_error = attempt.error or self._last_error
            self._answered = self._answered if attempt.fault else row
            if self._faults_running >= GIVE_UP_AFTER and not self._failure:
                self._faults_running = 0
                if self._answered is None or self._attempt(self._answered, counted=False).fault:
                    self._failure = f"{GIVE_UP_AFTER} rows in a row got no answer. {attempt.error}"
            self._context.progress.calls(self._task.candidate.name, self._done, len(self._task.sample.rows))

    def _attempt(self, row: Row, *, counted: bool) -> Attempt:
        """A call that is not `counted` only shows whether a row that was answered before still is."""
        context, limit = self._context, self._settings.timeout_seconds or TIMEOUT_SECONDS
        case = self._case(row)
        context.budget.hold(held := self._dearest)
        paid = 0.0
        try:
            attempt = _timed(self._function, case, limit, run=context.run)
            attempt = replace(attempt, place=context.place, row=row.id if counted else None)
            paid = self._usd(attempt)
            self._dearest = max(self._dearest, paid)
            self._journal.append(attempt)
        finally:
            context.budget.spend(paid, held=held)
        return attempt

    def _case(self, row: Row) -> Case:
        folder = files_folder(self._context.config, self._context.root)
        files = [(file.kind, CaseFile(file.format, content_of(folder, file))) for file in row.files or ()]
        return Case(
            id=row.id,
            text=row.text,
            context=frozendict(row.context),
            examples=self._examples[row.id],
            images=tuple(file for kind, file in files if kind == "photo"),
            documents=tuple(file for kind, file in files if kind == "document"),
            turns=row.turns or (),
        )

    def _usd(self, attempt: Attempt) -> float:
        return attempt_usd(attempt, self._settings) or 0.0


def _timed(function: Function, case: Case, limit: float, *, run: str) -> Attempt:
    """In a thread of its own, since nothing can interrupt a call that hangs: it can only be left behind."""
    begun = Attempt(run=run, row=case.id, number=1, started_at=datetime.now(UTC), elapsed=limit)
    ended: queue.SimpleQueue[Attempt] = queue.SimpleQueue()

    def call() -> None:
        started = time.perf_counter()
        try:
            attempt = _with_response(begun, called(function, case))
        except BaseException as error:
            attempt = replace(begun, fault="model_error", error=described(error), final=True)
        ended.put(replace(attempt, elapsed=time.perf_counter() - started))

    threading.Thread(target=call, daemon=True).start()
    try:
        return ended.get(timeout=limit)
    except queue.Empty:
        return replace(begun, fault="timeout", error=f"No answer came within {limit:g} seconds.", final=True)


@dataclass(frozen=True)
class _Taken:
    input_tokens: Annotated[int, msgspec.Meta(ge=0)] | None
    output_tokens: Annotated[int, msgspec.Meta(ge=0)] | None
    usd: Annotated[float, msgspec.Meta(ge=0, le=1e9)] | None


def _with_response(attempt: Attempt, returned: object) -> Attempt:
    response = returned if isinstance(returned, Response) else Response(returned)
    if response.answer is None:
        raise TypeError("the function returned None, and no answer")
    answer, taken = response.answer, msgspec.convert(response, _Taken, from_attributes=True)
    text = str(answer) if isinstance(answer, str) else json.dumps(msgspec.to_builtins(answer), ensure_ascii=False)
    usage = None
    if taken.input_tokens is not None and taken.output_tokens is not None:
        usage = Usage(input=taken.input_tokens, output=taken.output_tokens)
    return replace(attempt, text=storable(text), usage=usage, usd=taken.usd)
