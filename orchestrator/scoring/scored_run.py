"""All that a run gathered. The verdict and every report are pure functions of it."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace

from orchestrator.common.display import displayed
from orchestrator.config.config import Config
from orchestrator.metrics.answer_metrics import VALID
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.calls import Attempt
from orchestrator.records.caveats import Caveat
from orchestrator.records.evidence import HISTORY, REVIEW, Evidence
from orchestrator.records.jobs import Job, Target
from orchestrator.records.manifest import Manifest
from orchestrator.records.rows import Sample
from orchestrator.scoring.earlier_marks import EarlierMarks
from orchestrator.stats.series import Series


@displayed
@dataclass(frozen=True, kw_only=True)
class Run:
    """A run's rows and scored evidence, ready to be decided.

    `failures` says why AWS would not run a candidate. `reference` is the run to compare this one with.
    `shortfalls` says why one lacks rows that were asked for beyond the verdict's need.
    A re-evaluation has `earlier_marks` for each of the judge's metrics that people have checked.
    """

    manifest: Manifest
    config: Config
    sample: Sample
    evidence: tuple[Evidence, ...]
    attempts: dict[str, tuple[Attempt, ...]] = field(default_factory=dict)
    targets: dict[str, Target] = field(default_factory=dict)
    jobs: tuple[Job, ...] = ()
    failures: dict[str, str] = field(default_factory=dict)
    shortfalls: Mapping[str, str] = frozendict()
    reference: Run | None = None
    earlier_marks: Mapping[str, EarlierMarks] = frozendict()

    @property
    def evaluated(self) -> list[str]:
        measured = {found.candidate for found in self.evidence} - self.failures.keys()
        return [name for name in self.config.settings.candidates if name in measured]

    @property
    def in_waves(self) -> bool:
        return self.config.settings.sample.allocation == "waves" and not self.manifest.explore

    def has_rows(self, candidate: str, source: str, rows: Set[str]) -> bool:
        """Whether that source was asked about all of them."""
        own = (found for found in self.evidence if (found.candidate, found.source) == (candidate, source))
        return not rows or any(found.scope is None or rows <= found.scope for found in own)

    def only(self, candidate: str, rows: Set[str]) -> Run:
        """One candidate's run as if the sample had no other rows."""
        calls = tuple(attempt for attempt in self.attempts.get(candidate, ()) if attempt.row in rows)
        return replace(self, sample=self.sample.only(rows), attempts={candidate: calls})

    def narrowed(self, rows: Mapping[str, Mapping[str, frozenset[str]]]) -> Run:
        """As if each candidate's sources had been asked about no other rows. People's evidence stays whole."""
        evidence = [
            found if found.source in (HISTORY, REVIEW) else replace(found, scope=scope)
            for found in self.evidence
            if (scope := rows.get(found.candidate, {}).get(found.source)) or found.source in (HISTORY, REVIEW)
        ]
        attempts = {
            name: tuple(a for a in made if a.row in rows.get(name, {}).get(self.config.metered_source(name) or "", ()))
            for name, made in self.attempts.items()
        }
        return replace(self, evidence=tuple(evidence), attempts=attempts)

    def asked(self, evidence: Evidence | None) -> Sample:
        """The rows that some evidence is about."""
        return self.sample if evidence is None or evidence.scope is None else self.sample.only(evidence.scope)

    def find(self, candidate: str, metric: str, source: str | None = None) -> Evidence | None:
        """The evidence that holds a metric; by default, from the source that checks read."""
        wanted = (candidate, source or self.config.source_of(metric, candidate))
        return next((e for e in self.evidence if (e.candidate, e.source) == wanted and metric in e.scores), None)

    def answered(self, candidate: str, source: str | None = None) -> Evidence | None:
        """The evidence that holds a candidate's answers, whatever the kind of truth."""
        return self.find(candidate, VALID.name, source)

    def metered(self, candidate: str) -> Evidence | None:
        """The evidence whose calls `attempts` holds."""
        wanted = (candidate, self.config.metered_source(candidate))
        return next((found for found in self.evidence if (found.candidate, found.source) == wanted), None)

    def source_label(self, source: str) -> str:
        labels = {HISTORY: "history", REVIEW: "review"} | {s.name: s.label for s in self.config.known_sources}
        return labels.get(source, source)

    def sources_label(self, metric: str) -> str:
        """Every source from which some candidate's checks read a metric."""
        sources = dict.fromkeys(self.config.source_of(metric, name) for name in self.config.settings.candidates)
        return " or ".join(map(self.source_label, sources))

    def series(self, candidate: str, metric: str, source: str | None = None) -> Series:
        """A metric over the whole sample. Without evidence, every row is unscored."""
        found, top = self.find(candidate, metric, source), metric_named(metric).top
        if found is None:
            return Series.of(self.sample, {}, top=top)
        return Series.of(self.sample, found.values(metric), top=top, scope=found.scope)

    def counterpart(self, candidate: str) -> str | None:
        """Whom `candidate` answers to in the reference run: its namesake, the accepted one, or its own model."""
        if self.reference is None:
            return None
        accepted, model = self.manifest.accepted, self.config.settings.candidates[candidate].model
        same_model = [
            name for name, other in self.reference.config.settings.candidates.items() if model and other.model == model
        ]
        names = (candidate, accepted.candidate if accepted else None, *same_model)
        return next((name for name in names if name in self.reference.evaluated), None)

    def reference_evidence(self, candidate: str, metric: str) -> Evidence | None:
        """What holds a metric for `candidate`'s counterpart in the reference run."""
        other = self.counterpart(candidate)
        return self.reference.find(other, metric) if self.reference and other else None

    def why_unpaired(self) -> Caveat | None:
        """Why this run cannot be compared with its reference row by row, if it cannot."""
        if self.reference is None:
            return Caveat("no_reference")
        theirs = self.reference.manifest
        if theirs.sandbox != self.manifest.sandbox:
            return Caveat("one_in_sandbox", theirs.run)
        if theirs.sample_hash != self.manifest.sample_hash:
            return Caveat("other_sample", theirs.run)
        return None

    def why_incomparable(self, metric: str) -> Caveat | None:
        """Why a score means something else in the reference run, if it does."""
        if self.reference is None:
            return None
        ours, theirs = self.config, self.reference.config
        source = ours.scored_by(metric)
        if source != theirs.scored_by(metric) or metric not in theirs.row_metrics:
            return Caveat("other_source", metric)
        if source != REVIEW and ours.source(source).terms(ours) != theirs.source(source).terms(theirs):
            return Caveat("other_settings", ours.source(source).label)
        return None
