"""What a new run takes from earlier ones: evidence, a reference, and the trend."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import takewhile

from orchestrator.common.errors import EvaluationError, InputError
from orchestrator.records.evidence import REVIEW, Evidence
from orchestrator.records.manifest import Manifest, TrendPoint
from orchestrator.records.verdict import CheckResult, Verdict
from orchestrator.scoring.scored_run import Run
from orchestrator.workspace.delivery import is_undelivered
from orchestrator.workspace.gaps import gaps_to_fill
from orchestrator.workspace.run_folder import RunFolder
from orchestrator.workspace.workspace import Workspace

TREND_RUNS = 12

RETRY_WITHIN = timedelta(hours=12)
"""For this long after a GO in which a rival could not be run, the next run is taken for a retry of the rival."""


def unsettled_runs(earlier: Sequence[RunFolder], wanted: Manifest, *, if_changed: bool) -> list[RunFolder]:
    """The latest runs that left work undone, newest first. A plain `run` carries on what they paid for.

    An acceptance settles the working runs that had finished, since later ones are to be compared with them.
    """

    def unsettled(run: RunFolder) -> bool:
        if run.finished and _before_acceptance(run, wanted):
            return False
        if (verdict := run.verdict()) is None or verdict.exit_code == 1:
            return True
        if is_undelivered(run.path) or gaps_to_fill(run, however_often=if_changed):
            return True
        # Marks can fail the cheapest candidate after its run, and so call for one that it had spared.
        if any(found.stop and found.stop.reason == "unfinished" for found in verdict.candidates.values()):
            return True
        recent = all(wanted.at - piece.at < RETRY_WITHIN for piece in run.manifest.pieces)
        return recent and bool(run.failures()) and not verdict.accepted

    runs = []
    for run in takewhile(unsettled, reversed(earlier)):
        runs.append(run)
        if run.finished:  # It took over all that was worth having from those before it.
            break
    return runs


def repeats_accepted(run: RunFolder, candidate: str, wanted: Manifest, earlier: Sequence[RunFolder]) -> bool:
    """Whether an unfinished run holds the very answers that were since accepted, which can show no drift."""
    if not (wanted.accepted and wanted.accepted.candidate == candidate and _before_acceptance(run, wanted)):
        return False
    accepted = (piece for other in earlier if other.id == wanted.accepted.reference for piece in other.manifest.pieces)
    origins = {piece.run for piece in accepted if piece.candidate == candidate}
    return any(piece.candidate == candidate and piece.run in origins for piece in run.manifest.pieces)


def _before_acceptance(run: RunFolder, wanted: Manifest) -> bool:
    return wanted.slice == "working" and wanted.accepted not in (None, run.manifest.accepted)


def reference_run(workspace: Workspace, wanted: Manifest, earlier: Sequence[RunFolder]) -> RunFolder | None:
    """The accepted run. Without one, a run that passed its own regression checks, so a rerun cannot hide a drop.

    Of those, it is the latest that evaluated the most of today's candidates on today's rows.
    """
    if wanted.accepted and wanted.slice == "working":
        if not (workspace.runs_folder / wanted.accepted.reference).exists():
            raise InputError(
                f"The accepted run, {wanted.accepted.reference}, is not in {workspace.runs_folder}. Copy it there, "
                "or keep runs in the bucket with `aws.state: s3`."
            )
        return workspace.run(wanted.accepted.reference)
    fitness = {}
    for run in reversed(earlier):
        if (verdict := run.verdict()) is None or (run.manifest.explore and not wanted.explore):
            continue
        evaluated = {
            name: c for name, c in verdict.candidates.items() if c.verdict not in ("NOT-EVALUATED", "NOT-NEEDED")
        }
        gates = [check for candidate in evaluated.values() for check in candidate.checks if check.regression]
        if evaluated and all(check.outcome == "pass" for check in gates):
            fitness[run] = (run.manifest.sample_hash == wanted.sample_hash, len(evaluated.keys() & wanted.variants))
            if fitness[run] == (True, len(wanted.variants)):
                break
    return max(fitness, key=fitness.__getitem__, default=None)


def on_all_rows(reference: Run, wanted: Manifest, earlier: Sequence[RunFolder]) -> Run:
    """Waves stopped the accepted run early. Its first re-evaluation with a GO speaks for the rows that it lacks."""
    name = wanted.accepted.candidate if wanted.accepted else ""
    partial = [found for found in reference.evidence if found.candidate == name and found.scope is not None]
    rows = reference.manifest.sample_hash
    alike = (run for run in earlier if (run.manifest.accepted, run.manifest.sample_hash) == (wanted.accepted, rows))
    passed = (run for run in alike if run.manifest.reevaluated and (found := run.verdict()) and found.verdict == "GO")
    if not (name and partial and (first := next(passed, None))):
        return reference
    try:
        later = {found.source: found for found in first.load(to_decide=False).evidence if found.candidate == name}
    except EvaluationError, OSError:
        return reference

    def filled(found: Evidence) -> Evidence:
        if found not in partial or found.source == REVIEW or (rest := later.get(found.source)) is None:
            return found
        scores = {metric: rest.scores.get(metric, {}) | own for metric, own in found.scores.items()}
        return replace(found, scores=scores, scope=rest.scope)

    return replace(reference, evidence=tuple(map(filled, reference.evidence)))


def trend(earlier: Sequence[RunFolder], wanted: Manifest) -> tuple[TrendPoint, ...]:
    points = []
    for run in [run for run in earlier if run.finished and not run.manifest.explore][-TREND_RUNS:]:
        verdict = run.verdict()
        firsts = _first_levels(verdict) if verdict else {}
        if verdict and firsts:
            points.append(
                TrendPoint(
                    run=run.id,
                    at=run.manifest.at,
                    verdict=verdict.verdict,
                    metric=next(iter(firsts.values())).metric,
                    estimates={name: check.estimate for name, check in firsts.items()},
                    same_sample=run.manifest.sample_hash == wanted.sample_hash,
                    final=verdict.final,
                )
            )
    return tuple(points)


def _first_levels(verdict: Verdict) -> dict[str, CheckResult]:
    """Each candidate's first check of a level for all traffic: not a floor, and not a change."""
    firsts: dict[str, CheckResult] = {}
    for name, candidate in verdict.candidates.items():
        for check in candidate.checks:
            if check.category is None and not check.regression:
                firsts.setdefault(name, check)
    return firsts
