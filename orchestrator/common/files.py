"""Records on disk, written so that being killed at any moment damages nothing already stored."""

import codecs
import errno
import threading
import uuid
from collections.abc import Iterable
from pathlib import Path

import msgspec

from orchestrator.common.errors import EvaluationError, InputError
from orchestrator.common.version import FORMAT


class _Stamp(msgspec.Struct):
    format: int = FORMAT


def write_whole(path: Path, content: bytes | Iterable[bytes]) -> None:
    """A reader finds the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex[:8]}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
        partial.replace(path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def is_read_only(error: OSError) -> bool:
    return error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)


def as_json(record: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(record), indent=2) + b"\n"


def save(path: Path, record: object) -> None:
    write_whole(path, as_json(record))


def save_lines(path: Path, records: Iterable[object]) -> None:
    write_whole(path, msgspec.json.Encoder().encode_lines(records))


def load[T](path: Path, kind: type[T], *, mend: str = "Restore it from a copy.") -> T:
    """The record in a JSON file. One written in a newer format is refused, not guessed at."""
    content = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    try:
        if (found := msgspec.json.decode(content, type=_Stamp).format) > FORMAT:
            raise InputError(f"{path} is in format {found}, and this version reads up to {FORMAT}. Upgrade it.")
        return msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise EvaluationError(f"{path} is damaged ({error}). {mend}") from None


def load_if_present[T](path: Path, kind: type[T]) -> T | None:
    return load(path, kind) if path.exists() else None


class Journal[T]:
    """A file that only grows, one record to a line. Threads may share it."""

    def __init__(self, path: Path, kind: type[T]) -> None:
        self._path = path
        self._decoder = msgspec.json.Decoder(kind)
        self._lock = threading.Lock()
        self._at_line_start = False

    def read(self) -> list[T]:
        """Every whole record. A torn line is passed over, so its work counts as not done."""
        records = []
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            try:
                records.append(self._decoder.decode(line))
            except msgspec.DecodeError, UnicodeDecodeError:
                continue
        return records

    def append(self, record: T) -> None:
        line = msgspec.json.encode(record) + b"\n"
        with self._lock:
            if not self._at_line_start:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                if self._path.exists() and self._path.read_bytes()[-1:] not in (b"", b"\n"):
                    line = b"\n" + line
            self._at_line_start = False
            with self._path.open("ab") as file:
                file.write(line)
            self._at_line_start = True
