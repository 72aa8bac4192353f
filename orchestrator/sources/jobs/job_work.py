"""One kind of job, at work for every candidate."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from orchestrator.sources.jobs.job_series import JobSeries
from orchestrator.sources.source import HasRoom, RunContext, Task, Work
lazy from orchestrator.sources.jobs.job_source import JobSource


class JobWork(Work):
    def __init__(self, source: JobSource, context: RunContext, tasks: Sequence[Task]) -> None:
        self._series = {task.folder: JobSeries(source, context, task) for task in tasks}

    def start(self, tasks: Sequence[Task], has_room: HasRoom) -> None:
        for task in tasks:
            series = self._series[task.folder]
            for part in series.waiting() if series.ready else ():
                if has_room(series.models) and task.folder.ending() is None:
                    series.launch(part)
                    series.settle()
            series.settle()

    def poll(self) -> None:
        for series in self._series.values():
            series.advance()

    def running(self) -> Mapping[str, Collection[str]]:
        return {job.name: series.models for series in self._series.values() for job in series.active}

    def queued(self, task: Task) -> Iterable[str]:
        series, label = self._series[task.folder], task.source.label
        return [f"{label} (part {part})" if part > 1 else label for part in (series.waiting() if series.ready else [1])]
