"""The folder that a `run` works in: the unfinished one if it is still the same run, otherwise a new one."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from orchestrator.aws.connection import Identity
from orchestrator.config.config import Config
from orchestrator.dataset.history import traffic_now
from orchestrator.dataset.prompts import frame
from orchestrator.decision.wording import listed
from orchestrator.records.errors import InputError
from orchestrator.records.manifest import Look, Manifest, TrendPoint
from orchestrator.records.progress import Progress
from orchestrator.records.rows import Draw, Prompt, Slice
from orchestrator.records.text import counted, digest, stated
from orchestrator.runs.folder import RunFolder
from orchestrator.runs.reuse import inherit, new_pieces, too_old
from orchestrator.runs.terms import sample_hash
from orchestrator.runs.workspace import Workspace

TREND_RUNS = 12


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    explore: bool = False
    holdout: bool = False
    if_changed: bool = False
    detach: bool = False
    afresh: bool = False

    def __post_init__(self) -> None:
        if self.explore and self.holdout:
            raise InputError("--explore would use up the hold-out and give no verdict. Explore the working sample.")
        if self.afresh and self.if_changed:
            raise InputError("--afresh reuses nothing and --if-changed all that it can. Choose one.")

    @property
    def slice(self) -> Slice:
        return "holdout" if self.holdout else "working"


def open_run(
    workspace: Workspace,
    draw: Draw,
    prompts: Mapping[str, tuple[Prompt, ...]],
    identity: Identity,
    options: RunOptions,
    progress: Progress,
) -> RunFolder:
    config, sample = workspace.config, draw.sample(options.slice)
    wanted = _manifest(workspace, draw, prompts, identity, options)
    same_kind = [run for run in workspace.runs() if run.manifest.sandbox == wanted.sandbox]
    earlier = [run for run in same_kind if run.manifest.slice == wanted.slice]
    last = earlier[-1] if earlier and not options.afresh else None
    if last and _is_resumable(last, wanted, config):
        progress.note(f"Going on with run {last.id}.")
        last.freeze(config)
        return last

    reference = _reference(workspace, wanted, earlier)
    reference_run = reference.load() if reference else None
    # What an interrupted or partly failed run paid for is carried on; a whole run's only on request.
    interrupted = [last] if last and (not last.finished or last.failures()) else []
    folder = RunFolder(workspace.runs_folder / wanted.run)
    donors = earlier[::-1] if options.if_changed else interrupted
    manifest = replace(
        wanted,
        pieces=inherit(config, wanted.pieces, donors, folder, explain=options.if_changed),
        trend=_trend(earlier, wanted),
        traffic_now=traffic_now(config, workspace.root, sample),
    )
    look = Look(run=wanted.run, at=wanted.at, slice=wanted.slice, sandbox=wanted.sandbox, variants=wanted.variants)
    workspace.add_look(look)
    folder.freeze(config)
    folder.begin(manifest, sample, prompts, reference_run)
    _announce(folder, same_kind, progress)
    return folder


def variants_of(workspace: Workspace) -> dict[str, str]:
    """By candidate, the hash of its model and prompt."""
    config, context = workspace.config, workspace.config.settings.history.context
    return {c.name: digest([stated(c.traits), frame(c, workspace.root, context=context)]) for c in config.candidates}


def _manifest(
    workspace: Workspace, draw: Draw, prompts: Mapping[str, tuple[Prompt, ...]], identity: Identity, options: RunOptions
) -> Manifest:
    config, now, rows = workspace.config, datetime.now(UTC), sample_hash(draw.sample(options.slice))
    run = f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}{'-sandbox' if identity.sandbox else ''}"
    accepted = None if options.explore else workspace.acceptance(sandbox=identity.sandbox)
    if accepted and accepted.candidate not in config.settings.candidates:
        raise InputError(
            f"{config.document.point_at('candidates')} lacks {accepted.candidate}, which {accepted.by} accepted. "
            "Put it back, run, and accept its successor first."
        )
    return Manifest(
        run=run,
        name=config.settings.name,
        at=now,
        slice=options.slice,
        sandbox=identity.sandbox,
        explore=options.explore,
        account=identity.account,
        region=config.aws.region,
        sample_hash=rows,
        holdout_rows=len(draw.holdout.rows),
        variants=variants_of(workspace),
        pieces=tuple(new_pieces(config, prompts, sample_hash=rows, account=identity.account, run=run, at=now)),
        signatures=() if options.explore else workspace.agreements().signatures,
        looks=workspace.looks(),
        accepted=accepted,
    )


def _is_resumable(run: RunFolder, wanted: Manifest, config: Config) -> bool:
    def essence(manifest: Manifest) -> object:
        pieces = [(piece.candidate, piece.source, piece.inputs) for piece in manifest.pieces]
        return pieces, manifest.explore, manifest.signatures, manifest.accepted, manifest.variants

    stale = any(too_old(piece, config, wanted.at) for piece in run.manifest.pieces)
    return not (run.finished or run.stopped or stale) and essence(run.manifest) == essence(wanted)


def _reference(workspace: Workspace, wanted: Manifest, earlier: Sequence[RunFolder]) -> RunFolder | None:
    """The accepted run; or else the last that passed its own regression checks, so a rerun cannot hide a drop."""
    if wanted.accepted and wanted.slice == "working":
        if not (workspace.runs_folder / wanted.accepted.reference).exists():
            raise InputError(
                f"The accepted run, {wanted.accepted.reference}, is not in {workspace.runs_folder}. Copy it there, "
                "or keep runs in the bucket with `aws.state: s3`."
            )
        return workspace.run(wanted.accepted.reference)
    for run in reversed(earlier):
        if (verdict := run.verdict()) and not run.failures() and (wanted.explore or not run.manifest.explore):
            checks = [check for candidate in verdict.candidates.values() for check in candidate.checks]
            if all(check.outcome == "pass" for check in checks if check.regression):
                return run
    return None


def _trend(earlier: Sequence[RunFolder], wanted: Manifest) -> tuple[TrendPoint, ...]:
    points = []
    for run in [run for run in earlier if run.finished and not run.manifest.explore][-TREND_RUNS:]:
        verdict = run.verdict()
        firsts = {name: c.checks[0] for name, c in verdict.candidates.items() if c.checks} if verdict else {}
        if verdict and firsts:
            points.append(
                TrendPoint(
                    run=run.id,
                    at=run.manifest.at,
                    verdict=verdict.verdict,
                    metric=next(iter(firsts.values())).metric,
                    estimates={name: check.estimate for name, check in firsts.items()},
                    same_sample=run.manifest.sample_hash == wanted.sample_hash,
                )
            )
    return tuple(points)


def _announce(folder: RunFolder, earlier: Sequence[RunFolder], progress: Progress) -> None:
    progress.note(f"Run {folder.id}{' (SANDBOX)' if folder.manifest.sandbox else ''}.")
    for piece in folder.manifest.pieces:
        if piece.run != folder.id:
            progress.note(f"{piece.candidate}, {piece.source}: reusing the evidence of {piece.at:%Y-%m-%d %H:%M} UTC.")
        elif piece.changed:
            progress.note(f"{piece.candidate}, {piece.source}: measuring again. Changed: {listed([*piece.changed])}.")
    # A job that a later run took over is known by that run's last word on it.
    latest = {job.name: (run, job) for run in (*earlier[-TREND_RUNS:], folder) for job in run.jobs()}
    for run in earlier:
        left = [job for owner, job in latest.values() if owner == run and job.active]
        if left and not run.stopped:
            progress.note(
                f"Run {run.id} may still have {counted(len(left), 'job')} running, which this run cannot use. "
                f"`bedrock-eval stop {run.id}` ends that."
            )
