"""The order in which evidence is bought: side by side on different models, in turn on any one."""

from collections import Counter
from collections.abc import Iterable, Sequence

import tenacity

from orchestrator.aws.bedrock.evaluation_jobs import MAX_CONCURRENT_JOBS
from orchestrator.common.errors import EvaluationError
from orchestrator.config.keys.source_keys import JobSettings
from orchestrator.economics.tokens import rough_tokens
from orchestrator.records.calls import Usage
from orchestrator.sources.harness.caller import charged, price
from orchestrator.sources.harness.calling import run_harness
from orchestrator.sources.jobs.job_series import JobSeries
from orchestrator.sources.work import RunContext, Task


class Gathering:
    """The harness counts as one job on every candidate's model. It goes first, unless the user is leaving."""

    def __init__(self, context: RunContext, tasks: Sequence[Task]) -> None:
        self._context, self._tasks = context, tasks
        self._settings = context.config.settings.jobs or JobSettings()
        self._harness = {task.candidate.name: task for task in tasks if task.piece.source == "harness"}
        harness_folders = {name: task.folder for name, task in self._harness.items()}
        self._series = [
            JobSeries(context, task, kind, self._settings, harness_folders.get(task.candidate.name))
            for task in tasks
            if (kind := task.piece.source) != "harness"
        ]
        context.budget.spend(sum(map(self._spent, tasks)))

    def gather(self, *, detach: bool) -> bool:
        """Whether all the evidence is in. With `detach`, return once nothing more can be started."""
        if detach:
            return self._step(jobs_first=True)
        minutes = self._settings.deadline_minutes
        if self._step():
            return True
        polling = tenacity.Retrying(
            retry=tenacity.retry_if_result(lambda done: not done),
            wait=tenacity.wait_fixed(self._settings.poll_seconds),
            stop=tenacity.stop_after_delay(minutes * 60),
            retry_error_callback=lambda _: False,
        )
        if not polling(self._step):
            raise EvaluationError(
                f"Jobs were not done after jobs.deadline_minutes ({minutes:g}). They go on at AWS: "
                "`bedrock-eval run` picks them up, and `bedrock-eval stop` ends them."
            )
        return True

    def waiting(self) -> list[str]:
        """What is running, and what waits for the next `run`."""
        running = [f"{job.name}: running" for series in self._series for job in series.active]
        queued = [
            f"{task.candidate.name}, harness: waits for the next run" for task in self._open(self._harness.values())
        ]
        for series in self._open_series():
            parts = [f" (part {part})" if part > 1 else "" for part in series.waiting()] if series.ready else [""]
            queued += [
                f"{series.task.candidate.name}, {series.kind} job{part}: waits for the next run" for part in parts
            ]
        return running + queued

    def _step(self, *, jobs_first: bool = False) -> bool:
        self._context.heartbeat()
        for series in self._series:
            series.advance()
        if jobs_first:
            self._launch()
        calls, settings = self._open(self._harness.values()), self._context.config.settings.harness
        if calls and settings and all(self._has_room(task.target.model) for task in calls):
            run_harness(self._context, calls, settings)
            calls = []
        if not calls:
            self._launch()
        return not self._open(self._tasks) and not any(series.active for series in self._series)

    def _launch(self) -> None:
        # Judge jobs go first: they share the judge, so they are the longest queue.
        for series in sorted(self._open_series(), key=lambda series: series.kind != "judge"):
            for part in series.waiting() if series.ready else ():
                running = sum(len(other.active) for other in self._series)
                room = running < MAX_CONCURRENT_JOBS and all(map(self._has_room, series.models))
                if room and self._open([series.task]):
                    series.launch(part)
                    series.settle()
            series.settle()

    def _has_room(self, model: str) -> bool:
        running = Counter(name for series in self._series for _ in series.active for name in series.models)
        return running[model] < self._settings.per_model

    def _open(self, tasks: Iterable[Task]) -> list[Task]:
        """The tasks still to be done. Nothing more is bought for a candidate once any of its pieces has failed."""
        endings = {task.folder: task.folder.ending() for task in self._tasks}
        failed = {t.candidate.name for t in self._tasks if (ending := endings[t.folder]) and ending.failure}
        return [task for task in tasks if endings[task.folder] is None and task.candidate.name not in failed]

    def _open_series(self) -> list[JobSeries]:
        still_open = {task.folder for task in self._open(self._tasks)}
        return [series for series in self._series if series.task.folder in still_open]

    def _spent(self, task: Task) -> float:
        """What this run paid for a task before it was interrupted."""
        run, candidate = self._context.run, task.candidate
        most = Usage(input=rough_tokens(task.prompts[0].joined), output=candidate.max_tokens)
        calls = [price(candidate, charged(candidate, a, most)) for a in task.folder.calls().read() if a.run == run]
        return sum(calls) + sum(job.estimated_usd or 0 for job in task.folder.latest_jobs() if job.run == run)
