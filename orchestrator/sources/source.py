"""The one protocol of a source of evidence, and what a run hands to it."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Protocol

from orchestrator.aws.connection import Aws
from orchestrator.config.candidate import Candidate, Content
from orchestrator.config.config import Config
from orchestrator.config.source_traits import SourceTraits
from orchestrator.planning.spend import Spend
from orchestrator.records.calls import Attempt
from orchestrator.records.evidence import Evidence
from orchestrator.records.jobs import Target
from orchestrator.records.manifest import Ending, Piece
from orchestrator.records.progress import Progress
from orchestrator.records.results.plan import Tokens
from orchestrator.records.rows import Prompt, Sample
from orchestrator.scoring.replies import Reply
from orchestrator.sources.budget import Budget
from orchestrator.sources.piece_folder import PieceFolder

type HasRoom = Callable[[Collection[str]], bool]
"""Whether one more job may start on all of these models."""


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """Where a source finds what candidates bring. Unless it is `live`, no code of the user's is run."""

    config: Config
    root: Path
    sample: Sample
    aws: Aws | None
    live: bool


@dataclass(frozen=True)
class Supply:
    """What one candidate brings. `fill` puts its answers in a task's folder, and ends the task."""

    content: Content
    fill: Callable[[RunContext, Task], None] | None = None


@dataclass(frozen=True, kw_only=True)
class RunContext:
    """What all the tasks of a run share. `heartbeat` is called often, and raises if the run must stop."""

    connection: Aws | None
    config: Config
    root: Path
    run: str
    place: str
    budget: Budget
    progress: Progress
    heartbeat: Callable[[], None]
    supplies: Mapping[str, Supply] = frozendict()

    @property
    def aws(self) -> Aws:
        if self.connection is None:
            raise TypeError("A source that calls AWS must say so in `needs_aws`.")
        return self.connection


@dataclass(frozen=True, kw_only=True)
class StoredPiece:
    """One candidate's folder of one source, and the rows that it is about.

    `first` is the same for the candidate's first source, where that is another: the answers to borrow.
    """

    source: Source
    config: Config
    candidate: Candidate
    folder: PieceFolder
    sample: Sample
    first: StoredPiece | None = None

    @cached_property
    def attempts(self) -> tuple[Attempt, ...]:
        return tuple(self.folder.calls().read())

    @property
    def lender(self) -> StoredPiece | None:
        """Whose answers this piece scores, if it generates none."""
        return self.first if self.source.borrows_answers(self.config, self.candidate.name) else None


@dataclass(frozen=True, kw_only=True)
class Task(StoredPiece):
    """A piece that is asked for the rows of its `sample`, which may be any of the run's.

    `prompts` is in the order of those rows. `asked` holds their ids, or None if they are all that the run has.
    `done` holds those on which the piece has ended before, which cost nothing more. `folder.refill()` names those
    that are to be bought again. The verdict needs nothing of an `optional` task, so if it fails, the piece stands.
    """

    piece: Piece
    target: Target
    prompts: tuple[Prompt, ...]
    asked: tuple[str, ...] | None = None
    done: frozenset[str] = frozenset()
    optional: bool = False

    def ending(self, folder: PieceFolder | None = None) -> Ending | None:
        """How it ended, or another piece did, unless that was on fewer rows than are asked for now."""
        ending = (folder or self.folder).ending()
        if self.optional and ending and ending.shortfall:
            return replace(ending, failure=ending.shortfall)
        return ending if ending and (ending.failure or ending.covers(self.asked)) else None

    def end(self, *, failure: str | None = None) -> None:
        if self.optional and failure:
            self.folder.end(asked=tuple(sorted(self.done)), shortfall=failure)
        else:
            self.folder.end(asked=self.asked, failure=failure)


class Work(Protocol):
    """One source at work for the length of a run. It ends each task that is whole or has failed."""

    @abstractmethod
    def start(self, tasks: Sequence[Task], has_room: HasRoom) -> None:
        """Do or launch what these tasks lack, as far as there is room. It is called until they have ended."""

    def poll(self, tasks: Sequence[Task]) -> None:
        """Look at what is running elsewhere for these tasks, and collect what has finished."""
        return

    def running(self) -> Mapping[str, Collection[str]]:
        """Each job that is running elsewhere, by name, with the models that it occupies."""
        return {}

    def queued(self, task: Task) -> Iterable[str]:
        """What a task that has not ended is still to start."""
        return [task.source.label]


@dataclass(frozen=True)
class AtOnce(Work):
    """For a source that ends its tasks in one call."""

    gather: Callable[[Sequence[Task]], None]

    def start(self, tasks: Sequence[Task], has_room: HasRoom) -> None:
        if has_room({task.target.model for task in tasks}):
            self.gather(tasks)


class Source(SourceTraits, Protocol):
    """A way to get evidence on a candidate. A new one is a module with such a class, and a line in `SOURCES`."""

    @abstractmethod
    def fingerprint(self, config: Config, candidate: Candidate, account: str) -> dict[str, str]:
        """A hash of each thing, beyond the rows and prompts, that could alter its evidence, by what users call it."""

    def supplies(self, inputs: Inputs, candidates: Sequence[Candidate]) -> Iterable[tuple[str, Supply]]:
        """By name, what these candidates bring of their own. It is asked before a run opens, and may refuse it."""
        return ()

    def spend(self, config: Config, candidate: Candidate, rows: int, tokens: Tokens) -> Spend:
        """What so many rows may cost."""
        return Spend(jobs=0, calls=0, judge_calls=0, usd=(0, 0))

    @abstractmethod
    def work(self, context: RunContext) -> Work:
        """Whatever it learns must be in the task's folder before the task ends. Rows already there cost nothing."""

    @abstractmethod
    def read(self, stored: StoredPiece) -> Evidence:
        """Its evidence on the rows of `stored.sample`, from the folder alone."""

    def replies(self, stored: StoredPiece) -> Mapping[str, Reply]:
        """What the candidate said, by row, for a source that borrows answers."""
        return {row: Reply(answer.text) for row, answer in self.read(stored).answers.items()}

    def gaps(self, stored: StoredPiece) -> frozenset[str]:
        """The rows that lack an answer, or one of its own scores. A miss has both, so it is never among them."""
        evidence = self.read(stored)
        own = (evidence.values(metric.name) for metric in self.metrics(stored.config))
        return frozenset(row.id for row in stored.sample.rows) - set(evidence.answers).intersection(*own)

    def is_damaged(self, folder: PieceFolder, rows: int) -> bool:
        """Whether a piece that ended whole, with so many rows, has since lost some of what it gathered."""
        return bool(folder.altered_outputs())
