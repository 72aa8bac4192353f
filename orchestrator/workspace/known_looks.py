"""Every look that a new run or an acceptance has to answer to."""

from dataclasses import replace

from orchestrator.decision.tries.look_results import results_of
from orchestrator.records.looks import Look
from orchestrator.records.rows import Draw
from orchestrator.workspace.run_folder import RunFolder
from orchestrator.workspace.signed_terms import sample_hash
from orchestrator.workspace.workspace import Workspace


def own_looks(workspace: Workspace) -> list[Look]:
    """The record, with what only the run folders know: format 1's verdicts, and the runs of another git branch."""
    looks = {look.run: look for look in workspace.looks()}
    for run in workspace.runs():
        recorded = looks.get(run.id)
        if _showed_nothing(run, recorded):
            looks.pop(run.id, None)
        elif recorded is None or (run.finished and not recorded.results) or run.outdated:
            looks[run.id] = _from_folder(run)
    return sorted(looks.values(), key=lambda look: look.order)


def earlier_looks(workspace: Workspace, draw: Draw, variants: dict[str, str]) -> tuple[Look, ...]:
    """Under another evaluation's name too, if it had these rows, or one of these variants and this history."""
    hashes = {sample_hash(draw.working), sample_hash(draw.holdout)}
    elsewhere = [
        look
        for look in workspace.others_looks()
        if look.sample_hash in hashes
        or (look.history_hash == draw.working.census.file_hash and set(look.variants.values()) & {*variants.values()})
    ]
    looks = {look.run: look for look in (*elsewhere, *own_looks(workspace))}
    return tuple(sorted(looks.values(), key=lambda look: look.order))


def unknown_failures(workspace: Workspace, run: RunFolder) -> tuple[Look, ...]:
    """The NO-GOs of a run's variants that its verdict takes no account of, on its own slice or the hold-out."""
    manifest = run.manifest
    return tuple(
        look
        for look in own_looks(workspace)
        if look.run != run.id
        and look.sandbox == manifest.sandbox
        and look.slice in ("holdout", manifest.slice)
        and any(map(look.failed, manifest.variants.values()))
        and not any((known.run, known.results) == (look.run, look.results) for known in manifest.looks)
    )


def _showed_nothing(run: RunFolder, recorded: Look | None) -> bool:
    """Whether AWS refused every candidate, or the run ended before its first answer or job."""
    manifest = run.manifest
    if run.failures().keys() == manifest.variants.keys():
        return True
    if run.finished or (recorded and recorded.results):
        return False
    return not any(run.piece(piece).has_work or run.piece(piece).ending() for piece in manifest.pieces)


def _from_folder(run: RunFolder) -> Look:
    verdict = run.verdict()
    return replace(run.manifest.look(), results=results_of(run.manifest, verdict) if verdict else {})
