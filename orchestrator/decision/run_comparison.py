"""A run against its reference: what was changed, and what that did."""

import difflib
from collections.abc import Iterator

from orchestrator.config.candidate import Candidate
from orchestrator.decision.measurements import Measurements
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.readings import Operations
from orchestrator.records.results.comparisons import (
    CandidateChange,
    Comparison,
    Difference,
    Omission,
    Shift,
    Slowdown,
    UnpairedChange,
)
from orchestrator.records.verdict import Verdict
from orchestrator.scoring.scored_run import Run
from orchestrator.stats.differences import compared_metrics, paired
from orchestrator.stats.measure import Measure
from orchestrator.stats.unpaired import at_one_mix, unpaired_change

NOTICEABLE = 0.1
"""The relative change in an operational figure that is worth naming as a cause."""

NOTICEABLE_THROTTLING = 0.02

LATENCY = "latency p95 (s)"
WITH_RETRIES = "latency p95 with retries (s)"
FIRST_TOKEN = "first token p50 (s)"
PACE = "output tokens a second, p50"
OUTPUT = "output tokens, mean"
THROTTLED = "share of attempts throttled"
_TIMED = (LATENCY, WITH_RETRIES, FIRST_TOKEN, PACE)


def compare(run: Run, verdict: Verdict) -> Comparison | None:
    """None for a run without a reference. `verdict` is the run's own."""
    if (reference := run.reference) is None:
        return None
    omissions, changes = [], []
    if unpaired := run.why_unpaired():
        omissions.append(Omission(kind="scores", why=unpaired))
    metrics = compared_metrics(run.config) if run.manifest.sandbox == reference.manifest.sandbox else []
    if unpaired and metrics:
        lone = sorted(run.sample.shares.keys() ^ reference.sample.shares.keys())
        omissions += [Omission(kind="category", subject=category) for category in lone]
    omissions += [Omission(kind="metric", subject=m, why=why) for m in metrics if (why := run.why_incomparable(m))]
    metrics = [metric for metric in metrics if not run.why_incomparable(metric)]
    for name in run.evaluated:
        if (other := run.counterpart(name)) is None:
            omissions.append(Omission(kind="candidate", subject=name))
            continue
        before, after = (
            _figures(Measurements(reference, other).operations()),
            _figures(verdict.candidates[name].operations),
        )
        here, there = (r.manifest.piece(n, r.config.metered_source(n)) for r, n in ((run, name), (reference, other)))
        if here and there and (here.place, run.manifest.region) != (there.place, reference.manifest.region):
            routes = (there.place, reference.manifest.region), (here.place, run.manifest.region)
            omissions.append(Omission(kind="times", subject=name, routes=routes))
            before = {figure: value for figure, value in before.items() if figure not in _TIMED}
        shifts = {f: Shift(figure=f, before=before[f], after=after[f]) for f in after if f in before}
        old, new = reference.config.candidate(other), run.config.candidate(name)
        changes.append(
            CandidateChange(
                candidate=name,
                other=other,
                prompt_diff=_prompt_diff(old, new),
                traits=_changed_traits(old, new),
                context_changed=_context_changed(run, old, new),
                differences=() if unpaired else tuple(_differences(run, name, other, metrics)),
                unpaired=tuple(_unpaired_changes(run, reference, name, other, metrics)) if unpaired else (),
                shifts=tuple(shifts.values()),
                slowdowns=_slowdowns(shifts),
            )
        )
    return Comparison(
        run=run.manifest.run,
        reference=reference.manifest.run,
        reference_at=reference.manifest.at,
        sandbox=run.manifest.sandbox or reference.manifest.sandbox,
        paired=not unpaired,
        candidates=tuple(changes),
        omissions=tuple(omissions),
    )


def _differences(run: Run, name: str, other: str, metrics: list[str]) -> Iterator[Difference]:
    for metric in metrics:
        if found := run.find(name, metric):
            yield from paired(run.sample, metric, found, run.reference_evidence(name, metric), other=other)


def _unpaired_changes(run: Run, reference: Run, name: str, other: str, metrics: list[str]) -> Iterator[UnpairedChange]:
    for metric in (m for m in metrics if run.find(name, m) and reference.find(other, m)):
        wholes = at_one_mix(run.series(name, metric), reference.series(other, metric))
        higher_is_better = metric_named(metric).higher_is_better
        for category in (None, *wholes[0].shares) if wholes[0].rows else ():
            now, before = (whole.only(category) for whole in wholes)
            change = unpaired_change(now, before).figures(higher_is_better=higher_is_better)
            rose, fell = change["lower"] > 0, change["upper"] < 0
            yield UnpairedChange(
                metric=metric,
                category=category,
                before=Measure.mean(before).reading(higher_is_better=higher_is_better),
                now=Measure.mean(now).reading(higher_is_better=higher_is_better),
                shown=None if rose == fell else "better" if rose == higher_is_better else "worse",
                **change,
            )


def _prompt_diff(old: Candidate, new: Candidate) -> str:
    lines: list[str] = []
    for role, before, after in (("system", old.system, new.system), ("user", old.user, new.user)):
        names = f"{role} (before)", f"{role} (now)"
        if before != after:
            lines += difflib.unified_diff(before.splitlines(), after.splitlines(), *names, lineterm="")
    return "\n".join(lines)


def _changed_traits(old: Candidate, new: Candidate) -> dict[str, tuple[object, object]]:
    pairs = {
        trait: (old.traits.get(trait), after) for trait, after in new.traits.items() if not trait.endswith("template")
    }
    return {trait: (before, after) for trait, (before, after) in pairs.items() if before != after}


def _context_changed(run: Run, old: Candidate, new: Candidate) -> bool:
    """Whether the same templates and settings gave other prompts for the same rows."""
    if run.reference is None or old.traits != new.traits or run.why_unpaired():
        return False
    pieces = [
        r.manifest.piece(c.name, r.config.sources_for(c.name)[0].name) for r, c in ((run.reference, old), (run, new))
    ]
    return len({piece.inputs["prompts"] for piece in pieces if piece}) > 1


def _figures(operations: Operations | None) -> dict[str, float]:
    if operations is None:
        return {}
    whole = operations.performance[0]
    figures = {
        LATENCY: whole.latency and whole.latency.p95,
        WITH_RETRIES: whole.with_retries and whole.with_retries.p95,
        FIRST_TOKEN: whole.first_token and whole.first_token.p50,
        PACE: whole.tokens_per_second and whole.tokens_per_second.p50,
        "input tokens, mean": whole.input_tokens and whole.input_tokens.mean,
        OUTPUT: whole.output_tokens and whole.output_tokens.mean,
        THROTTLED: operations.counts.throttles / operations.counts.attempts,
        "cost a call (USD)": operations.cost.per_call,
    }
    return {figure: value for figure, value in figures.items() if isinstance(value, float)}


def _slowdowns(shifts: dict[str, Shift]) -> tuple[Slowdown, ...] | None:
    def growth(figure: str) -> float:
        shift = shifts.get(figure)
        return shift.after / shift.before - 1 if shift and shift.before else 0

    if max(growth(LATENCY), growth(WITH_RETRIES)) <= NOTICEABLE:
        return None
    throttling = shifts[THROTTLED].after - shifts[THROTTLED].before
    causes: dict[Slowdown, bool] = {
        "output": growth(OUTPUT) > NOTICEABLE,
        "pace": growth(PACE) < -NOTICEABLE,
        "first_token": growth(FIRST_TOKEN) > NOTICEABLE,
        "throttling": throttling > NOTICEABLE_THROTTLING,
    }
    return tuple(cause for cause, present in causes.items() if present)
