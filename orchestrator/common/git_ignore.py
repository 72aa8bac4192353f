"""Keeping files that hold rows of the history out of git."""

import re
from collections.abc import Sequence
from pathlib import Path


def ignore_pattern(path: str) -> str:
    """The line of .gitignore for exactly this file."""
    return "/" + re.sub(r"([\\*?\[\] ])", r"\\\1", path)


def add_ignored(path: Path, patterns: Sequence[str]) -> Path:
    present = path.read_bytes().splitlines() if path.exists() else []
    if lines := [line for line in map(str.encode, patterns) if line not in present]:
        with path.open("ab") as file:
            file.write(b"\n".join([b"", b"# Rows of your history stay out of git.", *lines, b""]))
    return path
