"""The verdict of a run: a pure function of its evidence and its criterion."""

from collections.abc import Mapping
from dataclasses import replace

from orchestrator.config.keys.criterion_keys import Criterion
from orchestrator.decision.assessment import assess
from orchestrator.decision.measurements import Measurements
from orchestrator.decision.recommendation import choose
from orchestrator.decision.tries import earlier_tries
from orchestrator.decision.tries.finality import with_earlier_tries
from orchestrator.decision.waves.course import Course
from orchestrator.decision.waves.race import race
from orchestrator.economics.value import value_of
from orchestrator.records.manifest import Manifest
from orchestrator.records.verdict import CandidateVerdict, Decision, Rule, Verdict
from orchestrator.scoring.scored_run import Run


def decide(run: Run) -> Verdict:
    manifest = run.manifest
    criterion = None if manifest.explore else run.config.settings.criterion
    bought, courses = run, courses_of(run)
    if courses is not None:
        run = run.narrowed({name: course.rows for name, course in courses.items()})
    candidates = {name: _candidate_verdict(run, name, courses) for name in run.config.settings.candidates}
    undecided = replace(
        no_verdict(manifest, criterion.rule if criterion else None), coverage=run.sample.census.coverage
    )
    if criterion is None:
        return replace(undecided, candidates=candidates)
    deciding = {undecided.accepted: candidates[undecided.accepted]} if undecided.accepted else candidates
    verdict = _overall([candidate.verdict for candidate in deciding.values()])
    final = {name: candidate for name, candidate in deciding.items() if candidate.final}
    choice = choose(run, final or deciding)
    if choice and final and any(candidate.not_final for candidate in deciding.values()):
        choice = replace(choice, final_only=True)
    if choice and undecided.accepted:
        choice = replace(choice, basis="accepted")
    recommended = choice.candidate if choice else None
    return replace(
        undecided,
        verdict=verdict,
        final=bool(final),
        provisional=_provisional(deciding[recommended]) if recommended else undecided.provisional,
        confirmed=(
            deciding[recommended].confirmed
            if recommended
            else verdict == "NO-GO" and all(candidate.confirmed for candidate in deciding.values())
        ),
        recommended=recommended,
        choice=choice,
        candidates=candidates if courses is None else _as_bought(bought, candidates),
    )


def courses_of(run: Run, *, before: Mapping[str, Course] = frozendict()) -> dict[str, Course] | None:
    """Under waves, that of each candidate that is needed so far."""
    if not run.in_waves or (criterion := run.config.settings.criterion) is None:
        return None

    def verdict(name: str, course: Course) -> Decision | None:
        return _assessed(Measurements(run, name), criterion, course).verdict

    return race(run, criterion, verdict, before)


def no_verdict(manifest: Manifest, rule: Rule | None) -> Verdict:
    """What is known of a run before it has a verdict. An accepted candidate that is left out has no say in it."""
    accepted = manifest.accepted.candidate if manifest.accepted else None
    return Verdict(
        run=manifest.run,
        sandbox=manifest.sandbox,
        slice=manifest.slice,
        rule=rule,
        verdict=None,
        accepted=accepted if accepted in manifest.variants else None,
        provisional=earlier_tries.holdout_waits(manifest),
        first_look=earlier_tries.first_look(manifest),
        variants_tried=len(set(manifest.variants.values())) + earlier_tries.other_variants(manifest),
        signed_after_results=earlier_tries.signed_after_results(manifest),
        list_ceilings=manifest.list_ceilings,
        candidates={},
    )


def _candidate_verdict(run: Run, name: str, courses: Mapping[str, Course] | None) -> CandidateVerdict:
    """Under waves its operations are left to `_as_bought`."""
    if name in run.failures:
        return CandidateVerdict(verdict="NOT-EVALUATED", confirmed=False)
    if courses is not None and name not in courses:
        return CandidateVerdict(verdict="NOT-NEEDED", confirmed=False)
    settings, measurements = run.config.settings, Measurements(run, name)
    if run.manifest.explore or settings.criterion is None:
        assessed = CandidateVerdict(verdict=None, confirmed=False)
    else:
        assessed = _assessed(measurements, settings.criterion, courses[name] if courses else None)
    value = value_of(run, name, settings.value) if settings.value and name in run.evaluated else None
    return replace(assessed, operations=measurements.operations() if courses is None else None, value=value)


def _assessed(measurements: Measurements, criterion: Criterion, course: Course | None) -> CandidateVerdict:
    return with_earlier_tries(measurements, criterion, assess(measurements, criterion, course))


def _as_bought(run: Run, candidates: Mapping[str, CandidateVerdict]) -> dict[str, CandidateVerdict]:
    """The verdict reads only the rows that the waves needed. Time and cost are shown for all that were bought."""
    prices = run.manifest.prices
    passing = [name for name, candidate in candidates.items() if candidate.verdict == "GO" and name in prices]
    cheapest = min(passing, key=prices.__getitem__, default=None)
    return {
        name: replace(
            candidate,
            operations=Measurements(run, name).operations() if name in run.evaluated else None,
            spared_by=cheapest if candidate.verdict == "NOT-NEEDED" else None,
        )
        for name, candidate in candidates.items()
    }


def _provisional(recommended: CandidateVerdict) -> bool:
    return recommended.not_final in ("holdout_not_passed", "changed_since_accepted")


def _overall(verdicts: list[Decision | None]) -> Decision:
    if "GO" in verdicts:
        return "GO"
    return "NO-GO" if set(verdicts) == {"NO-GO"} else "INCONCLUSIVE"
