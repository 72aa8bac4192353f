"""The signatures, the sample and the runs of one evaluation, kept level with their copies in the bucket."""

import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path

from orchestrator.aws.storage import Storage, Stored
from orchestrator.records.manifest import Manifest
from orchestrator.records.rows import Draw
from orchestrator.signing.signed_rows import is_signed
from orchestrator.state.lease import Lease
from orchestrator.state.shared_record import shared_records
from orchestrator.state.synced_folder import SyncedFolder, decoded, is_plain
from orchestrator.workspace.run_folder import RunFolder
from orchestrator.workspace.workspace import Workspace, keep_out_of_git

CALLS_EVERY_SECONDS = 5
UPLOAD_SHARE = 0.05
"""A journal of calls goes up whole, so a long one goes less often: it may take this share of the time."""

_CALLS = ("/calls.jsonl", "/holds.jsonl")
_SAMPLE = "sample.json"
_SUMMARY = ("run.json", "verdict.json", "ending.json", "refill.json", "jobs.jsonl")
"""With the reviews, all that is fetched of a finished run until its evidence is needed."""

_VOUCHING = ("ending.json", "config.json", "run.json", "verdict.json")
"""Each of these says that other files are there, so they move last and in this order."""


class Mirror:
    """Anyone may pull. Pushing needs the lease, and a pull before it."""

    def __init__(self, workspace: Workspace, storage: Storage) -> None:
        self._workspace, self._storage = workspace, storage
        self._prefix = f"{storage.prefix}state/"
        self._records = shared_records(workspace, storage, f"{self._prefix}signatures/")
        self._sample = SyncedFolder(storage, workspace.sample_folder, f"{self._prefix}samples/")
        self._settled: set[str] = set()
        self._stops: set[str] = set()
        self._calls_due = 0.0

    def pull(self) -> None:
        listing = self._listing("")
        for record in self._records:
            record.pull(_below(listing, "signatures/"))
        self._pull_sample(_below(listing, "samples/").get(_SAMPLE))
        runs: dict[str, dict[str, str]] = defaultdict(dict, {run.path.name: {} for run in self._unsettled()})
        for name, etag in _below(listing, "runs/").items():
            run, _, file = name.partition("/")
            if file:
                runs[run][file] = etag
        for run, stored in runs.items():
            self._pull_run(RunFolder(self._workspace.runs_folder / run), stored)
        self._obey(_below(listing, "stops/"))

    def push(self, lease: Lease) -> None:
        """Store all that is new, in finished runs too."""
        self._settled.clear()
        self._push(lease, calls_can_wait=False)

    def checkpoint(self, lease: Lease) -> None:
        """One request, if nothing has changed but the journals of calls and those are not yet due."""
        lease.require()
        self._push(lease, calls_can_wait=time.monotonic() < self._calls_due)
        self._obey(self._listing("stops/"))

    def push_stop(self, run: RunFolder) -> None:
        """Stops lie apart from the runs, since they are written without the lease."""
        if self._is_ours(run.manifest):
            self._storage.put(f"{self._prefix}stops/{run.path.name}", b"")
            self._stops.add(run.path.name)

    def fetch(self, run: RunFolder) -> None:
        """The rest of a run of which only the summary is here."""
        synced, stored = self._synced(run), self._listing(f"runs/{run.path.name}/")
        _take_in_turn(synced, synced.read(name for name in stored if not (run.path / name).exists()))

    def _push(self, lease: Lease, *, calls_can_wait: bool) -> None:
        news = {}
        for run in self._unsettled():
            if run.stopped and run.path.name not in self._stops:
                self.push_stop(run)
            synced = self._synced(run)
            if run.whole and (names := _changed_here(synced)):
                news[synced] = names
            elif run.finished or run.stopped:
                self._settled.add(run.path.name)
        sample = self._sample.is_changed_here(_SAMPLE)
        can_wait = (calls_can_wait and name.endswith(_CALLS) for names in news.values() for name in names)
        if all(can_wait) and not sample and not any(record.touched for record in self._records):
            return
        began = time.monotonic()
        lease.renew()
        # The ledger and the looks go first: an entry too many does no harm, and one too few does.
        for record in self._records:
            record.push()
        if sample:
            self._sample.upload([_SAMPLE])
        for synced, names in news.items():
            for _, batch in groupby(sorted(names, key=_turn), key=_turn):
                lease.require()
                synced.upload(batch)
        ended = time.monotonic()
        self._calls_due = ended + max(CALLS_EVERY_SECONDS, (ended - began) / UPLOAD_SHARE)

    def _pull_sample(self, etag: str | None) -> None:
        synced = self._sample
        changed = synced.changed_there({_SAMPLE: etag} if etag else {})
        if etag and (changed or synced.is_changed_here(_SAMPLE)):
            found, ours = synced.read([_SAMPLE])[_SAMPLE], self._workspace.draw()
            theirs = decoded(found, Draw, uri=synced.uri(_SAMPLE))
            keep_out_of_git(synced.path.parent)
            if ours and self._supersedes(ours, theirs):
                synced.overrule(_SAMPLE, found)
            else:
                synced.take(_SAMPLE, found)

    def _supersedes(self, ours: Draw, theirs: Draw) -> bool:
        """The bucket's rows stand if they are signed, or were drawn after ours were drawn or signed."""
        signature = self._workspace.signature()
        if is_signed(self._workspace, theirs):
            return False
        dated = signature.at if signature and is_signed(self._workspace, ours) else ours.working.drawn_at
        return dated > theirs.working.drawn_at

    def _pull_run(self, run: RunFolder, stored: Mapping[str, str]) -> None:
        """A run's files make sense only together. If two runners have carried it on, one's work stands whole."""
        synced = self._synced(run)
        if not self._is_wanted(run, synced, stored):
            return
        if synced.was_stored and not (run.whole or stored):  # The summary of a run since removed from the bucket.
            run.path.replace(self._aside(run))
            return
        whole = run.whole or "verdict.json" not in stored

        def wanted() -> list[str]:
            return [n for n in synced.changed_there(stored) if whole or _in_summary(n) or (run.path / n).exists()]

        found = synced.read(wanted())
        same = {name: theirs for name, theirs in found.items() if synced.local(name) == theirs.content}
        _take_in_turn(synced, same)
        found = {name: theirs for name, theirs in found.items() if name not in same}
        only_ours_finished = run.finished and "verdict.json" not in stored
        if only_ours_finished or all(_extends(synced, name, theirs) for name, theirs in found.items()):
            for name, theirs in found.items():
                synced.overrule(name, theirs)
            return
        aside = self._aside(run)
        for name in sorted(_changed_here(synced), key=_turn, reverse=True):
            (aside / name).parent.mkdir(parents=True, exist_ok=True)
            (run.path / name).replace(aside / name)
        _take_in_turn(synced, found | synced.read(name for name in wanted() if name not in found))

    def _aside(self, run: RunFolder) -> Path:
        """A new place for local files that must give way. Nothing is deleted."""
        (folder := self._workspace.runs_folder / ".superseded").mkdir(exist_ok=True)
        return folder / f"{run.path.name}-{uuid.uuid4().hex[:8]}"

    def _is_wanted(self, run: RunFolder, synced: SyncedFolder, stored: Mapping[str, str]) -> bool:
        if (run.path / "run.json").exists():
            return self._is_ours(run.manifest)
        if "run.json" not in stored:
            return False
        manifest = decoded(synced.read(["run.json"])["run.json"], Manifest, uri=synced.uri("run.json"))
        return self._is_ours(manifest) and manifest.run == run.path.name

    def _obey(self, stops: Mapping[str, str]) -> None:
        self._stops = set(stops)
        for run in self._unsettled():
            if run.path.name in stops and not run.stopped:
                run.mark_stopped()

    def _unsettled(self) -> Iterator[RunFolder]:
        """Our local runs, but for those that have ended and are known to be stored."""
        for path in self._workspace.runs_folder.iterdir():
            if path.name not in self._settled and (path / "run.json").exists():
                if self._is_ours((run := RunFolder(path)).manifest):
                    yield run
                else:
                    self._settled.add(path.name)

    def _is_ours(self, manifest: Manifest) -> bool:
        """A sandbox run never reaches a real bucket, nor a real run the sandbox's."""
        name, sandbox = self._workspace.config.settings.name, self._storage.aws.identity.sandbox
        return (manifest.name, manifest.sandbox) == (name, sandbox)

    def _synced(self, run: RunFolder) -> SyncedFolder:
        return SyncedFolder(self._storage, run.path, f"{self._prefix}runs/{run.path.name}/")

    def _listing(self, folder: str) -> dict[str, str]:
        """ETags by name within `folder`. A key that could lead anywhere else is passed over."""
        found = _below(self._storage.etags(self._prefix + folder), self._prefix + folder)
        return {name: etag for name, etag in found.items() if is_plain(name)}


def _below(listing: Mapping[str, str], folder: str) -> dict[str, str]:
    return {name.removeprefix(folder): etag for name, etag in listing.items() if name.startswith(folder)}


def _changed_here(synced: SyncedFolder) -> list[str]:
    return [name for name in synced.changed_here() if name != "stopped"]


def _extends(synced: SyncedFolder, name: str, theirs: Stored) -> bool:
    """Whether ours is the same journal with more lines."""
    return name.endswith(".jsonl") and (ours := synced.local(name)) is not None and ours.startswith(theirs.content)


def _in_summary(name: str) -> bool:
    return name.rpartition("/")[2] in _SUMMARY or name.startswith("reviews/")


def _turn(name: str) -> int:
    file = name.rpartition("/")[2]
    return _VOUCHING.index(file) if file in _VOUCHING else -1


def _take_in_turn(synced: SyncedFolder, found: Mapping[str, Stored]) -> None:
    for name in sorted(found, key=_turn):
        synced.take(name, found[name])
