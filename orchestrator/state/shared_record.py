"""A file of the signature folder and its copy in the bucket. Either may have news, since the folder is in git."""

from collections.abc import Callable, Container
from functools import partial
from pathlib import Path
from typing import Any, override

from orchestrator.aws.storage import Storage
from orchestrator.common import files
from orchestrator.records.looks import LookFile
from orchestrator.records.rows import Ledger
from orchestrator.state import merging
from orchestrator.state.synced_folder import Stamp, decoded, stamp_of, store
from orchestrator.workspace.look_files import LookFolder
from orchestrator.workspace.workspace import SignatureFile, Workspace


class SharedRecord[Growing: (SignatureFile, LookFile, Ledger)]:
    """A record that this folder merges with the bucket's copy.

    `shared` picks the entries that may pass between this folder and this bucket.
    """

    def __init__(
        self,
        storage: Storage,
        path: Path,
        key: str,
        empty: Growing,
        merged: Callable[[Growing, Growing], Growing],
        shared: Callable[[Growing], Growing],
    ) -> None:
        self._storage, self._path, self._key = storage, path, key
        self._empty: Growing = empty
        self._remote: Growing = empty
        self._merged: Callable[[Growing, Growing], Growing] = merged
        self._shared: Callable[[Growing], Growing] = shared
        self._etag: str | None = None
        self._pushed: list[Stamp | None] = [None]

    def pull(self, present: Container[str]) -> None:
        if self._path.name in present:
            found = self._storage.read(self._key)
            self._remote, self._etag = decoded(found, type(self._empty), uri=self._storage.uri(self._key)), found.etag
            local = self._local()
            if (both := self._merged(self._shared(self._remote), local)) != local:
                self._keep(both)

    @property
    def touched(self) -> bool:
        return self._stamps() != self._pushed

    def push(self) -> None:
        if self.touched:
            stamps = self._stamps()
            if (both := self._merged(self._remote, self._shared(self._local()))) != self._remote:
                self._etag, self._remote = store(self._storage, self._key, files.as_json(both), etag=self._etag), both
            self._pushed = stamps

    def _local(self) -> Growing:
        return files.load_if_present(self._path, type(self._empty)) or self._empty

    def _keep(self, record: Growing) -> None:
        files.save(self._path, record)

    def _stamps(self) -> list[Stamp | None]:
        return [stamp_of(self._path)]


class SharedLooks(SharedRecord[LookFile]):
    """One file in the bucket, so that one request reads them all, and one for each look here."""

    @property
    def _folder(self) -> LookFolder:
        return LookFolder(self._path.parent)

    @override
    def _local(self) -> LookFile:
        return LookFile(looks=self._folder.read())

    @override
    def _keep(self, record: LookFile) -> None:
        here = {look.run: look for look in self._folder.read()}
        for look in record.looks:
            if here.get(look.run) != look:
                self._folder.save(look)

    @override
    def _stamps(self) -> list[Stamp | None]:
        return [stamp_of(path) for path in self._folder.paths()]


def shared_records(workspace: Workspace, storage: Storage, prefix: str) -> list[SharedRecord[Any]]:
    def place(name: str) -> tuple[Storage, Path, str]:
        return storage, workspace.signature_folder / name, prefix + name

    sandbox = storage.aws.identity.sandbox
    looks, agreements = (
        partial(merging.shared_looks, sandbox=sandbox),
        partial(merging.shared_agreements, sandbox=sandbox),
    )
    return [
        SharedRecord(*place("ledger.json"), Ledger(), merging.merged_ledgers, lambda ledger: ledger),
        SharedLooks(*place("looks.json"), LookFile(), merging.merged_looks, looks),
        SharedRecord(*place("signature.json"), SignatureFile(), merging.merged_agreements, agreements),
    ]
