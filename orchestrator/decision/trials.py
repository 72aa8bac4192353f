"""One bar against one candidate's figures."""

from dataclasses import dataclass, replace

from orchestrator.config.keys.criterion_keys import Criterion
from orchestrator.decision.checks import LEAST_ROWS, Alphas, Bar, bars_of, confidence_outcome, estimate_outcome
from orchestrator.decision.measurements import Measurements
from orchestrator.decision.recent_miss import recent_miss
from orchestrator.decision.tries import earlier_tries
from orchestrator.records.caveats import Caveat
from orchestrator.records.verdict import CheckResult, Outcome, RecentMiss, Rule
from orchestrator.scoring.carried_marks import CarriedMarks
from orchestrator.stats.measure import Measure, finite
from orchestrator.stats.series import HIGH, LOW, Series


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial:
    """A bar, the figure held against it at `alphas`, and what each rule makes of that."""

    measurements: Measurements
    bar: Bar
    measure: Measure
    alphas: Alphas
    estimated: Outcome
    confident: Outcome
    thin: tuple[str, ...] = ()
    recent_miss: RecentMiss | None = None
    wave: int | None = None
    presumed: bool = False

    def outcome(self, rule: Rule) -> Outcome:
        return self.estimated if rule == "estimate" else self.confident

    def result(self, rule: Rule) -> CheckResult:
        bar, run = self.bar, self.measurements.run
        lower, upper = self._deciding_bounds() if rule == "confidence" or bar.regression else (None, None)
        return CheckResult(
            metric=bar.metric.name,
            category=bar.category,
            source="derived"
            if bar.metric.derived
            else run.config.source_of(bar.metric.name, self.measurements.candidate),
            direction=bar.direction,
            threshold=float(bar.threshold),
            outcome=self.outcome(rule),
            confidence_outcome=self.confident,
            regression=bar.regression,
            caveat=self.measure.caveat,
            thin=self.thin,
            recent_miss=self.recent_miss,
            wave=self.wave,
            presumed=self.presumed,
            deciding_lower=lower,
            deciding_upper=upper,
            **self.measure.figures(higher_is_better=bar.metric.higher_is_better),
        )

    def _deciding_bounds(self) -> tuple[float | None, float | None]:
        if self.measure.bounds is None:
            return None, None
        passing, failing = (self.alphas.regression,) * 2 if self.bar.regression else (self.alphas.go, self.alphas.no_go)
        alphas = (passing, failing) if self.bar.metric.higher_is_better else (failing, passing)
        lower, upper = (
            finite(self.measure.interval(alphas[side])[side]) if alphas[side] else None for side in (LOW, HIGH)
        )
        return lower, upper


def bars_and_alphas(measurements: Measurements, criterion: Criterion) -> tuple[list[Bar], Alphas]:
    """The bars that apply to a candidate, and the error rates that it is held to."""
    run = measurements.run
    bars = [bar for bar in bars_of(criterion, run.sample.strata) if not bar.regression or _gated(measurements, bar)]
    return bars, Alphas.of(criterion, bars, earlier_tries.contenders(run.manifest, measurements.candidate))


def try_bar(measurements: Measurements, bar: Bar, criterion: Criterion, alphas: Alphas) -> Trial:
    run, measure = measurements.run, measurements.measure(bar)
    outcomes = [estimate_outcome(bar, measure, alphas), confidence_outcome(bar, measure, alphas)]
    exempt = {stratum.category for stratum in run.sample.strata if stratum.exempt}
    thin = tuple(c for c, rows in measure.series.scored.items() if rows < LEAST_ROWS and c not in exempt)
    recent = recent_miss(bar, measure, run.sample, alphas.no_go if bar.category else criterion.alpha)
    estimated, confident = ("open" if (thin or recent) and outcome == "pass" else outcome for outcome in outcomes)
    trial = Trial(
        measurements=measurements,
        bar=bar,
        measure=measure,
        alphas=alphas,
        estimated=estimated,
        confident=confident,
        thin=thin,
        recent_miss=recent,
    )
    # Marks that only just cleared a bar could not clear it again with the doubt of a change on top.
    carried = isinstance(measurements.corrections.get(bar.metric.name), CarriedMarks)
    return presumed(trial) if carried and run.manifest.keeps_go == measurements.candidate else trial


def presumed(trial: Trial) -> Trial:
    """For a candidate that keeps its GO: a bar passes unless it is shown to be missed, however unscored rows fall."""
    bar, measure = trial.bar, trial.measure
    if trial.confident != "open" or bar.regression or measure.bounds is None or trial.thin or trial.recent_miss:
        return trial
    # The bound on the failing side takes unscored rows at their best. This is how far they could move it.
    unscored = measure.high - measure.low if measure.high != measure.low else 0
    lower, upper = measure.interval(trial.alphas.no_go)
    at_worst = upper - unscored if bar.metric.higher_is_better else lower + unscored
    return replace(trial, confident="pass", presumed=True) if bar.cleared_by(at_worst) else trial


def untried(measurements: Measurements, bar: Bar, alphas: Alphas) -> Trial:
    """A bar of a candidate that stopped before any row was bought for it."""
    no_rows = Series.of(measurements.run.sample, {}, scope=()).only(bar.category)
    measure = Measure.unknown(no_rows, Caveat("stopped_before"))
    return Trial(measurements=measurements, bar=bar, measure=measure, alphas=alphas, estimated="open", confident="open")


def _gated(measurements: Measurements, bar: Bar) -> bool:
    """A first run has nothing to regress from, nor has a score that waves stopped short of.

    After `accept`, the gate never lapses.
    """
    run, metric = measurements.run, bar.metric.name
    if run.manifest.accepted and run.manifest.slice == "working":
        return True
    if run.reference is None or run.why_unpaired() or not run.counterpart(measurements.candidate):
        return False
    measured = run.reference_evidence(measurements.candidate, metric) is not None
    return measured or not run.reference.in_waves or bool(run.why_incomparable(metric))
