"""The verdict of a run: a pure function of its evidence and its criterion."""

from dataclasses import replace

from orchestrator.common.wording import listed
from orchestrator.decision import earlier_tries
from orchestrator.decision.assessment import assess
from orchestrator.decision.checks import sign_of
from orchestrator.decision.measurements import Measurements
from orchestrator.economics.value import value_of
from orchestrator.records.manifest import Manifest
from orchestrator.records.verdict import CandidateVerdict, Decision, Rule, Verdict
from orchestrator.scoring.scored_run import Run


def decide(run: Run) -> Verdict:
    manifest = run.manifest
    criterion = None if manifest.explore else run.config.settings.criterion
    candidates = {name: _candidate_verdict(run, name) for name in run.config.settings.candidates}
    undecided = replace(
        no_verdict(manifest, criterion.rule if criterion else None), coverage=run.sample.census.coverage
    )
    if criterion is None:
        return replace(undecided, candidates=candidates)
    deciding = {undecided.accepted: candidates[undecided.accepted]} if undecided.accepted else candidates
    verdict = _overall([candidate.verdict for candidate in deciding.values()])
    recommended, recommendation = _recommend(deciding)
    if recommended and undecided.accepted:
        recommendation = f"{recommended} is the accepted candidate, and still passes."
    return replace(
        undecided,
        verdict=verdict,
        confirmed=(
            deciding[recommended].confirmed
            if recommended
            else verdict == "NO-GO" and all(candidate.confirmed for candidate in deciding.values())
        ),
        recommended=recommended,
        recommendation=recommendation,
        candidates=candidates,
    )


def no_verdict(manifest: Manifest, rule: Rule | None) -> Verdict:
    """What is known of a run before it has a verdict."""
    return Verdict(
        run=manifest.run,
        sandbox=manifest.sandbox,
        slice=manifest.slice,
        rule=rule,
        verdict=None,
        accepted=manifest.accepted.candidate if manifest.accepted else None,
        provisional=earlier_tries.provisional(manifest),
        first_look=earlier_tries.first_look(manifest),
        variants_tried=len(set(manifest.variants.values())) + earlier_tries.other_variants(manifest),
        signed_after_results=earlier_tries.signed_after_results(manifest),
        list_ceilings=manifest.list_ceilings,
        candidates={},
    )


def _candidate_verdict(run: Run, name: str) -> CandidateVerdict:
    if failure := run.failures.get(name):
        return CandidateVerdict(verdict="NOT-EVALUATED", confirmed=False, reason=failure)
    settings, measurements = run.config.settings, Measurements(run, name)
    if run.manifest.explore or settings.criterion is None:
        assessed = CandidateVerdict(verdict=None, confirmed=False, reason="Explored: no verdict was asked for.")
    else:
        assessed = assess(measurements, settings.criterion)
    value = value_of(run, name, settings.value) if settings.value else None
    return replace(assessed, operations=measurements.operations(), value=value)


def _overall(verdicts: list[Decision | None]) -> Decision:
    if "GO" in verdicts:
        return "GO"
    return "NO-GO" if set(verdicts) == {"NO-GO"} else "INCONCLUSIVE"


def _recommend(candidates: dict[str, CandidateVerdict]) -> tuple[str | None, str | None]:
    """Among those that pass: the confirmed ones first; then the cheapest, or else the best on the first check."""
    passing = {name: candidate for name, candidate in candidates.items() if candidate.verdict == "GO"}
    if not passing:
        return None, None
    pool = {name: candidate for name, candidate in passing.items() if candidate.confirmed} or passing
    group = "with a confirmed GO" if len(pool) < len(passing) else "that passes"
    if len(pool) == 1:
        (name,) = pool
        return name, f"{name} is the only candidate {group}."
    costs = {n: c.operations.cost.per_call for n, c in pool.items() if c.operations}
    if unpriced := [name for name in pool if costs.get(name) is None]:
        first = {name: candidate.checks[0] for name, candidate in pool.items()}
        name = max(first, key=lambda n: (first[n].estimate or 0) * sign_of(first[n]))
        why = f"{name} is the best on {first[name].metric} of any candidate {group}"
        return name, f"{why}; the cost of {listed(unpriced)} is unknown."
    name = min(pool, key=lambda n: costs[n] or 0)
    return name, f"{name} is the cheapest candidate {group}."
