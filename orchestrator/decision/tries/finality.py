"""What earlier tries do to a candidate's verdict: a NO-GO that stands, and whether a GO is final."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from orchestrator.config.keys.criterion_keys import Criterion
from orchestrator.decision.checks import Bar, bars_of
from orchestrator.decision.judge_doubts import judge_doubt
from orchestrator.decision.measurements import Measurements
from orchestrator.decision.tries.earlier_tries import Try, contenders, looks_of, tries_in, try_of
from orchestrator.decision.tries.look_results import basis_of
from orchestrator.records.looks import Look, LookResult
from orchestrator.records.manifest import Manifest
from orchestrator.records.rows import Slice
from orchestrator.records.verdict import CandidateVerdict, EarlierTry, NotFinal
from orchestrator.scoring.scored_run import Run


@dataclass(frozen=True, kw_only=True)
class Miss:
    """A figure of an earlier look that misses one of today's bars."""

    look: Look
    result: LookResult
    basis: str
    value: float
    bar: Bar


@dataclass(frozen=True, kw_only=True)
class Past:
    """The earlier tries that bear on a verdict.

    `now` is the try that is being decided, in `look`. `others` has every other try, oldest first.
    """

    look: Look
    now: Try
    others: tuple[Try, ...]

    @property
    def repeats(self) -> list[Try]:
        return [other for other in self.others if other.variant == self.now.variant]

    @property
    def reevaluation(self) -> bool:
        return self.look.reevaluated == self.now.candidate


def with_earlier_tries(measurements: Measurements, criterion: Criterion, own: CandidateVerdict) -> CandidateVerdict:
    """`own` is the verdict on this run's evidence alone."""
    run, name = measurements.run, measurements.candidate
    past = _past(run, name)
    bars = bars_of(criterion, run.sample.strata)
    alpha = criterion.alpha / (k := contenders(run.manifest, name))
    own = replace(own, k=k, earlier=tuple(_earlier(past)))
    if standing := _standing_no_go(measurements, past, bars, alpha):
        upheld = EarlierTry(run=standing.look.run, slice=standing.look.slice, verdict="NO-GO")
        confirmed = standing.result.confirmed
        if own.verdict == "NO-GO":
            return replace(own, upheld=upheld)
        return replace(own, verdict="NO-GO", confirmed=confirmed, doubt_facts=(), more_rows=None, upheld=upheld)
    if own.verdict != "GO":
        return own
    not_final = _why_not_final(measurements, past, bars, own, alpha) or judge_doubt(measurements, criterion, own)
    return replace(own, final=not_final is None, not_final=not_final)


def standing_drop(manifest: Manifest, looks: Iterable[Look], candidate: str) -> Look | None:
    """For a hold-out run: where this variant fell below the accepted run, unless it has had a GO there since.

    The accepted run is on the working rows, so the hold-out cannot clear that.
    """
    if manifest.slice != "holdout" or manifest.accepted is None:
        return None
    drop = None
    for look in (look for look in looks if (look.slice, look.acceptance) == ("working", manifest.accepted.hash)):
        for result in (found for n, found in look.results.items() if look.variants[n] == manifest.variants[candidate]):
            if any(figure.regression for figure in result.figures):
                drop = look
            elif result.verdict == "GO":
                drop = None
    return drop


def _awaits_gate(manifest: Manifest, candidate: str) -> bool:
    """For a hold-out run: whether a successor to the accepted variant has yet to pass today's checks against it."""
    variant, accepted = manifest.variants[candidate], manifest.accepted
    if manifest.slice != "holdout" or accepted is None or variant == manifest.accepted_variant:
        return False
    terms = manifest.look().terms
    # Format 1 recorded only the verdict.
    return not any(
        (result.gate_passed and look.terms == terms) or (result.verdict == "GO" and not look.number)
        for look in looks_of(manifest)
        if (look.slice, look.acceptance) == ("working", accepted.hash)
        for name, result in look.results.items()
        if look.variants[name] == variant
    )


def _past(run: Run, candidate: str) -> Past:
    look = run.manifest.look()
    tries = tries_in([*(other for other in looks_of(run.manifest) if other.sandbox == look.sandbox), look])
    now = try_of(tries, look, candidate)
    others = [other for other in tries if other is not now and other.looks[0].run != look.run and not other.refused]
    return Past(look=look, now=now, others=tuple(others))


def _earlier(past: Past) -> Iterator[EarlierTry]:
    """The variant's other tries. A hold-out run owes nothing to the working rows, nor a re-evaluation to its GOs."""
    for other in past.repeats:
        look, result = other.results[-1] if other.results else (other.looks[0], None)
        verdict = result.verdict if result else None
        if look.slice == "holdout" or (past.look.slice == "working" and not (past.reevaluation and verdict != "NO-GO")):
            yield EarlierTry(run=look.run, slice=look.slice, verdict=verdict)


def _standing_no_go(measurements: Measurements, past: Past, bars: Sequence[Bar], alpha: float) -> Miss | None:
    """The NO-GO that this try only repeats. A model in use may recover, which is more than repeating."""
    manifest = measurements.run.manifest
    standing = [
        miss
        for miss in _misses(measurements.run, past, past.repeats, bars)
        if miss.result.verdict == "NO-GO"
        and miss.basis == basis_of(manifest, name := miss.bar.metric.name, measurements.run.config.source_of(name))
        and not (past.reevaluation and miss.look.slice == "working" and _beyond_luck(measurements, miss, alpha))
    ]
    return min(standing, key=lambda miss: (miss.look.slice != "holdout", miss.look.order), default=None)


def _misses(run: Run, past: Past, tries: Sequence[Try], bars: Sequence[Bar]) -> Iterator[Miss]:
    by_subject: dict[tuple[str, str | None, bool], list[Bar]] = {}
    for bar in bars:
        by_subject.setdefault((bar.metric.name, bar.category, bar.regression), []).append(bar)
    for look, result in (found for other in tries for found in other.results):
        for figure in result.figures if _still_counts(run, past.look, look, result) else ():
            for bar in by_subject.get((figure.metric, figure.category, figure.regression), ()):
                if not bar.cleared_by(value := math.inf if figure.value is None else figure.value):
                    yield Miss(look=look, result=result, basis=figure.basis, value=value, bar=bar)


def _still_counts(run: Run, now: Look, earlier: Look, result: LookResult) -> bool:
    """The hold-out's word is for good. The working rows' is for those rows, while fresh, until an acceptance."""
    if earlier.slice == "holdout":
        return True
    fresh = now.at - result.at <= timedelta(days=run.config.settings.max_age_days)
    return now.slice == "working" and fresh and earlier.acceptance == now.acceptance


def _why_not_final(
    measurements: Measurements, past: Past, bars: Sequence[Bar], own: CandidateVerdict, alpha: float
) -> NotFinal | None:
    manifest = measurements.run.manifest
    if standing_drop(manifest, manifest.looks, measurements.candidate):
        return "regressed"
    if any(bar.regression for bar in bars) and _awaits_gate(manifest, measurements.candidate):
        return "gate_not_passed"
    if past.reevaluation or _has_passed(past, "holdout" if manifest.holdout_rows else "working"):
        return None
    if manifest.slice == "working" and manifest.holdout_rows:
        accepted = manifest.accepted and manifest.accepted.candidate == measurements.candidate
        return "changed_since_accepted" if accepted else "holdout_not_passed"
    return "could_be_luck" if _could_be_luck(measurements, past, bars, own, alpha) else None


def _has_passed(past: Past, deciding: Slice) -> bool:
    """Whether the variant has earned a final GO on the deciding rows and these very terms, and not lost it since."""
    results = [found for each in (*past.repeats, past.now) for found in each.results]
    passed = False
    for look, result in sorted(results, key=lambda found: found[0].order):
        if (look.slice, look.terms) == (deciding, past.look.terms):
            passed = (result.final and not look.reevaluated) or (passed and result.verdict != "NO-GO")
    return passed


def _could_be_luck(
    measurements: Measurements, past: Past, bars: Sequence[Bar], own: CandidateVerdict, alpha: float
) -> bool:
    """The estimate rule spends no alpha, so by itself it would pass anything that is tried often enough."""
    unsettled = {(check.metric, check.category) for check in own.checks if check.confidence_outcome != "pass"}
    if not unsettled:
        return False
    before = [other for other in past.others if other.looks[0].order < past.now.looks[0].order]
    for other in (other for other in before if other.abandoned):
        if other.looks[0].slice == "holdout" or (past.look.slice == "working" and other.variant == past.now.variant):
            return True
    open_bars = [bar for bar in bars if (bar.metric.name, bar.category) in unsettled and not bar.regression]
    misses = _misses(measurements.run, past, before, open_bars)
    # Beating the nearest miss of a bar beats them all.
    nearest = {m.bar: m for m in sorted(misses, key=lambda m: -abs(m.value - float(m.bar.threshold)))}
    return not all(_beyond_luck(measurements, miss, alpha) for miss in nearest.values())


def _beyond_luck(measurements: Measurements, miss: Miss, alpha: float) -> bool:
    """Whether today's figure beats the earlier one by more than two runs of one candidate would differ."""
    measure, rising = measurements.measure(miss.bar), miss.bar.metric.higher_is_better
    lower, upper = map(float, measure.interval(alpha))
    estimate, bound = (float(measure.low), lower) if rising else (float(measure.high), upper)
    worst = estimate + math.sqrt(2) * (bound - estimate)
    return worst > miss.value if rising else worst < miss.value
