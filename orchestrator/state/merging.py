"""Two copies of a record that only grows, made into one that lacks nothing of either."""

from collections.abc import Callable, Hashable, Sequence

from orchestrator.records.looks import LookFile
from orchestrator.records.manifest import Acceptance, Signature
from orchestrator.records.rows import Ledger
from orchestrator.workspace.look_files import newest_revisions
from orchestrator.workspace.workspace import SignatureFile


def merged_agreements(first: SignatureFile, second: SignatureFile) -> SignatureFile:
    """Where both have a signature with one hash, `first` has the word: an edited one is not a new one."""
    return SignatureFile(
        signatures=_interleaved(first.signatures, second.signatures, lambda signature: signature.hash),
        acceptances=_interleaved(first.acceptances, second.acceptances, lambda acceptance: acceptance),
    )


def merged_looks(first: LookFile, second: LookFile) -> LookFile:
    return LookFile(looks=newest_revisions([*first.looks, *second.looks]))


def merged_ledgers(first: Ledger, second: Ledger) -> Ledger:
    """A text that anyone has worked on is no longer held out."""
    working = {*first.working, *second.working}
    shown = {*first.shown, *second.shown}
    return Ledger(
        working=tuple(sorted(working)),
        holdout=tuple(sorted({*first.holdout, *second.holdout} - working)),
        shown=tuple(sorted(shown)),
        shown_since=tuple(sorted({*first.shown_since, *second.shown_since} - shown)),
    )


def shared_agreements(stored: SignatureFile, *, sandbox: bool) -> SignatureFile:
    """What may pass to or from a bucket in the sandbox, or a real one."""
    acceptances = tuple(acceptance for acceptance in stored.acceptances if acceptance.sandbox == sandbox)
    return SignatureFile(signatures=stored.signatures, acceptances=acceptances)


def shared_looks(stored: LookFile, *, sandbox: bool) -> LookFile:
    """Any run on the hold-out shows its rows, even in the sandbox, so those looks always pass."""
    return LookFile(looks=tuple(look for look in stored.looks if look.sandbox == sandbox or look.slice == "holdout"))


def _interleaved[Entry: Signature | Acceptance](
    first: Sequence[Entry], second: Sequence[Entry], identity: Callable[[Entry], Hashable]
) -> tuple[Entry, ...]:
    """Each copy's own order is kept, since clocks differ. Dates order only entries that neither has seen together."""
    ours, theirs = ({identity(entry): entry for entry in copy} for copy in (first, second))
    merged = []
    while ours and theirs:
        a, b = next(iter(ours)), next(iter(theirs))
        # An entry that both have waits for whatever comes before it in either.
        key = a if b in ours or (a not in theirs and ours[a].at <= theirs[b].at) else b
        merged.append(ours[key] if key in ours else theirs[key])
        ours.pop(key, None)
        theirs.pop(key, None)
    return (*merged, *ours.values(), *theirs.values())
