"""What each source is asked for: a task for each piece of evidence, about any of the run's rows."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from orchestrator.config.config import Config
from orchestrator.records.jobs import NO_TARGET, Target
from orchestrator.records.manifest import Piece
from orchestrator.records.rows import Prompt, Sample
from orchestrator.sources.source import Task
from orchestrator.workspace.run_folder import RunFolder


@dataclass(frozen=True, kw_only=True)
class Tasks:
    """The work that a run gives its sources.

    `prompts` and `targets` are by candidate. A model that AWS gave no target is asked for nothing.
    """

    config: Config
    folder: RunFolder
    sample: Sample
    prompts: Mapping[str, tuple[Prompt, ...]]
    targets: Mapping[str, Target]

    def whole(self) -> list[Task]:
        refused = self.config.models.keys() - self.targets.keys()
        return [self.task(piece) for piece in self.folder.manifest.pieces if piece.candidate not in refused]

    def task(self, piece: Piece, rows: Collection[str] | None = None) -> Task:
        """For `rows` and those that the piece already has; without `rows`, or if they are free, for all."""
        ending = self.folder.piece(piece).ending()
        sound = ending is not None and not ending.failure
        done = frozenset(ending.asked or ()) if ending and sound else frozenset()
        whole = rows is None or self.config.source(piece.source).is_free or (ending and sound and ending.covers(None))
        sample = self.sample if whole else self.sample.only(done.union(rows or ()))
        stored = self.folder.stored(piece, self.config, sample)
        ids = dict.fromkeys(row.id for row in sample.rows)
        return Task(
            **vars(stored),
            piece=piece,
            done=done.union(stored.folder.refill().kept),
            target=self.targets.get(piece.candidate, NO_TARGET),
            prompts=tuple(prompt for prompt in self.prompts[piece.candidate] if prompt.row in ids),
            asked=tuple(ids) if len(ids) < len(self.sample.rows) else None,
        )
