"""The folder in which a source keeps its work for one candidate."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from orchestrator.common import files
from orchestrator.common.files import Journal
from orchestrator.records.calls import Attempt, Hold
from orchestrator.records.jobs import Job
from orchestrator.records.manifest import Ending
from orchestrator.records.refills import Refill

ROWS, INPUT, OUTPUT = "rows.json", "input.jsonl", "output.jsonl"
"""The three files kept for each part of a job: the row ids, the dataset in that order, and what came back."""


@dataclass(frozen=True)
class PieceFolder:
    """All that is stored of one piece of evidence. Copying the folder reuses the piece."""

    path: Path

    def calls(self) -> Journal[Attempt]:
        return Journal(self.path / "calls.jsonl", Attempt)

    def holds(self) -> Journal[Hold]:
        return Journal(self.path / "holds.jsonl", Hold)

    def advances(self) -> Journal[Hold]:
        return Journal(self.path / "advances.jsonl", Hold)

    def jobs(self) -> Journal[Job]:
        return Journal(self.path / "jobs.jsonl", Job)

    def latest_jobs(self) -> list[Job]:
        """Every job that was launched, as it was last seen."""
        return list({job.name: job for job in self.jobs().read()}.values())

    @property
    def has_work(self) -> bool:
        """Whether any call or job was ever made for this piece."""
        return any(self.path.glob("*.jsonl"))

    def part_file(self, part: int, what: str) -> Path:
        return self.path / f"part-{part}.{what}"

    def ending(self) -> Ending | None:
        return files.load_if_present(self._ending_path, Ending)

    def end(
        self, *, asked: tuple[str, ...] | None = None, failure: str | None = None, shortfall: str | None = None
    ) -> None:
        outputs = self._output_hashes()
        ending = Ending(at=datetime.now(UTC), asked=asked, failure=failure, shortfall=shortfall, outputs=outputs)
        files.save(self._ending_path, ending)

    def refill(self) -> Refill:
        return files.load_if_present(self.path / "refill.json", Refill) or Refill()

    def save_refill(self, refill: Refill) -> None:
        files.save(self.path / "refill.json", refill)

    def altered_outputs(self) -> list[str]:
        """The job outputs that are gone, or are no longer as they were fetched."""
        ending = self.ending()
        return [name for name, _ in ending.outputs.items() - self._output_hashes().items()] if ending else []

    def reopen(self) -> None:
        """What is missing is then done again, and an altered output is fetched again."""
        for name in self.altered_outputs():
            (self.path / name).unlink(missing_ok=True)
        self._ending_path.unlink(missing_ok=True)

    def _output_hashes(self) -> dict[str, str]:
        """Line ends aside, which a copy to Windows may change."""
        paths = sorted(self.path.glob(f"part-*.{OUTPUT}"))
        return {path.name: hashlib.sha256(path.read_bytes().replace(b"\r", b"")).hexdigest() for path in paths}

    @property
    def _ending_path(self) -> Path:
        return self.path / "ending.json"
