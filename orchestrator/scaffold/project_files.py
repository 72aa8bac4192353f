"""Writing a project's files, so that nothing of the user's is lost and no row of history reaches git."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

from orchestrator.common import files
from orchestrator.common.errors import InputError
from orchestrator.common.git_ignore import add_ignored

CONFIG = "evaluation.yaml"

_IGNORED = ("/.sandbox/", "/runs/", "/samples/")
_STAMP = b"# `init` may replace the files that still have these hashes: "
_STAMP_LINE = re.compile(rb"^" + re.escape(_STAMP) + rb"(.*)\n?", re.MULTILINE)


def write_project(
    folder: Path, contents: Mapping[str, bytes], *, ignored: Sequence[str], replace: bool = False
) -> list[Path]:
    """A file with the user's work in it stops this, or with `replace` is first moved aside.

    The configuration's last line has each file's hash, by which a later `init` knows those that nobody has edited.
    """
    earlier, hashes = _stamp_in(folder / CONFIG), {name: _hash(content) for name, content in contents.items()}
    present = {name: _hash((folder / name).read_bytes()) for name in sorted(contents) if (folder / name).exists()}
    edited = [folder / name for name, found in present.items() if found not in (hashes[name], earlier.get(name))]
    stamp = " ".join(f"{name}={found}" for name, found in sorted((earlier | hashes).items()))
    stamped = {**contents, CONFIG: contents[CONFIG] + _STAMP + stamp.encode() + b"\n"}
    paths = {folder / name: content for name, content in sorted(stamped.items())}
    if edited and not replace:
        raise InputError(
            f"This would overwrite {', '.join(map(str, edited))}, which may hold your own work. Name another "
            "folder, or pass --replace, which keeps each as a .bak file."
        )
    backups = [path.rename(_unused_backup(path)) for path in edited]
    for path, content in paths.items():
        files.write_whole(path, content)
    return [*paths, *backups, add_ignored(folder / ".gitignore", (*ignored, *_IGNORED))]


def _stamp_in(config: Path) -> dict[str, str]:
    line = _STAMP_LINE.search(config.read_bytes()) if config.is_file() else None
    return dict(re.findall(r"(\S+)=(\w+)", line[1].decode(errors="replace"))) if line else {}


def _hash(content: bytes) -> str:
    """Git may have changed the line ends."""
    return hashlib.sha256(_STAMP_LINE.sub(b"", content.replace(b"\r\n", b"\n"))).hexdigest()[:10]


def _unused_backup(path: Path) -> Path:
    backups = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
    return next(backup for backup in backups if not backup.exists())
