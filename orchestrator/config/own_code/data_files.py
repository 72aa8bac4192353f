"""The files that a function says it reads, such as its prompts or an index."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from orchestrator.common.errors import InputError
from orchestrator.config.config import Config, locate


def data_files(config: Config, root: Path, candidate: str) -> dict[str, Path]:
    """By their names from `root`. A folder stands for all that is in it, less hidden files and Python's caches."""
    found, history = dict[str, Path](), locate(root, config.settings.history.path).resolve()
    for index, name in enumerate(config.settings.candidates[candidate].files or ()):
        where, path = config.document.point_at("candidates", candidate, "files", index), locate(root, name)
        if not path.exists():
            raise InputError(f"{where}: there is no {path}.")
        if history.is_relative_to(path.resolve()):
            raise InputError(f"{where}: {name} takes in the history, whose truths a function must not see.")
        found |= {locate(Path(), name).joinpath(inner).as_posix(): path / inner for inner in _within(path)}
    return dict(sorted(found.items()))


def data_hashes(config: Config, root: Path, candidate: str) -> dict[str, str]:
    hashes = {}
    for name, path in data_files(config, root, candidate).items():
        with path.open("rb") as file:
            hashes[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes


def _within(path: Path) -> Iterator[Path]:
    for found in (path, *path.rglob("*", recurse_symlinks=True)):
        inner = found.relative_to(path)
        if found.is_file() and not any(part.startswith((".", "__pycache__")) for part in inner.parts):
            yield inner
