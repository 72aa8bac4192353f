"""One run on disk: plain files from which everything after the calls can be rebuilt offline."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import msgspec

from orchestrator.common import files
from orchestrator.common.errors import EvaluationError, InputError
from orchestrator.common.text import slug
from orchestrator.config.config import Config, StoredConfig
from orchestrator.decision.deciding import courses_of, decide
from orchestrator.decision.tries.look_results import with_finality
from orchestrator.records.evidence import Evidence
from orchestrator.records.jobs import Job, Target
from orchestrator.records.manifest import Ending, Manifest, Piece
from orchestrator.records.rows import Prompt, Sample
from orchestrator.records.verdict import Verdict
from orchestrator.scoring.earlier_marks import EarlierMarks
from orchestrator.scoring.replies import score_baseline
from orchestrator.scoring.scored_run import Run
from orchestrator.sources.piece_folder import PieceFolder
from orchestrator.sources.review_sheets import marks_hash, review_evidence
from orchestrator.sources.source import StoredPiece
from orchestrator.sources.source_table import SOURCES, source_named
from orchestrator.workspace.reference import load_reference, save_reference
from orchestrator.workspace.signed_terms import departures


@dataclass(frozen=True, kw_only=True)
class TargetFile:
    targets: dict[str, Target]


@dataclass(frozen=True, kw_only=True)
class EarlierMarksFile:
    metrics: dict[str, EarlierMarks]


@dataclass(frozen=True)
class RunFolder:
    """The files of one run. A folder is a run once it has `run.json`, and a finished one once it has `verdict.json`."""

    path: Path
    fetch: Callable[[Path], None] | None = field(default=None, compare=False, repr=False)
    _last_read: dict[tuple[str, str], tuple[Ending, StoredPiece, Evidence]] = field(
        default_factory=dict, init=False, compare=False, repr=False
    )

    @property
    def whole(self) -> bool:
        """With state in S3, another machine's finished run is here only as a summary until it is needed."""
        return (self.path / "config.json").exists()

    def make_whole(self) -> None:
        if self.fetch and not self.whole:
            self.fetch(self.path)
        if self.finished and not self.whole:
            raise EvaluationError(
                f"Only the summary of run {self.id} is here: {self.path} lacks config.json. Restore the rest, which "
                "with `aws.state: s3` comes from the bucket, or remove the folder."
            )

    @cached_property
    def manifest(self) -> Manifest:
        return files.load(self.path / "run.json", Manifest, mend="Restore it, or move that run's folder away.")

    @property
    def id(self) -> str:
        return self.manifest.run

    @property
    def verdict_path(self) -> Path:
        return self.path / "verdict.json"

    @property
    def scorecard_path(self) -> Path:
        return self.path / "scorecard.html"

    @property
    def reviews_path(self) -> Path:
        return self.path / "reviews"

    @property
    def pilot_path(self) -> Path:
        return self.path / "pilot.json"

    @property
    def finished(self) -> bool:
        return self.verdict_path.exists()

    @property
    def stopped(self) -> bool:
        return (self.path / "stopped").exists()

    def mark_stopped(self) -> None:
        (self.path / "stopped").touch()

    def stored_verdict(self) -> Verdict | None:
        return files.load_if_present(self.verdict_path, Verdict)

    @property
    def outdated(self) -> bool:
        """Whether `verdict.json` was decided on other marks than those that are here."""
        stored = self.stored_verdict() if self.reviews_path.exists() else None
        return stored is not None and stored.format > 1 and stored.marks != marks_hash(self.reviews_path)

    def verdict(self) -> Verdict | None:
        """The stored verdict, unless the marks have changed since."""
        if self.outdated:
            return decide(self.load())
        stored = self.stored_verdict()
        return with_finality(stored, self.manifest) if stored and stored.format == 1 else stored

    def withdraw_verdict(self) -> None:
        """Before marks change, so that a kill leaves no file with a verdict that they overturn."""
        if stored := self.stored_verdict():
            files.save(self.verdict_path, stored.withdrawn())
            self.scorecard_path.unlink(missing_ok=True)
            (self.path / "decision.md").unlink(missing_ok=True)

    def config(self) -> Config:
        self.make_whole()
        return Config.of(files.load(self.path / "config.json", StoredConfig), SOURCES)

    def sample(self) -> Sample:
        self.make_whole()
        return files.load(self.path / "sample.json", Sample)

    def targets(self) -> dict[str, Target]:
        stored = files.load_if_present(self.path / "targets.json", TargetFile)
        return stored.targets if stored else {}

    def piece(self, piece: Piece) -> PieceFolder:
        return PieceFolder(self.path / piece.source / slug(piece.candidate))

    def jobs(self) -> list[Job]:
        return [job for piece in self.manifest.pieces for job in self.piece(piece).latest_jobs()]

    def failures(self) -> dict[str, str]:
        """Why AWS would not run a candidate, for each one that it would not."""
        if verdict := self.stored_verdict():
            return {name: c.reason for name, c in verdict.candidates.items() if c.verdict == "NOT-EVALUATED"}
        endings = [(piece.candidate, self.piece(piece).ending()) for piece in reversed(self.manifest.pieces)]
        return {candidate: ending.failure for candidate, ending in endings if ending and ending.failure}

    def unfinished_pieces(self) -> list[Piece]:
        failed = self.failures()
        return [p for p in self.manifest.pieces if p.candidate not in failed and self.piece(p).ending() is None]

    def is_damaged(self, piece: Piece, rows: int) -> bool:
        """Whether a piece that ended whole has since lost some of what it gathered for its `rows`."""
        stored = self.piece(piece)
        if (ending := stored.ending()) is None or ending.failure:
            return False
        return source_named(piece.source).is_damaged(stored, rows if ending.asked is None else len(ending.asked))

    def stored(self, piece: Piece, config: Config, sample: Sample) -> StoredPiece:
        """A piece as its source reads it, for the rows of `sample`."""
        first = next(other for other in self.manifest.pieces if other.candidate == piece.candidate)
        return StoredPiece(
            source=source_named(piece.source),
            config=config,
            candidate=config.candidate(piece.candidate),
            folder=self.piece(piece),
            sample=sample,
            first=None if piece == first else self.stored(first, config, sample),
        )

    def freeze(self, config: Config) -> None:
        """`config.json` is what is read back; the files as written are beside it for people."""
        files.save(self.path / "config.json", config.stored())
        for name, text in {config.document.name: config.document.text, **config.files}.items():
            flat = "-".join(part for part in name.replace("\\", "/").replace(":", "").split("/") if part.strip("."))
            files.write_whole(self.path / "frozen" / flat, text.encode())

    def begin(
        self, manifest: Manifest, sample: Sample, prompts: Mapping[str, tuple[Prompt, ...]], reference: Run | None
    ) -> None:
        files.save(self.path / "sample.json", sample)
        for piece in manifest.pieces:
            path = self.path / "prompts" / f"{piece.inputs['prompts'][:12]}.jsonl"
            if not path.exists():
                files.write_whole(path, msgspec.json.Encoder().encode_lines(prompts[piece.candidate]))
        if reference:
            save_reference(self.path / "reference.json", reference)
        files.save(self.path / "run.json", manifest)

    def save_earlier_marks(self, marks: Mapping[str, EarlierMarks]) -> None:
        if marks:
            files.save(self.path / "earlier_marks.json", EarlierMarksFile(metrics=dict(marks)))

    def save_targets(self, targets: Mapping[str, Target]) -> None:
        files.save(self.path / "targets.json", TargetFile(targets=dict(targets)))

    def load(self, *, to_decide: bool = True) -> Run:
        """All the evidence. A run that has not gathered it all is refused, so no verdict comes from a part.

        Unless it is `to_decide`, a finished run comes without its reference, which is nearly as large.
        """
        self._refuse_if_lacking([f"{piece.candidate}'s {piece.source}" for piece in self.unfinished_pieces()])
        config, sample, pieces = self.config(), self.sample(), self.manifest.pieces
        damaged = [f"{p.candidate}'s {p.source} evidence" for p in pieces if self.is_damaged(p, len(sample.rows))]
        if altered := [*departures(self.manifest, config, sample), *damaged]:
            lines = "".join(f"\n  {line}" for line in altered)
            raise InputError(f"{self.path} is not as the run left it, so it gives no verdict. This differs:{lines}")
        run = self.so_far(config, sample) if to_decide or not self.finished else self._own(config, sample)
        if not self.finished:
            courses = courses_of(run) or {}
            self._refuse_if_lacking([f"{name}'s next wave" for name, course in courses.items() if course.wanted])
        return run

    def so_far(self, config: Config, sample: Sample) -> Run:
        """The evidence of the pieces that have ended. `config` and `sample` are this run's own."""
        return replace(self._own(config, sample), reference=self._reference)

    @cached_property
    def _reference(self) -> Run | None:
        return load_reference(self.path / "reference.json")

    def _own(self, config: Config, sample: Sample) -> Run:
        failures, shortfalls, attempts, paid = self.failures(), {}, {}, []
        for piece in self.manifest.pieces:
            ending = self.piece(piece).ending()
            if ending and ending.shortfall:
                shortfalls[piece.candidate] = ending.shortfall
            if piece.candidate in failures:
                stored = self.stored(piece, config, sample)
            elif ending and ending.asked != ():
                stored, evidence = self._read(piece, ending, config, sample)
                paid.append(evidence)
            else:
                continue
            if stored.source.metered:
                attempts[piece.candidate] = stored.attempts
        baseline = [score_baseline(sample, config.alias_keys)] if config.settings.history.columns.baseline else []
        marks = files.load_if_present(self.path / "earlier_marks.json", EarlierMarksFile)
        return Run(
            manifest=self.manifest,
            config=config,
            sample=sample,
            evidence=(*paid, *baseline, *review_evidence(self.reviews_path, paid)),
            attempts=attempts,
            targets=self.targets(),
            jobs=tuple(self.jobs()),
            failures=failures,
            shortfalls=shortfalls,
            earlier_marks=marks.metrics if marks else {},
        )

    def _read(self, piece: Piece, ending: Ending, config: Config, sample: Sample) -> tuple[StoredPiece, Evidence]:
        """A piece is read once for each time that it ends, however many waves follow."""
        key = (piece.candidate, piece.source)
        if key not in self._last_read or self._last_read[key][0] != ending:
            scope = None if ending.asked is None else frozenset(ending.asked)
            stored = self.stored(piece, config, sample if scope is None else sample.only(scope))
            self._last_read[key] = (ending, stored, replace(stored.source.read(stored), scope=scope))
        return self._last_read[key][1:]

    def _refuse_if_lacking(self, lacking: list[str]) -> None:
        if lacking:
            raise InputError(
                f"Run {self.id} is not finished: it lacks {', '.join(lacking)}. `bedrock-eval run` goes on with it."
            )
