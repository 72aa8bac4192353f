"""A run's progress on standard error: live bars on a terminal, plain lines in a log."""

from typing import Self

lazy from rich import progress as bars

from orchestrator.cli.console import console
from orchestrator.common.text import printable
from orchestrator.records.jobs import Job
from orchestrator.records.progress import Progress

LOGGED_STEPS = 4


class NotesOnly(Progress):
    def __init__(self) -> None:
        self._console = console(aside=True)

    def note(self, message: str) -> None:
        self._console.print(printable(message), soft_wrap=True)


class TerminalProgress(NotesOnly):
    def __init__(self) -> None:
        super().__init__()
        self.jobs: dict[str, Job] = {}
        self._live = self._console.is_interactive
        self._tasks: dict[str, bars.TaskID] = {}
        self._bars = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TextColumn("{task.fields[detail]}", markup=False),
            bars.TimeElapsedColumn(),
            console=self._console,
            refresh_per_second=4,
        )

    def __enter__(self) -> Self:
        if self._live:
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._bars.stop()

    def calls(self, candidate: str, done: int, total: int) -> None:
        label, detail = f"{candidate}, calls", f"{done:,} of {total:,} rows"
        if self._live:
            self._show(label, label, detail, done, total)
        elif done * LOGGED_STEPS // total > (done - 1) * LOGGED_STEPS // total:
            self.note(f"{label}: {detail}")

    def job(self, job: Job) -> None:
        self.jobs[job.name] = job
        label = f"{job.candidate}, {job.kind} job" + (f" {job.part}" if job.part > 1 else "")
        if self._live:
            self._show(job.name, label, job.status, int(not job.active), None if job.active else 1)
        if job.failure or not (self._live or job.status == "Launching"):
            self.note(f"{label}: {job.status}. {job.failure or ''}".rstrip(". "))

    def _show(self, key: str, label: str, detail: str, done: int, total: int | None) -> None:
        if key not in self._tasks:
            self._tasks[key] = self._bars.add_task(printable(label), total=total, detail=detail)
        self._bars.update(self._tasks[key], completed=done, total=total, detail=detail)
