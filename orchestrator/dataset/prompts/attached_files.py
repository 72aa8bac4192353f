"""The photos and documents of drawn rows: checked against Bedrock's limits, bound by hash, and read one at a time."""

import hashlib
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

lazy import imagesize

from orchestrator.common.errors import InputError
from orchestrator.common.text import counted
from orchestrator.config.config import Config, locate
from orchestrator.records.attachments import MOST_PHOTO_TOKENS, PACKED_FORMATS, Attachment
from orchestrator.records.rows import Row

MOST_BYTES = frozendict(photo=3_750_000, document=4_500_000)
MOST_FILES = frozendict(photo=20, document=5)
MOST_PIXELS_A_SIDE = 8000

_LIKENESS_BYTES = 65_536
_PROBLEMS_SHOWN = 10
_IMAGE_STARTS = frozendict(png=rb"\x89PNG", jpeg=rb"\xff\xd8\xff", gif=rb"GIF8", webp=rb"(?s)RIFF....WEBP")
TEXT_FORMATS = ("csv", "html", "txt", "md")

# Estimates, for use until Bedrock has counted.
_PIXELS_A_TOKEN = 750
_PACKED_BYTES_A_TOKEN, _MOST_PACKED_TOKENS = 10, 50_000


class _UnsendableError(Exception):
    """Why a file cannot be sent, in words that follow its path."""


def files_folder(config: Config, root: Path) -> Path:
    history = config.settings.history
    return locate(root, history.files_folder) if history.files_folder else locate(root, history.path).parent


def paths_in(cell: str) -> list[str]:
    """A JSON list of paths, or paths with a semicolon or a line between them."""
    paths = re.split(r"[;\n]", cell)
    if cell.startswith("["):
        with suppress(ValueError, RecursionError):
            paths = [str(path) for path in json.loads(cell)]
    return list(dict.fromkeys(filter(None, (path.strip().replace("\\", "/") for path in paths))))


def glanced_at(folder: Path, kind: Literal["photo", "document"], path: str) -> Attachment:
    """A file of a row that may be drawn. One that cannot be read is known by its path, and refused if it is drawn."""
    try:
        start, size = _read(folder, path, _LIKENESS_BYTES)
    except _UnsendableError:
        start, size = path.encode(), 0
    return Attachment(kind=kind, path=path, likeness=hashlib.sha256(b"%d %b" % (size, start)).hexdigest()[:24])


def with_checked_files(folder: Path, rows: Sequence[Row]) -> tuple[Row, ...]:
    """The rows, with each file's hash, format and tokens. Any that Bedrock would refuse are refused together."""
    checked, problems = [], []
    for row in rows:
        files = []
        for kind, count in Counter(file.kind for file in row.files or ()).items():
            if count > MOST_FILES[kind]:
                problems.append(f'row "{row.id}": it has {count} {kind}s, and Bedrock takes {MOST_FILES[kind]}')
        for file in row.files or ():
            try:
                files.append(_checked(folder, file))
            except _UnsendableError as error:
                problems.append(f'row "{row.id}": {file.path} {error}')
        checked.append(replace(row, files=tuple(files)) if files else row)
    _refuse(folder, problems, "Mend them as production would. `history.files_folder` names another folder.")
    return tuple(checked)


def require_unchanged(folder: Path, rows: Iterable[Row]) -> None:
    problems = []
    for row in rows:
        for file in row.files or ():
            try:
                _as_drawn(folder, file)
            except _UnsendableError as error:
                problems.append(f'row "{row.id}": {file.path} {error}')
    _refuse(folder, problems, "Put them back, or run `bedrock-eval sample --redraw` and sign again.")


def content_of(folder: Path, file: Attachment) -> bytes:
    """The very bytes that were drawn."""
    try:
        return _as_drawn(folder, file)
    except _UnsendableError as error:
        raise InputError(f"In {folder}, {file.path} {error}. Put it back, and run again.") from None


def contents_of(folder: Path, files: Iterable[Attachment]) -> list[tuple[str, bytes]]:
    return [(file.format, content_of(folder, file)) for file in files]


def _as_drawn(folder: Path, file: Attachment) -> bytes:
    content, size = _read(folder, file.path, MOST_BYTES[file.kind])
    if size != len(content) or hashlib.sha256(content).hexdigest() != file.sha256:
        raise _UnsendableError("has changed since the sample was drawn")
    return content


def _read(folder: Path, path: str, most: int) -> tuple[bytes, int]:
    """Up to `most` bytes of a file, and its size."""
    try:
        if not (place := (folder / path).resolve()).is_relative_to(folder.resolve()):
            raise _UnsendableError("is outside the folder")
        if not place.is_file():
            raise _UnsendableError("is an address, not a file" if "://" in path else "is missing")
        with place.open("rb") as file:
            return file.read(most), place.stat().st_size
    except (OSError, ValueError) as error:
        raise _UnsendableError(f"cannot be read ({error})") from None


def _checked(folder: Path, file: Attachment) -> Attachment:
    content, size = _read(folder, file.path, most := MOST_BYTES[file.kind])
    if size > most:
        raise _UnsendableError(f"has {size:,} bytes, and Bedrock takes {most:,}")
    if not content:
        raise _UnsendableError("is empty")
    form, tokens = _photo(content) if file.kind == "photo" else _document(file.path, size)
    path = (folder / file.path).resolve().relative_to(folder.resolve()).as_posix()
    return replace(file, path=path, sha256=hashlib.sha256(content).hexdigest(), format=form, tokens=tokens)


def _photo(content: bytes) -> tuple[str, int]:
    """Its format goes by its content, as Bedrock's check does."""
    form = next((form for form, start in _IMAGE_STARTS.items() if re.match(start, content)), None)
    if form is None:
        raise _UnsendableError("is no PNG, JPEG, GIF or WebP image, which are all that Bedrock takes")
    width, height = imagesize.get(io.BytesIO(content))
    if min(width, height) < 1:
        raise _UnsendableError("is a damaged image")
    if max(width, height) > MOST_PIXELS_A_SIDE:
        raise _UnsendableError(f"is {width:,} by {height:,} pixels, and Bedrock takes {MOST_PIXELS_A_SIDE:,} a side")
    return form, min(width * height // _PIXELS_A_TOKEN + 1, MOST_PHOTO_TOKENS)


def _document(path: str, size: int) -> tuple[str, int]:
    form = Path(path).suffix.lower().removeprefix(".")
    if form in TEXT_FORMATS:
        return form, size // 4 + 1
    if form in PACKED_FORMATS:
        return form, min(size // _PACKED_BYTES_A_TOKEN + 1, _MOST_PACKED_TOKENS)
    raise _UnsendableError(f"is no document that Bedrock takes: {', '.join((*PACKED_FORMATS, *TEXT_FORMATS))}")


def _refuse(folder: Path, problems: Sequence[str], advice: str) -> None:
    if problems:
        lines = "".join(f"\n  {problem}" for problem in problems[:_PROBLEMS_SHOWN])
        count = counted(len(problems), "problem")
        raise InputError(f"The drawn rows' files in {folder.absolute()} have {count}, such as:{lines}\n{advice}")
