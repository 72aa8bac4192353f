"""A local folder and its twin in the bucket, with a record of how each file stood when they last agreed."""

import re
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from orchestrator.aws.storage import Storage, Stored
from orchestrator.common import files
from orchestrator.common.errors import EvaluationError, InputError
from orchestrator.common.version import FORMAT

TRANSFERS = 8
"""At once. boto3 keeps ten connections."""

_PLAIN_PART = re.compile(r"[^.\\:\x00-\x1f][^\\:\x00-\x1f]*")

Stamp = tuple[int, int]


@dataclass(frozen=True)
class Agreed:
    """An ETag is no checksum under KMS, so each side is compared with its own earlier self."""

    etag: str
    stamp: Stamp | None


@dataclass(frozen=True, kw_only=True)
class Record:
    uri: str
    files: dict[str, Agreed] = field(default_factory=dict)


def is_plain(name: str) -> bool:
    """Whether a name with slashes stays inside its folder on every system, and is not one of our hidden files."""
    return all(map(_PLAIN_PART.fullmatch, name.split("/")))


def stamp_of(path: Path) -> Stamp | None:
    try:
        found = path.stat()
    except FileNotFoundError:
        return None
    return found.st_size, found.st_mtime_ns


def decoded[T](found: Stored, kind: type[T], *, uri: str) -> T:
    try:
        record = msgspec.json.decode(found.content, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise EvaluationError(f"{uri} is damaged ({error}). Restore it, or delete it to store ours.") from None
    if getattr(record, "format", FORMAT) > FORMAT:
        raise InputError(f"{uri} was written by a later version of bedrock-eval. Upgrade this one.")
    return record


def store(storage: Storage, key: str, content: bytes, *, etag: str | None) -> str:
    """Write over the version that we know and no other, so that a runner which wakes up late undoes nothing."""
    if (written := storage.replace(key, content, etag=etag)) is None:
        raise EvaluationError(f"{storage.uri(key)} was changed by someone else meanwhile. Repeat the command.")
    return written


class SyncedFolder:
    """Files go by their names below `path` and `prefix`. Nothing is ever deleted from the bucket."""

    def __init__(self, storage: Storage, path: Path, prefix: str) -> None:
        self.path = path
        self._storage, self._prefix, self._record_path = storage, prefix, path / ".mirror.json"
        self._uri = f"{storage.aws.identity.account}:{storage.uri(prefix)}"
        record = files.load_if_present(self._record_path, Record)
        self._agreed = record.files if record and record.uri == self._uri else {}

    @property
    def was_stored(self) -> bool:
        """Whether the folder has ever agreed with this place in this bucket."""
        return bool(self._agreed)

    def changed_here(self) -> list[str]:
        names = (path.relative_to(self.path).as_posix() for path in self.path.rglob("*") if path.is_file())
        return [name for name in names if is_plain(name) and self.is_changed_here(name)]

    def is_changed_here(self, name: str) -> bool:
        stamp = self._stamp(name)
        return stamp is not None and (name not in self._agreed or self._agreed[name].stamp != stamp)

    def changed_there(self, listing: Mapping[str, str]) -> list[str]:
        """Given the ETag of every file in the bucket. One that has gone from there counts as new here."""
        if gone := self._agreed.keys() - listing.keys():
            self._agreed = {name: agreed for name, agreed in self._agreed.items() if name not in gone}
            self._save()
        known = {name: agreed.etag for name, agreed in self._agreed.items() if self._is_kept(name, agreed)}
        return [name for name, etag in listing.items() if known.get(name) != etag]

    def read(self, names: Iterable[str]) -> dict[str, Stored]:
        with ThreadPoolExecutor(TRANSFERS) as pool:
            return dict(pool.map(lambda name: (name, self._storage.read(self._prefix + name)), names))

    def uri(self, name: str) -> str:
        return self._storage.uri(self._prefix + name)

    def local(self, name: str) -> bytes | None:
        return (self.path / name).read_bytes() if self._stamp(name) else None

    def take(self, name: str, found: Stored) -> None:
        """Make the bucket's version the local one."""
        path = self.path / name
        if not path.resolve().is_relative_to(self.path.resolve()):
            raise EvaluationError(f"{path} leads outside {self.path} through a link, so it is not written.")
        if self.local(name) != found.content:
            files.write_whole(path, found.content)
        self._agreed[name] = Agreed(found.etag, self._stamp(name))
        self._save()

    def overrule(self, name: str, found: Stored) -> None:
        """Keep the local version, to replace the bucket's at the next upload."""
        self._agreed[name] = Agreed(found.etag, None)
        self._save()

    def upload(self, names: Iterable[str]) -> None:
        def send(name: str) -> None:
            # Stamped before it is read, so that a line added meanwhile counts as a change.
            stamp, known = self._stamp(name), self._agreed.get(name)
            content = (self.path / name).read_bytes()
            etag = store(self._storage, self._prefix + name, content, etag=known.etag if known else None)
            self._agreed[name] = Agreed(etag, stamp)

        try:
            with ThreadPoolExecutor(TRANSFERS) as pool:
                list(pool.map(send, names))
        finally:
            self._save()

    def _is_kept(self, name: str, agreed: Agreed) -> bool:
        """Whether we still have all that was stored. A journal only grows, so one that has shrunk is damaged."""
        if (stamp := self._stamp(name)) is None:
            return False
        return not (name.endswith(".jsonl") and agreed.stamp and stamp[0] < agreed.stamp[0])

    def _stamp(self, name: str) -> Stamp | None:
        return stamp_of(self.path / name)

    def _save(self) -> None:
        files.save(self._record_path, Record(uri=self._uri, files=self._agreed))
