"""A table's file as text, compressed or not."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path, PurePath
from typing import IO, Any, TextIO
lazy from compression import zstd

from orchestrator.common.errors import InputError
from orchestrator.common.wording import listed

MAX_LINE_CHARACTERS = 4_000_000
MAX_UNPACKED_BYTES = 1_000_000_000

_UNPACKERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: zstd.open(path),
}


def open_text(path: Path, encoding: str, stack: ExitStack) -> tuple[TextIO, str]:
    """The text, and the suffix of the file that it is: `.csv` for `jobs.csv.gz`."""
    if path.suffix.lower() in (*_UNPACKERS, ".zip"):
        content, name = _unpacked(path, stack)
    else:
        content, name = stack.enter_context(path.open("rb")), path.name
    try:
        if codecs.lookup(encoding).name == "utf-8":
            encoding = json.detect_encoding(content.read(4))  # A byte-order mark has the last word.
            content.seek(0)
        return stack.enter_context(io.TextIOWrapper(content, encoding)), PurePath(name).suffix.lower()
    except LookupError:
        raise InputError(
            f'The `encoding` of {path.name} is "{encoding}", which is unknown. Try utf-8 or cp1252.'
        ) from None


def lines_of(file: TextIO, name: str) -> Iterator[str]:
    """Refuses a line past the limit without reading it whole."""
    while line := file.readline(MAX_LINE_CHARACTERS + 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise InputError(f"{name} has a line over the limit of {MAX_LINE_CHARACTERS:,} characters.")
        yield line


def _unpacked(path: Path, stack: ExitStack) -> tuple[IO[bytes], str]:
    """The content and its name. It is unpacked once beforehand, to find its size and any damage before any row."""
    try:
        if unpack := _UNPACKERS.get(path.suffix.lower()):
            content, name = stack.enter_context(unpack(path)), path.stem
        else:
            archive = stack.enter_context(zipfile.ZipFile(path))
            name = _only_member(archive, path.name)
            content = stack.enter_context(archive.open(name))
        content.seek(MAX_UNPACKED_BYTES)
        if content.read(1):
            raise InputError(f"{path.name} unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes.")
        content.seek(0)
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot unpack {path.name}: {error}. Export it again, or give its content.") from None
    return content, name


def _only_member(archive: zipfile.ZipFile, name: str) -> str:
    """macOS adds hidden files of its own to an archive."""
    members = [m.filename for m in archive.infolist() if not m.is_dir() and PurePath(m.filename).name[:1] != "."]
    if len(members) != 1:
        raise InputError(f"{name} must hold one file, and holds {listed(members) or 'none'}. Unpack the table.")
    return members[0]
