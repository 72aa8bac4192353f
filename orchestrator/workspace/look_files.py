"""An evaluation's looks on disk: one file for each, so that git merges two branches that both ran."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from orchestrator.common import files
from orchestrator.common.text import slug
from orchestrator.records.looks import Look, LookFile


@dataclass(frozen=True)
class LookFolder:
    """The files that record each run's tries.

    `path` is the signature folder. The `looks.json` that format 1 left there is read, and never written.
    """

    path: Path

    def read(self) -> tuple[Look, ...]:
        together = files.load_if_present(self.path / "looks.json", LookFile) or LookFile()
        return newest_revisions([*together.looks, *(files.load(path, Look) for path in self._own_files())])

    def save(self, look: Look) -> None:
        files.save(self.path / "looks" / f"{slug(look.run)}.json", look)

    def paths(self) -> list[Path]:
        return [self.path / "looks.json", *self._own_files()]

    def _own_files(self) -> list[Path]:
        return sorted(self.path.glob("looks/[!.]*.json"))


def newest_revisions(looks: Iterable[Look]) -> tuple[Look, ...]:
    """Each look once, oldest first. Of two copies at one revision, the first has the word."""
    newest: dict[str, Look] = {}
    for look in looks:
        if look.run not in newest or look.revision > newest[look.run].revision:
            newest[look.run] = look
    return tuple(sorted(newest.values(), key=lambda look: look.order))
