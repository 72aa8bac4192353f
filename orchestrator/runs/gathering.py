"""The order in which evidence is bought: side by side on different models, in turn on any one."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import tenacity

from orchestrator.aws.bedrock.evaluation_jobs import MAX_CONCURRENT_HUMAN_JOBS, MAX_CONCURRENT_JOBS
from orchestrator.common.errors import EvaluationError
from orchestrator.config.keys.source_keys import JobSettings
from orchestrator.sources.source import RunContext, Task
from orchestrator.sources.source_table import source_named


class Gathering:
    """Gets the rows that each task asks for. Calls come before jobs, except with `--detach`.

    Calls count as one job on every candidate's model.
    """

    def __init__(self, context: RunContext) -> None:
        self._context, self._settings = context, context.config.settings.jobs or JobSettings()
        sources = (source_named(source.name) for source in context.config.sources)
        self._work = {source: source.work(context) for source in sources}
        self._tasks: Sequence[Task] = ()

    def gather(self, tasks: Sequence[Task], *, detach: bool) -> bool:
        """Whether all the tasks have ended. People are never waited for; with `detach`, no job is."""
        self._tasks = tasks
        if detach:
            return self._step(jobs_first=True)
        minutes = self._settings.deadline_minutes
        if (done := self._step()) or self._is_left_to_people():
            return done
        polling = tenacity.Retrying(
            retry=tenacity.retry_if_result(lambda done: not done and not self._is_left_to_people()),
            wait=tenacity.wait_fixed(self._settings.poll_seconds),
            stop=tenacity.stop_after_delay(minutes * 60),
            retry_error_callback=lambda _: False,
        )
        if not (done := polling(self._step)) and not self._only_people_remain():
            raise EvaluationError(
                f"Jobs were not done after jobs.deadline_minutes ({minutes:g}). They go on at AWS: "
                "`bedrock-eval run` picks them up, and `bedrock-eval stop` ends them."
            )
        return done

    def waiting(self) -> list[str]:
        """What is running, and what waits for the next `run`."""
        tasks = sorted(self._open(self._tasks), key=lambda task: task.source.runs_as_job)
        queued = [f"{task.candidate.name}, {what}" for task in tasks for what in self._work[task.source].queued(task)]
        running = [f"{job}: running" for job in self._running()]
        rating = [f"{job}: people are rating its rows, which can take days" for job in self._running(people=True)]
        return [*running, *rating, *(f"{q}: waits for the next run" for q in queued)]

    def _step(self, *, jobs_first: bool = False) -> bool:
        for source, work in self._work.items():
            work.poll([task for task in self._tasks if task.source is source])
        # After the poll, so that a job which `stop` has just ended is not taken for one that failed.
        self._context.heartbeat()
        if jobs_first:
            self._launch_jobs()
        calls = [task for task in self._tasks if not task.source.runs_as_job]
        for source, work in self._work.items():
            if tasks := self._open(task for task in calls if task.source is source):
                work.start(tasks, self._has_room)
        config = self._context.config
        if all(config.waits_for_jobs(task.source.name, task.candidate.name) for task in self._open(calls)):
            self._launch_jobs()
        return not (self._open(self._tasks) or self._running() or self._running(people=True))

    def _only_people_remain(self) -> bool:
        return not self._running() and all(task.source.waits_for_people for task in self._open(self._tasks))

    def _is_left_to_people(self) -> bool:
        """Whether they have all that can be given to them now, and nothing else is at work."""
        jobs = (job for task in self._open(self._tasks) for job in task.folder.latest_jobs())
        launching = any(job.status == "Launching" for job in jobs)
        return bool(self._running(people=True)) and self._only_people_remain() and not launching

    def _launch_jobs(self) -> None:
        # A judge's jobs go first: they share the judge, so they are the longest queue.
        for task in sorted(self._open(self._tasks), key=lambda task: not task.source.is_judge):
            if task.source.waits_for_people:
                # Their days are not spent on a candidate that another source may yet fail to run.
                if [own for own in self._open(self._tasks) if own.candidate.name == task.candidate.name] == [task]:
                    self._work[task.source].start([task], self._has_room_with_people)
            elif task.source.runs_as_job and self._open([task]):
                self._work[task.source].start([task], self._has_room_for_job)

    def _running(self, *, people: bool = False) -> dict[str, Collection[str]]:
        """Human jobs, or all the others: each kind has a quota of its own."""
        works = (work for source, work in self._work.items() if source.waits_for_people == people)
        return {job: models for work in works for job, models in work.running().items()}

    def _has_room(self, models: Collection[str]) -> bool:
        busy = Counter(model for occupied in self._running().values() for model in occupied)
        return all(busy[model] < self._settings.per_model for model in models)

    def _has_room_for_job(self, models: Collection[str]) -> bool:
        return len(self._running()) < MAX_CONCURRENT_JOBS and self._has_room(models)

    def _has_room_with_people(self, models: Collection[str]) -> bool:
        return len(self._running(people=True)) < MAX_CONCURRENT_HUMAN_JOBS

    def _open(self, tasks: Iterable[Task]) -> list[Task]:
        """The tasks still to be done. Nothing more is bought for a candidate once any of its pieces has failed."""
        endings = {task.folder: task.ending() for task in self._tasks}
        failed = {t.candidate.name for t in self._tasks if (ending := endings[t.folder]) and ending.failure}
        return [task for task in tasks if endings[task.folder] is None and task.candidate.name not in failed]
