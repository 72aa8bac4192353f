"""All that a run gathered. The verdict and every report are pure functions of it."""

from dataclasses import dataclass, field

from orchestrator.config.config import Config
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.calls import Attempt
from orchestrator.records.evidence import HISTORY, REVIEW, Evidence
from orchestrator.records.jobs import Job, Target
from orchestrator.records.manifest import Manifest
from orchestrator.records.rows import Sample
from orchestrator.stats.series import Series


@dataclass(frozen=True, kw_only=True)
class Run:
    """`failures` says why AWS would not run a candidate. `reference` is the run to compare this one with."""

    manifest: Manifest
    config: Config
    sample: Sample
    evidence: tuple[Evidence, ...]
    attempts: dict[str, tuple[Attempt, ...]] = field(default_factory=dict)
    targets: dict[str, Target] = field(default_factory=dict)
    jobs: tuple[Job, ...] = ()
    failures: dict[str, str] = field(default_factory=dict)
    reference: Run | None = None

    @property
    def evaluated(self) -> list[str]:
        return [name for name in self.config.settings.candidates if name not in self.failures]

    def find(self, candidate: str, metric: str, source: str | None = None) -> Evidence | None:
        """The evidence that holds a metric; by default, from the source that checks read."""
        wanted = (candidate, source or self.config.source_of(metric, candidate))
        return next((e for e in self.evidence if (e.candidate, e.source) == wanted and metric in e.scores), None)

    def metered(self, candidate: str) -> Evidence | None:
        """The evidence whose calls `attempts` holds."""
        wanted = (candidate, self.config.metered_source(candidate))
        return next((found for found in self.evidence if (found.candidate, found.source) == wanted), None)

    def source_label(self, source: str) -> str:
        labels = {HISTORY: "history", REVIEW: "review"} | {s.name: s.label for s in self.config.known_sources}
        return labels.get(source, source)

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
        same_model = [name for name, other in self.reference.config.settings.candidates.items() if other.model == model]
        names = (candidate, accepted.candidate if accepted else None, *same_model)
        return next((name for name in names if name in self.reference.evaluated), None)

    def reference_evidence(self, candidate: str, metric: str) -> Evidence | None:
        """What holds a metric for `candidate`'s counterpart in the reference run."""
        other = self.counterpart(candidate)
        return self.reference.find(other, metric) if self.reference and other else None

    def why_unpaired(self) -> str | None:
        """Why this run cannot be compared with its reference row by row, if it cannot."""
        if self.reference is None:
            return "there is no earlier run to compare with"
        theirs = self.reference.manifest
        if theirs.sandbox != self.manifest.sandbox:
            return f"only one of this run and run {theirs.run} is a sandbox run"
        if theirs.sample_hash != self.manifest.sample_hash:
            return f"run {theirs.run} was on a different sample"
        return None

    def why_incomparable(self, metric: str) -> str | None:
        """Why a score means something else in the reference run, if it does."""
        if self.reference is None:
            return None
        ours, theirs = self.config, self.reference.config
        source = ours.source_of(metric)
        if source != theirs.source_of(metric) or metric not in theirs.row_metrics:
            return f"the reference run did not take {metric} from the same source"
        if source != REVIEW and ours.source(source).terms(ours) != theirs.source(source).terms(theirs):
            return f"the {ours.source(source).label}'s settings have changed since the reference run"
        return None
