"""The folder around evaluation.yaml: where the sample, the signature and the runs are kept."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.common import files
from orchestrator.common.display import displayed
from orchestrator.common.errors import InputError, suggestion
from orchestrator.common.text import slug
from orchestrator.common.version import FORMAT
from orchestrator.config.config import Config
from orchestrator.records.looks import Look
from orchestrator.records.manifest import Acceptance, Signature
from orchestrator.records.rows import Draw, Ledger
from orchestrator.workspace.look_files import LookFolder
from orchestrator.workspace.run_folder import RunFolder


@dataclass(frozen=True, kw_only=True)
class SignatureFile:
    """Every signature and acceptance ever given, oldest first. The last of each is in force."""

    format: int = FORMAT
    signatures: tuple[Signature, ...] = ()
    acceptances: tuple[Acceptance, ...] = ()


@displayed
@dataclass(frozen=True, kw_only=True)
class Workspace:
    """The folder around an evaluation's configuration.

    `signatures/` holds no row's text and belongs in git; `samples/` and `runs/` do hold it.
    """

    config: Config
    root: Path
    fetch_run: Callable[[Path], None] | None = None
    saves_draws: bool = True

    def only(self, candidates: Collection[str]) -> Workspace:
        return replace(self, config=self.config.only(candidates))

    @property
    def whole(self) -> Workspace:
        return replace(self, config=self.config.whole)

    @property
    def signature_folder(self) -> Path:
        return self.root / "signatures" / slug(self.config.settings.name)

    @property
    def sample_folder(self) -> Path:
        return self.root / "samples" / slug(self.config.settings.name)

    @property
    def runs_folder(self) -> Path:
        return self.root / "runs"

    @property
    def signature_path(self) -> Path:
        return self.signature_folder / "signature.json"

    def agreements(self) -> SignatureFile:
        return files.load_if_present(self.signature_path, SignatureFile) or SignatureFile()

    def signature(self) -> Signature | None:
        return next(reversed(self.agreements().signatures), None)

    def acceptance(self, *, sandbox: bool) -> Acceptance | None:
        """What was accepted in the sandbox has no bearing on real runs, nor the other way round."""
        found = next((a for a in reversed(self.agreements().acceptances) if a.sandbox == sandbox), None)
        if found and found.hash != found.own_hash:
            raise InputError(f"The acceptance in {self.signature_path} was edited. Restore it, or accept again.")
        return found

    def add_signature(self, signature: Signature) -> None:
        stored = self.agreements()
        files.save(self.signature_path, replace(stored, signatures=(*stored.signatures, signature)))

    def add_acceptance(self, acceptance: Acceptance) -> None:
        stored = self.agreements()
        files.save(self.signature_path, replace(stored, acceptances=(*stored.acceptances, acceptance)))

    @property
    def look_folder(self) -> LookFolder:
        return LookFolder(self.signature_folder)

    def looks(self) -> tuple[Look, ...]:
        return self.look_folder.read()

    def others_looks(self) -> list[Look]:
        """Those of the other evaluations in this folder, one of which may be this one under an earlier name."""
        folders = [path for path in self.signature_folder.parent.glob("*/") if path != self.signature_folder]
        return [look for path in sorted(folders) for look in LookFolder(path).read()]

    def next_number(self) -> int:
        """For a new look, which then comes after every known one, whatever the clocks said."""
        numbers = [look.number for look in (*self.looks(), *self.others_looks())]
        return 1 + max([0, *numbers, *(run.manifest.number for run in self.runs())])

    def ledger(self) -> Ledger:
        return files.load_if_present(self.signature_folder / "ledger.json", Ledger) or Ledger()

    def save_ledger(self, ledger: Ledger) -> None:
        files.save(self.signature_folder / "ledger.json", ledger)

    def draw(self) -> Draw | None:
        return files.load_if_present(self.sample_folder / "sample.json", Draw)

    def save_draw(self, draw: Draw, ledger: Ledger) -> None:
        """The ledger goes first: a text that it holds too many does no harm, and one too few does."""
        if not self.saves_draws:
            return
        self.save_ledger(ledger)
        keep_out_of_git(self.sample_folder.parent)
        files.save(self.sample_folder / "sample.json", draw)

    def runs(self) -> list[RunFolder]:
        """This evaluation's runs, oldest first."""
        found = [RunFolder(path.parent, self.fetch_run) for path in self.runs_folder.glob("*/run.json")]
        ours = [run for run in found if run.manifest.name == self.config.settings.name]
        return sorted(ours, key=lambda run: run.manifest.order)

    def run(self, name: str | None = None, *, finished: bool = True) -> RunFolder:
        """A run by its id, any unique part of that, or its folder's path. By default the latest (finished) one."""
        if name and (Path(name) / "run.json").exists():
            return RunFolder(Path(name), self.fetch_run)
        runs = self.runs()
        if name in (None, "latest"):
            if eligible := [run for run in runs if run.finished or not finished]:
                return eligible[-1]
            raise InputError(f"There is no {'finished ' if runs else ''}run yet. Start one with `bedrock-eval run`.")
        matches = [run for run in runs if str(name) in run.id]
        if len(matches) != 1:
            choices = suggestion(str(name), [run.id for run in reversed(matches or runs)])
            raise InputError(f'{"More than one run" if matches else "No run"} is called "{name}". {choices}')
        return matches[0]


def keep_out_of_git(folder: Path) -> None:
    """For a folder that holds rows of the history, wherever the project's own .gitignore stands."""
    if not (folder / ".gitignore").exists():
        files.write_whole(folder / ".gitignore", b"# Holds rows of the history.\n*\n")
