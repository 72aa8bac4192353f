"""All that a scheduled run reads, as one archive, so that no execution sees half of an update."""

import zipfile
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from orchestrator.aws.storage import Storage
from orchestrator.common import files
from orchestrator.common.errors import InputError
from orchestrator.common.text import digest
from orchestrator.common.version import VERSION
from orchestrator.config.candidate import Candidate
from orchestrator.config.config import Config, StoredConfig, locate
from orchestrator.dataset.prompts.attached_files import content_of, files_folder
from orchestrator.records.attachments import Attachment
from orchestrator.schedule.own_files import own_files
from orchestrator.sources.source_table import SOURCES
from orchestrator.workspace.workspace import Workspace

_CONFIG, _VERSION = "published-config.json", "VERSION"
_FILES = "attached"


@dataclass(frozen=True, kw_only=True)
class Member:
    """One file of the archive, and what it stands for."""

    name: str
    content: bytes
    sources: tuple[str, ...] = ()


class _PublishedConfig(Config):
    """Reads each catalogue from the archive. The settings keep the user's paths, so nothing counts as changed."""

    def candidate(self, name: str) -> Candidate:
        candidate = super().candidate(name)
        table = candidate.catalogue
        return replace(candidate, catalogue=table and replace(table, path=_catalogue_name(table.path)))


def members(workspace: Workspace) -> list[Member]:
    """The configuration holds its templates and judge settings, wherever they lie. The history stays behind."""
    config, root = workspace.config, workspace.root
    found = [
        Member(name=_VERSION, content=VERSION.encode()),
        Member(name=_CONFIG, content=files.as_json(config.stored()), sources=(config.document.name, *config.files)),
    ]
    for path in dict.fromkeys(candidate.catalogue.path for candidate in config.candidates if candidate.catalogue):
        found.append(Member(name=_catalogue_name(path), content=locate(root, path).read_bytes(), sources=(path,)))
    for stored in (workspace.signature_path, workspace.sample_folder / "sample.json"):
        name = stored.relative_to(root).as_posix()
        found.append(Member(name=name, content=stored.read_bytes(), sources=(name,)))
    reserved = {PurePosixPath(member.name).parts[0] for member in found} | {_FILES, workspace.runs_folder.name}
    for name, content in own_files(config, root).items():
        if (start := PurePosixPath(name).parts[0]) in reserved:
            raise InputError(f'A schedule cannot take {name} along, since it has its own "{start}". Rename yours.')
        found.append(Member(name=name, content=content, sources=() if name in config.files else (name,)))
    return found


def unpack(archive: Path, root: Path) -> Workspace:
    with zipfile.ZipFile(archive) as opened:
        if (version := opened.read(_VERSION).decode()) != VERSION:
            raise InputError(
                f"The evaluation was published by bedrock-eval {version}, and the pipeline runs {VERSION}. "
                "`bedrock-eval schedule update` brings both to one version."
            )
        opened.extractall(root)
    stored = files.load(root / _CONFIG, StoredConfig)
    if (history := stored.settings.history).columns.images or history.columns.documents:
        stored = replace(stored, settings=replace(stored.settings, history=replace(history, files_folder=_FILES)))
    return Workspace(config=_PublishedConfig.of(stored, SOURCES), root=root)


def attachments(workspace: Workspace) -> list[Attachment]:
    """The working rows' photos and documents. They go beside the archive, one at a time, each under its hash."""
    draw = workspace.draw()
    return list(dict.fromkeys(file for row in (draw.working.rows if draw else ()) for file in row.files or ()))


def send_attachments(workspace: Workspace, storage: Storage) -> None:
    folder = files_folder(workspace.config, workspace.root)
    for file in attachments(workspace):
        storage.put(_key(storage, file), content_of(folder, file))


def fetch_attachments(workspace: Workspace, storage: Storage) -> None:
    for file in attachments(workspace):
        files.write_whole(workspace.root / _FILES / file.path, storage.get(_key(storage, file)))


def _key(storage: Storage, file: Attachment) -> str:
    return f"{storage.prefix}schedule/{_FILES}/{file.sha256}"


def _catalogue_name(path: str) -> str:
    """The suffix gives a table its format."""
    return f"catalogues/{digest(path)[:12]}{PurePosixPath(path).suffix}"
