"""One kind of job, at work for every candidate."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache

from orchestrator.aws.bedrock.evaluation_jobs import DOCUMENTED_PROMPT_BYTES
from orchestrator.sources.jobs.job_series import JobSeries
from orchestrator.sources.piece_folder import PieceFolder
from orchestrator.sources.source import HasRoom, RunContext, Task, Work
lazy from orchestrator.sources.jobs.job_source import JobSource


class JobWork(Work):
    def __init__(self, source: JobSource, context: RunContext) -> None:
        self._source, self._context = source, context
        self._series: dict[PieceFolder, JobSeries] = {}
        self._note_once = cache(context.progress.note)

    def start(self, tasks: Sequence[Task], has_room: HasRoom) -> None:
        for task in tasks:
            series = self._series_of(task)
            for part in series.waiting() if series.ready else ():
                if has_room(series.models) and task.ending() is None:
                    series.launch(part)
                    series.settle()
            series.settle()

    def poll(self, tasks: Sequence[Task]) -> None:
        for series in [self._series_of(task) for task in tasks]:
            series.advance()

    def running(self) -> Mapping[str, Collection[str]]:
        return {job.name: series.models for series in self._series.values() for job in series.active}

    def queued(self, task: Task) -> Iterable[str]:
        series, label = self._series_of(task), task.source.label
        return [f"{label} (part {part})" if part > 1 else label for part in (series.waiting() if series.ready else [1])]

    def _series_of(self, task: Task) -> JobSeries:
        if task.folder not in self._series or self._series[task.folder].task is not task:
            self._series[task.folder] = JobSeries(self._source, self._context, task, self._note_once)
            self._warn_of_long_prompts(task)
        return self._series[task.folder]

    def _warn_of_long_prompts(self, task: Task) -> None:
        """Longer ones are known to have run, so none is refused."""
        if task.ending() is None and any(len(p.joined.encode()) > DOCUMENTED_PROMPT_BYTES for p in task.prompts):
            self._note_once(
                f"{task.candidate.name} has prompts over the 4 KB that AWS documents for evaluation jobs. If the "
                f"{self._source.label} fails, shorten them."
            )
