"""All that a scheduled run reads, as one archive, so that no execution sees half of an update."""

import zipfile
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath, PureWindowsPath

from orchestrator.common import files
from orchestrator.common.errors import InputError
from orchestrator.common.text import digest
from orchestrator.common.version import VERSION
from orchestrator.config.config import Candidate, Config, StoredConfig, locate
from orchestrator.sources.source_table import SOURCES
from orchestrator.workspace.workspace import Workspace

_CONFIG, _VERSION = "config.json", "VERSION"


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
    for path in (name for name in config.files if name.endswith(".py") and _lies_within(name)):
        found.append(Member(name=path, content=config.files[path].encode()))
    for stored in (workspace.signature_path, workspace.sample_folder / "sample.json"):
        name = stored.relative_to(root).as_posix()
        found.append(Member(name=name, content=stored.read_bytes(), sources=(name,)))
    return found


def unpack(archive: Path, root: Path) -> Workspace:
    with zipfile.ZipFile(archive) as opened:
        if (version := opened.read(_VERSION).decode()) != VERSION:
            raise InputError(
                f"The evaluation was published by bedrock-eval {version}, and the pipeline runs {VERSION}. "
                "`bedrock-eval schedule update` brings both to one version."
            )
        opened.extractall(root)
    return Workspace(config=_PublishedConfig.of(files.load(root / _CONFIG, StoredConfig), SOURCES), root=root)


def _lies_within(path: str) -> bool:
    """Scorers import such files from the disk. A scorer's own file is read from the configuration."""
    return not PureWindowsPath(path).anchor and ".." not in PureWindowsPath(path).parts


def _catalogue_name(path: str) -> str:
    """The suffix gives a table its format."""
    return f"catalogues/{digest(path)[:12]}{PurePosixPath(path).suffix}"
