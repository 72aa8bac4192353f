"""What a run was asked to do, and under whose agreement."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from orchestrator.common.text import digest
from orchestrator.common.version import FORMAT, VERSION
from orchestrator.records.looks import Look
from orchestrator.records.rows import Slice
from orchestrator.records.verdict import Decision


@dataclass(frozen=True, kw_only=True)
class Signature:
    """Who agreed to what. `terms` holds settings and hashes, and never a row's text."""

    by: str
    at: datetime
    hash: str
    terms: dict[str, Any]

    @property
    def own_hash(self) -> str:
        return digest([self.by, self.at, self.terms])


@dataclass(frozen=True, kw_only=True)
class Acceptance:
    """The chosen candidate, the run that decided, and the working-sample run that later ones must match.

    `variant` is the hash of its model and prompt. `reason` says why it was accepted without a final GO.
    It `trusts_judge` if all that the GO lacked was people's word on the judge.
    """

    by: str
    at: datetime
    sandbox: bool = False
    candidate: str
    run: str
    reference: str
    variant: str | None = None
    reason: str | None = None
    trusts_judge: bool = False
    hash: str = ""

    @property
    def own_hash(self) -> str:
        since_format_2 = [self.variant, self.reason] if self.variant or self.reason else []
        if self.trusts_judge:
            since_format_2.append("trusts_judge")
        return digest([self.by, self.at, self.sandbox, self.candidate, self.run, self.reference, *since_format_2])


@dataclass(frozen=True, kw_only=True)
class Piece:
    """One candidate's evidence from one paid source: the unit that is resumed and reused.

    `inputs` has a hash for each thing that could alter it. `run` and `at` are those of the run that began
    it, `place` where that ran, and `changed` why an earlier run's evidence would not do.
    """

    candidate: str
    source: str
    inputs: dict[str, str]
    run: str
    at: datetime
    place: str
    changed: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Ending:
    """How a piece ended: whole, or with the `failure` that stopped it.

    `asked` names its rows, where they are not all of the run's. `outputs` has the hash of each job output that
    was fetched, by its file's name. `shortfall` says why further rows, which the verdict does not read, are lacking.
    """

    at: datetime
    asked: tuple[str, ...] | None = None
    failure: str | None = None
    shortfall: str | None = None
    outputs: dict[str, str] = field(default_factory=dict)

    def covers(self, rows: Iterable[str] | None) -> bool:
        """Whether it was asked for those rows; None for all of the run's."""
        return self.asked is None or (rows is not None and set(rows) <= set(self.asked))


@dataclass(frozen=True, kw_only=True)
class TrendPoint:
    """An earlier run's verdict, and each candidate's estimate on its first check of a level for all traffic."""

    run: str
    at: datetime
    verdict: Decision | None
    metric: str
    estimates: dict[str, float | None]
    same_sample: bool
    final: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """The record of what a run is.

    `run.json`, written before the first paid call.

    `number` orders runs, as it does looks. It `continues` the runs whose work it finishes, under one spending cap.
    That also counts `spent_before`, the USD that a hold-out run's command spent on the working sample first.
    `signatures` runs from the first to the one in force, and `looks` holds the earlier uses of either
    slice. `traffic_now` has the history's shares if the file has changed since the draw. `list_ceilings` has
    the most that a candidate can match with the labels in its prompt, where that is not everything.
    `prices` has the expected USD a call of each priced candidate, where they race from the cheapest up.
    """

    format: int = FORMAT
    version: str = VERSION
    run: str
    number: int = 0
    name: str
    at: datetime
    slice: Slice
    sandbox: bool
    explore: bool
    account: str
    region: str
    sample_hash: str
    history_hash: str = ""
    holdout_rows: int
    variants: dict[str, str]
    pieces: tuple[Piece, ...]
    continues: tuple[str, ...] = ()
    spent_before: float = 0
    signatures: tuple[Signature, ...] = ()
    looks: tuple[Look, ...] = ()
    accepted: Acceptance | None = None
    trend: tuple[TrendPoint, ...] = ()
    traffic_now: dict[str, float] = field(default_factory=dict)
    list_ceilings: dict[str, float] = field(default_factory=dict)
    prices: dict[str, float] = field(default_factory=dict)

    @property
    def order(self) -> tuple[int, datetime]:
        return self.number, self.at

    @property
    def accepted_variant(self) -> str | None:
        """Format 1 left it out of the acceptance, but has it in the look of the run that was accepted."""
        if (accepted := self.accepted) is None:
            return None
        look = self.accepted_look
        return accepted.variant or (look.variants.get(accepted.candidate) if look else None)

    @property
    def reevaluated(self) -> str | None:
        """The accepted candidate, if this run measures it on the working rows with its model and prompt unchanged."""
        if self.accepted is None or self.slice != "working" or self.accepted.candidate not in self.variants:
            return None
        return self.accepted.candidate if self.variants[self.accepted.candidate] == self.accepted_variant else None

    @property
    def accepted_look(self) -> Look | None:
        return next((look for look in self.looks if self.accepted and look.run == self.accepted.run), None)

    @property
    def judge_trusted_for(self) -> str | None:
        """The re-evaluated candidate, if whoever accepted it took the judge on trust, under today's terms."""
        first = self.accepted_look
        trusted = self.accepted and self.accepted.trusts_judge and first and first.terms == self.look().terms
        return self.reevaluated if trusted else None

    @property
    def keeps_go(self) -> str | None:
        """The re-evaluated candidate, if it was accepted under today's terms on a final GO or a trusted judge.

        After a NO-GO it has none to keep, until it earns another.
        """
        name, first = self.reevaluated, self.accepted_look
        if not (name and first and self.accepted) or first.terms != self.look().terms:
            return None
        if self.accepted.reason and not self.accepted.trusts_judge:
            return None
        later = (look for look in self.looks if look.acceptance == self.accepted.hash and look.reevaluated)
        verdicts = [first.verdict_of(name), *(v for look in later if (v := look.verdict_of(name)) in ("GO", "NO-GO"))]
        return name if verdicts[-1] == "GO" else None

    def look(self) -> Look:
        signature = self.signatures[-1] if self.signatures else None
        origins: dict[str, set[str]] = {}
        for piece in self.pieces:
            origins.setdefault(piece.candidate, set()).add(piece.run)
        return Look(
            run=self.run,
            number=self.number,
            at=self.at,
            purpose="explore" if self.explore else "verdict",
            slice=self.slice,
            sandbox=self.sandbox,
            variants=self.variants,
            sample_hash=self.sample_hash,
            history_hash=self.history_hash,
            terms=digest(signature.terms) if signature else "",
            signature=signature.hash if signature else "",
            acceptance=self.accepted.hash if self.accepted else "",
            reevaluated=self.reevaluated,
            origins={candidate: tuple(sorted(runs)) for candidate, runs in origins.items()},
        )

    def piece(self, candidate: str, source: str | None) -> Piece | None:
        return next((p for p in self.pieces if (p.candidate, p.source) == (candidate, source)), None)
