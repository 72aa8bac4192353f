"""How the layers below the command tell a user what is happening."""

from orchestrator.records.jobs import Job


class Progress:
    """Receives news of a run and ignores it. Subclass it to show some; `calls` comes from worker threads."""

    def note(self, message: str) -> None:
        """Something that the user should know."""

    def calls(self, candidate: str, done: int, total: int) -> None:
        """The harness has finished `done` of a candidate's `total` rows."""

    def job(self, job: Job) -> None:
        """A job has a new status."""
