"""Writing a project's files, so that nothing of the user's is lost and no row of history reaches git."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

from orchestrator.common import files
from orchestrator.common.errors import InputError

CONFIG = "evaluation.yaml"

_IGNORED = ("/.sandbox/", "/runs/", "/samples/")
_STAMP = b"# `init` may replace the files that still have these hashes: "
_STAMP_LINE = re.compile(rb"^" + re.escape(_STAMP) + rb"(.*)\n?", re.MULTILINE)


def stamped(contents: Mapping[str, bytes]) -> dict[str, bytes]:
    """With a last line in the configuration by which a later `init` knows the files that nobody has edited."""
    hashes = b" ".join(map(_hash, contents.values()))
    return {**contents, CONFIG: contents[CONFIG] + _STAMP + hashes + b"\n"}


def write_project(
    folder: Path, contents: Mapping[str, bytes], *, ignored: Sequence[str], replace: bool = False
) -> list[Path]:
    """A file with the user's work in it stops this, or with `replace` is first moved aside."""
    paths = {folder / name: content for name, content in sorted(contents.items())}
    stamp = _STAMP_LINE.search((folder / CONFIG).read_bytes()) if (folder / CONFIG).is_file() else None
    unedited = stamp[1].split() if stamp else []
    edited = [p for p, new in paths.items() if p.exists() and _hash(p.read_bytes()) not in (_hash(new), *unedited)]
    if edited and not replace:
        raise InputError(
            f"This would overwrite {', '.join(map(str, edited))}, which may hold your own work. Name another "
            "folder, or pass --replace, which keeps each as a .bak file."
        )
    backups = [path.rename(_unused_backup(path)) for path in edited]
    for path, content in paths.items():
        files.write_whole(path, content)
    return [*paths, *backups, _ignore(folder / ".gitignore", (*ignored, *_IGNORED))]


def ignore_pattern(path: str) -> str:
    """The line of .gitignore for exactly this file."""
    return "/" + re.sub(r"([\\*?\[\] ])", r"\\\1", path)


def _hash(content: bytes) -> bytes:
    """Git may have changed the line ends."""
    return hashlib.sha256(_STAMP_LINE.sub(b"", content.replace(b"\r\n", b"\n"))).hexdigest()[:10].encode()


def _unused_backup(path: Path) -> Path:
    backups = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
    return next(backup for backup in backups if not backup.exists())


def _ignore(path: Path, patterns: Sequence[str]) -> Path:
    present = path.read_bytes().splitlines() if path.exists() else []
    if lines := [line for line in map(str.encode, patterns) if line not in present]:
        with path.open("ab") as file:
            file.write(b"\n".join([b"", b"# Rows of your history stay out of git.", *lines, b""]))
    return path
