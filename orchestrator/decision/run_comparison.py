"""A run against its reference: what was changed, and what that did."""

import difflib
from collections.abc import Iterator

from orchestrator.common.wording import listed
from orchestrator.config.config import Candidate
from orchestrator.decision.measurements import Measurements
from orchestrator.records.comparisons import CandidateChange, Comparison, Difference, Shift
from orchestrator.records.readings import Operations
from orchestrator.records.verdict import Verdict
from orchestrator.scoring.scored_run import Run
from orchestrator.stats.differences import compared_metrics, paired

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
    notes, changes = [], []
    if unpaired := run.why_unpaired():
        notes.append(f"Scores are not compared row by row: {unpaired}.")
    metrics = [] if unpaired else compared_metrics(run.config)
    notes += [f"{metric} is not compared: {why}." for metric in metrics if (why := run.why_incomparable(metric))]
    metrics = [metric for metric in metrics if not run.why_incomparable(metric)]
    for name in run.evaluated:
        if (other := run.counterpart(name)) is None:
            notes.append(f"{name} was not evaluated in run {reference.manifest.run}.")
            continue
        before, after = (
            _figures(Measurements(reference, other).operations()),
            _figures(verdict.candidates[name].operations),
        )
        here, there = run.manifest.piece(name, "harness"), reference.manifest.piece(other, "harness")
        if here and there and (here.place, run.manifest.region) != (there.place, reference.manifest.region):
            notes.append(
                f"Times for {name} are not compared: they were taken from {there.place} to "
                f"{reference.manifest.region}, then from {here.place} to {run.manifest.region}."
            )
            before = {figure: value for figure, value in before.items() if figure not in _TIMED}
        shifts = {f: Shift(figure=f, before=before[f], after=after[f]) for f in after if f in before}
        old, new = reference.config.candidate(other), run.config.candidate(name)
        changes.append(
            CandidateChange(
                candidate=name,
                other=other,
                prompt_diff=_prompt_diff(old, new),
                settings=tuple(_changed_settings(run, old, new)),
                differences=tuple(_differences(run, name, other, metrics)),
                shifts=tuple(shifts.values()),
                cause=_cause(shifts),
            )
        )
    return Comparison(
        run=run.manifest.run,
        reference=reference.manifest.run,
        reference_at=reference.manifest.at,
        sandbox=run.manifest.sandbox or reference.manifest.sandbox,
        paired=not unpaired,
        candidates=tuple(changes),
        notes=tuple(notes),
    )


def _differences(run: Run, name: str, other: str, metrics: list[str]) -> Iterator[Difference]:
    for metric in metrics:
        if found := run.find(name, metric):
            ours, theirs = found.values(metric), run.reference_values(name, metric)
            yield from paired(run.sample, metric, candidate=name, ours=ours, other=other, theirs=theirs)


def _prompt_diff(old: Candidate, new: Candidate) -> str:
    lines: list[str] = []
    for role, before, after in (("system", old.system, new.system), ("user", old.user, new.user)):
        names = f"{role} (before)", f"{role} (now)"
        lines += difflib.unified_diff(before.splitlines(), after.splitlines(), *names, lineterm="")
    return "\n".join(lines)


def _changed_settings(run: Run, old: Candidate, new: Candidate) -> Iterator[str]:
    before, after = old.traits, new.traits
    for trait in after:
        if before[trait] != after[trait] and not trait.endswith("template"):
            yield f"{trait}: {before[trait]} -> {after[trait]}"
    if run.reference and before == after and not run.why_unpaired():
        pieces = [r.manifest.piece(c.name, r.config.sources[0]) for r, c in ((run.reference, old), (run, new))]
        if len({piece.inputs["prompts"] for piece in pieces if piece}) > 1:
            yield "the catalogue or the rows' context has changed"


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


def _cause(shifts: dict[str, Shift]) -> str | None:
    def growth(figure: str) -> float:
        shift = shifts.get(figure)
        return shift.after / shift.before - 1 if shift and shift.before else 0

    if max(growth(LATENCY), growth(WITH_RETRIES)) <= NOTICEABLE:
        return None
    throttling = shifts[THROTTLED].after - shifts[THROTTLED].before
    causes = {
        "longer answers": growth(OUTPUT) > NOTICEABLE,
        "slower generation": growth(PACE) < -NOTICEABLE,
        "a later first token": growth(FIRST_TOKEN) > NOTICEABLE,
        "more throttling": throttling > NOTICEABLE_THROTTLING,
    }
    found = [cause for cause, present in causes.items() if present]
    return f"Slower, through {listed(found)}." if found else "The slowest calls are slower; typical ones are not."
