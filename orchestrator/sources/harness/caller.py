"""One candidate's Converse calls: each row tried, paced, paid for and journalled."""

import math
import threading
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any

import tenacity

from orchestrator.aws.bedrock.converse import Runtime, converse_request, count_tokens
from orchestrator.aws.connection import backoff
from orchestrator.aws.failures import AwsError
from orchestrator.config.keys.source_keys import HarnessSettings
from orchestrator.dataset.prompts.attached_files import contents_of, files_folder
from orchestrator.economics.meter import deciding_attempts, settled_rows
from orchestrator.economics.tokens import (
    burndown_rate,
    rough_prompt_tokens,
    settled_tokens,
    total_input,
)
from orchestrator.records.calls import Attempt, Usage
from orchestrator.records.rows import Prompt
from orchestrator.sources.budget import SpendLimitError
from orchestrator.sources.harness.holds import Holds
from orchestrator.sources.harness.pacing import CancelledError, Pacer
from orchestrator.sources.parallel_calls import GIVE_UP_AFTER
from orchestrator.sources.source import RunContext, Task
from orchestrator.sources.spending import context_ceiling, dearest_call, has_packed_file, price, prompt_ceiling, used_by

MODEL_FAULT_ATTEMPTS = 2
_UNMEASURED_MARGIN = 1.3


class Caller:
    """Worker threads share it. `failure` is set once the candidate has been stopped."""

    def __init__(
        self,
        context: RunContext,
        task: Task,
        settings: HarnessSettings,
        runtime: Runtime,
        pacer: Pacer,
        *,
        stop: threading.Event,
        make_room: Callable[[], None],
    ) -> None:
        self.task = task
        self.failure: str | None = None
        self._context, self._settings, self._runtime, self._pacer, self._stop = context, settings, runtime, pacer, stop
        self._burndown = task.candidate.settings.quota.burndown or burndown_rate(task.target.model) or 1
        self._journal, self._make_room = task.folder.calls(), make_room
        self._attempts = self._journal.read()
        self._lock = threading.Lock()
        self._unanswered_running = 0
        self._rough_tokens = self._real_tokens = self._output_tokens = self._answers = 0
        self.holds = Holds(context, task)
        self._beyond_ceiling = self._most_beyond_ceiling() if context.config.settings.max_spend_usd else 0
        settled = settled_rows(self._attempts) | task.done
        self.todo = {index for index, prompt in enumerate(task.prompts) if prompt.row not in settled}
        self._given_up = deciding_attempts(self._attempts).keys() - settled
        self._done = len(task.prompts) - len(self.todo)

    def prepare(self) -> None:
        """Check the request, and let a new answer schema compile outside the measured calls."""
        index = min(self.todo)
        try:
            self._runtime.validate(self._request(index))
        except AwsError as error:
            self.failure = str(error)
        if self.task.candidate.prompt.structured_output and not self.failure:
            self._ask(index, row=None)

    def call(self, index: int) -> None:
        """Ask about one row until it is answered or given up."""
        if self.failure:
            return
        last = self._ask(index, row=self.task.prompts[index].row)
        with self._lock:
            self._done += 1
            # Rows that failed before may each have a fault of their own, and now come one after another.
            self._unanswered_running = self._unanswered_running + (last.row not in self._given_up) if last.fault else 0
            if self._unanswered_running >= GIVE_UP_AFTER:
                self.failure = self.failure or f"{GIVE_UP_AFTER} rows in a row got no answer. {last.error}"
            self._context.progress.calls(self.task.candidate.name, self._done, len(self.task.prompts))

    def finish(self) -> None:
        deciding = deciding_attempts(self._attempts).values()
        faults = [attempt for attempt in deciding if attempt.fault]
        if faults and len(faults) == len(deciding) and not self.failure:
            self.failure = f"No row got an answer. {faults[-1].error}"
        self.task.end(failure=self.failure)

    def _most_beyond_ceiling(self) -> int:
        """The most tokens that a call has used beyond its prompt's ceiling, as a model's hidden instructions may."""
        bounded = (prompt for prompt in self.task.prompts if not has_packed_file(prompt))
        ceilings = {prompt.row: prompt_ceiling(self.task.candidate, prompt) for prompt in bounded}
        beyond = (
            total_input(a.usage) - ceilings[a.row] for a in self._attempts if a.usage and a.row and a.row in ceilings
        )
        return max([0, *beyond])

    def _request(self, index: int) -> dict[str, Any]:
        task, category = self.task, self.task.sample.rows[index].category
        arn, run = task.target.profile_arn, self._context.run
        prompt = task.prompts[index]
        files = contents_of(files_folder(self._context.config, self._context.root), prompt.files)
        return converse_request(task.candidate, prompt, files, profile_arn=arn, run=run, category=category)

    def _ask(self, index: int, *, row: str | None) -> Attempt:
        request, prompt, made = self._request(index), self.task.prompts[index], list[Attempt]()

        def attempt_once() -> Attempt:
            waited = policy.statistics["idle_for"] - sum(attempt.backoff for attempt in made)
            made.append(self._attempt(request, prompt, row=row, earlier=made, waited=waited))
            return made[-1]

        policy = tenacity.Retrying(
            retry=tenacity.retry_if_result(lambda attempt: attempt.fault and not attempt.final),
            wait=backoff(self._settings.backoff_seconds),
            sleep=self._pause,
        )
        return policy(attempt_once)

    def _pause(self, seconds: float) -> None:
        if self._stop.wait(seconds):
            raise CancelledError

    def _attempt(
        self, request: dict[str, Any], prompt: Prompt, *, row: str | None, earlier: list[Attempt], waited: float
    ) -> Attempt:
        rough, candidate = rough_prompt_tokens(prompt), self.task.candidate
        ratio = self._real_tokens / self._rough_tokens if self._answers else _UNMEASURED_MARGIN
        most = Usage(input=math.ceil(rough * ratio), output=candidate.max_tokens)
        # The burndown can settle a call at more than it reserved.
        claim = most.input + max(most.output, self._burndown * self._output_tokens / (self._answers or 1))
        ticket = self._pacer.admit(claim)
        ceiling, held = self._set_aside(prompt)
        paid = 0.0
        try:
            if self._stop.is_set():
                raise CancelledError
            now = self.holds.place(row, held)
            attempt = self._send(request, row=row, earlier=earlier, waited=waited, started_at=now)
            used = used_by(candidate, attempt) or most
            paid = held if used is most else price(candidate, used)
            self._record(attempt, rough, used, ceiling)
            self.holds.settle(held, paid)
        finally:
            self._context.budget.spend(paid, held=held)
        taken = claim if used is most else settled_tokens(used, self._burndown)
        self._pacer.settle(ticket, taken, throttled=attempt.fault == "throttled")
        return attempt

    def _set_aside(self, prompt: Prompt) -> tuple[int, float]:
        """Returns the most tokens that the prompt can have, and the USD held for its call."""
        context, candidate, model = self._context, self.task.candidate, self.task.target.model
        ceiling, why = prompt_ceiling(candidate, prompt), ""
        if context.config.settings.max_spend_usd and has_packed_file(prompt):
            files = contents_of(files_folder(context.config, context.root), prompt.files)
            if counted := count_tokens(context.aws, model, prompt, files):
                ceiling += counted
            else:
                ceiling = context_ceiling(model)
                why = (
                    f" Bedrock did not count the tokens of row {prompt.row}'s PDF or Office file for {model}, so "
                    f"the cap must have room for {ceiling:,}. Only what a call really uses is then taken from it."
                )
        try:
            context.budget.hold(held := dearest_call(candidate, ceiling + self._beyond_ceiling))
        except SpendLimitError as error:
            raise SpendLimitError(f"{error}{why}") from None
        return ceiling, held

    def _send(
        self, request: dict[str, Any], *, row: str | None, earlier: list[Attempt], waited: float, started_at: datetime
    ) -> Attempt:
        begun = Attempt(
            run=self._context.run,
            place=self._context.place,
            row=row,
            number=len(earlier) + 1,
            started_at=started_at,
            elapsed=0,
            backoff=waited,
        )
        attempt, error = self._runtime.send(request, begun)
        return replace(attempt, final=self._is_final(error, earlier)) if error else attempt

    def _is_final(self, error: AwsError, earlier: list[Attempt]) -> bool:
        """The model's own timeouts and errors get one more try; other passing faults get all of `attempts`."""
        if not error.transient or self.failure or len(earlier) + 1 >= self._settings.attempts:
            return True
        alike = 1 + sum(attempt.fault == error.fault for attempt in earlier)
        return error.code.lower().startswith(("modeltimeout", "modelerror")) and alike >= MODEL_FAULT_ATTEMPTS

    def _record(self, attempt: Attempt, rough: int, used: Usage, ceiling: int) -> None:
        try:
            self._journal.append(attempt)
        except OSError:
            self._stop.set()
            self._make_room()
            self._journal.append(attempt)
            raise
        with self._lock:
            self._attempts.append(attempt)
            if attempt.fault == "denied":
                self.failure = self.failure or attempt.error
            if not (attempt.fault or attempt.blocked):
                self._rough_tokens += rough
                self._real_tokens += total_input(used)
                self._output_tokens += used.output
                self._answers += 1
                self._beyond_ceiling = max(self._beyond_ceiling, total_input(used) - ceiling)
