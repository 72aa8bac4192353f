"""What the sources of candidates that bring their own answers have in common."""

from collections.abc import Sequence
from dataclasses import replace

from orchestrator.common import files
from orchestrator.common.labels import without_point_zero
from orchestrator.common.text import digest
from orchestrator.config.candidate import Candidate
from orchestrator.config.config import Config
from orchestrator.dataset.history.cells import CellError, Cells
from orchestrator.dataset.prompts.job_datasets import reference_response
from orchestrator.records.evidence import Evidence
from orchestrator.records.rows import Row
from orchestrator.scoring.replies import Reply, score_replies
from orchestrator.sources.piece_folder import OUTPUT
from orchestrator.sources.source import AtOnce, RunContext, Source, StoredPiece, Task, Work


class SuppliedSource(Source):
    """A source of answers that already exist. Its `supplies` do the work."""

    why_unanswered: str

    def fingerprint(self, config: Config, candidate: Candidate, account: str) -> dict[str, str]:
        return {name: digest(value) for name, value in candidate.origin.items()}

    def gaps(self, stored: StoredPiece) -> frozenset[str]:
        """Asking again would fill none: more answers are another variant."""
        return frozenset()

    def work(self, context: RunContext) -> Work:
        def gather(tasks: Sequence[Task]) -> None:
            for task in tasks:
                if (fill := context.supplies[task.candidate.name].fill) is None:
                    raise TypeError("A run needs live supplies.")
                fill(context, task)

        return AtOnce(gather)

    def read(self, stored: StoredPiece) -> Evidence:
        sample, candidate, replies = stored.sample, stored.candidate, self.replies(stored)
        lost = {row.id: self.why_unanswered for row in sample.rows if row.id not in replies}
        found = score_replies(
            sample, replies, form=candidate.answer, candidate=candidate.name, source=self.name, lost=lost
        )
        note = f"{candidate.name} has no answer for {len(lost):,} of {len(sample.rows):,} rows, which are unscored."
        return replace(found, notes=(note,) if lost else ())


def store_lines(lines: Sequence[object], context: RunContext, task: Task) -> None:
    """As the piece's output, whose hash its ending keeps."""
    files.save_lines(task.folder.part_file(1, OUTPUT), lines)
    task.end()


class BareAnswers:
    """Reads an answer that is written as a truth cell is, and gives the reply that it stands for."""

    def __init__(self, stored: StoredPiece) -> None:
        self._form = stored.candidate.answer
        self._cells = Cells(replace(stored.config.settings.history, blank_baseline="unlabelled"))
        self._truths = {label for row in stored.sample.rows for label in row.truth}

    def reply(self, row: Row, text: str) -> Reply:
        """A text that holds the JSON which a model would be asked for is a reply already."""
        form = self._form
        in_json = bool(form.field or form.item_field)
        if in_json and "{" in text:
            return Reply(text)
        try:
            items = self._cells.baseline(text)
        except CellError:
            return Reply(text)
        if items is None:
            return Reply(text)
        items = tuple(item if item in self._truths else without_point_zero(item) for item in items)
        if not in_json and items == (" ".join(text.split()),):
            return Reply(text)
        return Reply(reference_response(replace(row, truth=items, fields={}), form))
