"""The folder that a `run` works in: the unfinished one if it is still the same run, otherwise a new one."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache

from orchestrator.aws.connection import Identity
from orchestrator.common.errors import EvaluationError, InputError
from orchestrator.common.wording import listed
from orchestrator.config.config import Config
from orchestrator.dataset.history.shortlist import traffic_now
from orchestrator.dataset.prompts.attached_files import files_folder
from orchestrator.dataset.prompts.ceilings import list_ceilings
from orchestrator.dataset.prompts.thumbnails import with_thumbnails
from orchestrator.records.manifest import Manifest, Piece
from orchestrator.records.progress import Progress
from orchestrator.records.rows import Draw, Prompt, Sample, Slice
from orchestrator.runs.buying import race_prices
from orchestrator.runs.conclusion import conclude_outdated
from orchestrator.runs.earlier_runs import on_all_rows, reference_run, repeats_accepted, trend, unsettled_runs
from orchestrator.runs.reuse import inherit, inherit_reviews, new_pieces, too_old
from orchestrator.runs.status import runs_at_work
from orchestrator.scoring.scored_run import Run
from orchestrator.signing.variants import variants_of
from orchestrator.workspace.known_looks import earlier_looks, unknown_failures
from orchestrator.workspace.marked_runs import earlier_marks
from orchestrator.workspace.run_folder import RunFolder
from orchestrator.workspace.run_options import RunOptions
from orchestrator.workspace.signed_terms import sample_hash
from orchestrator.workspace.workspace import Workspace


def open_run(
    workspace: Workspace,
    draw: Draw,
    prompts: Mapping[str, tuple[Prompt, ...]],
    identity: Identity | None,
    options: RunOptions,
    progress: Progress,
) -> RunFolder:
    config, sample = workspace.config, draw.sample(options.slice)
    conclude_outdated(workspace)
    wanted = _manifest(workspace, draw, prompts, identity, options)
    kind = (wanted.sandbox, wanted.slice)
    earlier = [run for run in workspace.runs() if (run.manifest.sandbox, run.manifest.slice) == kind]
    if (
        earlier
        and not options.afresh
        and _is_resumable(last := earlier[-1], wanted, config)
        and not unknown_failures(workspace, last)
    ):
        progress.note(f"Going on with run {last.id}.")
        last.freeze(config)
        if all(look.run != last.id for look in workspace.looks()):
            workspace.look_folder.save(last.manifest.look())
        return last

    reference = reference_run(workspace, wanted, earlier)
    compared_with = _loaded(reference, wanted, config, progress) if reference else None
    if compared_with:
        compared_with = on_all_rows(compared_with, wanted, earlier)
    folder = RunFolder(workspace.runs_folder / wanted.run)
    pieces, unsettled = _taken_over(config, wanted, earlier, folder, sample, options)
    manifest = replace(
        wanted,
        pieces=pieces,
        continues=tuple(sorted({name for run in unsettled for name in (run.id, *run.manifest.continues)})),
        spent_before=options.spent_before + max((run.manifest.spent_before for run in unsettled), default=0),
        looks=earlier_looks(workspace, draw, wanted.variants),
        trend=trend(earlier, wanted),
        traffic_now=traffic_now(config, workspace.root, sample),
        list_ceilings=list_ceilings(config, workspace.root, sample, draw.pool),
        prices=race_prices(config, prompts),
    )
    inherit_reviews([run for run in earlier if run.manifest.sample_hash == wanted.sample_hash], folder)
    folder.save_earlier_marks(earlier_marks(config, manifest, workspace.runs()))
    folder.freeze(config)
    folder.begin(manifest, with_thumbnails(files_folder(config, workspace.root), sample), prompts, compared_with)
    # After the folder, so that a run which never began leaves no try behind; and before any call.
    workspace.look_folder.save(manifest.look())
    _announce(workspace, folder, progress)
    return folder


def _taken_over(
    config: Config, wanted: Manifest, earlier: list[RunFolder], into: RunFolder, sample: Sample, options: RunOptions
) -> tuple[tuple[Piece, ...], list[RunFolder]]:
    """The pieces, and the runs that they carry on. A run that a candidate took no part in settles nothing for it."""

    @cache
    def unsettled(runs: tuple[RunFolder, ...]) -> list[RunFolder]:
        return [] if options.afresh else unsettled_runs(runs, wanted, if_changed=options.if_changed)

    pieces, continued, rows = list[Piece](), [*unsettled(tuple(earlier))], [row.id for row in sample.rows]
    for name in wanted.variants:
        runs = tuple(run for run in earlier if name in run.manifest.variants)
        own = [piece for piece in wanted.pieces if piece.candidate == name]
        carried_on = [run for run in unsettled(runs) if not repeats_accepted(run, name, wanted, earlier)]
        donors = runs[::-1] if options.if_changed else carried_on
        pieces += inherit(
            config,
            own,
            donors,
            into,
            rows=rows,
            if_changed=options.if_changed,
            earlier=() if options.afresh else earlier[::-1],
        )
        continued += unsettled(runs)
    return tuple(pieces), continued


def blank_manifest(workspace: Workspace, draw: Draw, side: Slice, *, sandbox: bool, explore: bool) -> Manifest:
    """That of a run begun now, as far as it is known without AWS, and with nothing taken from earlier runs."""
    settings, now = workspace.config.settings, datetime.now(UTC)
    return Manifest(
        run=f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 16:04x}{'-sandbox' if sandbox else ''}",
        number=workspace.next_number(),
        name=settings.name,
        at=now,
        slice=side,
        sandbox=sandbox,
        explore=explore,
        account="",
        region="",
        sample_hash=sample_hash(draw.sample(side)),
        history_hash=draw.working.census.file_hash,
        holdout_rows=len(draw.holdout.rows),
        variants=variants_of(workspace, draw),
        pieces=(),
        signatures=() if explore else workspace.agreements().signatures,
        accepted=None if explore else workspace.acceptance(sandbox=sandbox),
    )


def _manifest(
    workspace: Workspace,
    draw: Draw,
    prompts: Mapping[str, tuple[Prompt, ...]],
    identity: Identity | None,
    options: RunOptions,
) -> Manifest:
    config = workspace.config
    account, region = (identity.account, config.aws.region) if identity else ("", "")
    new = blank_manifest(
        workspace, draw, options.slice, sandbox=bool(identity and identity.sandbox), explore=options.explore
    )
    if (accepted := new.accepted) and accepted.candidate not in config.whole.settings.candidates:
        raise InputError(
            f"{config.document.point_at('candidates')} lacks {accepted.candidate}, which {accepted.by} accepted. "
            "Put it back, run, and accept its successor first."
        )
    pieces = new_pieces(config, prompts, sample_hash=new.sample_hash, account=account, run=new.run, at=new.at)
    return replace(new, account=account, region=region, pieces=tuple(pieces))


def _is_resumable(run: RunFolder, wanted: Manifest, config: Config) -> bool:
    def essence(manifest: Manifest) -> object:
        pieces = [(piece.candidate, piece.source, piece.inputs) for piece in manifest.pieces]
        return pieces, manifest.explore, manifest.signatures, manifest.accepted, manifest.variants

    stale = any(too_old(piece, run, config, wanted.at) for piece in run.manifest.pieces)
    if run.finished or run.stopped or stale or essence(run.manifest) != essence(wanted):
        return False
    return _is_sound(run, wanted, config)


def _is_sound(run: RunFolder, wanted: Manifest, config: Config) -> bool:
    """Whether an unfinished run's folder is as the run left it. If not, a new run takes over what is sound in it."""
    pieces = run.manifest.pieces
    firsts = [piece for piece in pieces if piece.source == config.sources_for(piece.candidate)[0].name]
    borrowers = [piece for piece in pieces if config.source(piece.source).borrows_answers(config, piece.candidate)]
    answered = {piece.candidate for piece in firsts if run.piece(piece).ending()}
    judged = {piece.candidate for piece in borrowers if run.piece(piece).has_work}
    try:
        sample = run.sample()
    except EvaluationError, OSError:
        return False
    if sample_hash(sample) != wanted.sample_hash:
        return False
    return judged <= answered and not any(run.is_damaged(piece, len(sample.rows)) for piece in pieces)


def _loaded(reference: RunFolder, wanted: Manifest, config: Config, progress: Progress) -> Run | None:
    """Without it, an accepted candidate's regression checks stay open. Any other's would lapse, so that is refused."""
    try:
        return reference.load(to_decide=False)
    except (EvaluationError, OSError) as error:
        problem = f"Run {reference.id}, which this run would be compared with, cannot be read. {error}"
    checks = config.settings.criterion.checks if config.settings.criterion and not wanted.explore else ()
    if any(check.no_regression for check in checks) and not (wanted.accepted and wanted.slice == "working"):
        raise EvaluationError(
            f"{problem}\nRestore it. If you move its folder away instead, no drop from its scores will be caught."
        )
    progress.note(problem)
    return None


def _announce(workspace: Workspace, folder: RunFolder, progress: Progress) -> None:
    progress.note(f"Run {folder.id}{' (SANDBOX)' if folder.manifest.sandbox else ''}.")
    for candidate in workspace.config.candidates if workspace.config.settings.jobs else ():
        if parts := candidate.beyond_one_text:
            progress.note(
                f"{candidate.name} is sent {listed(parts)}, and a job takes one text. So it has no programmatic job, "
                "and a judge scores the harness's answers."
            )
    for piece in folder.manifest.pieces:
        if piece.run != folder.id and folder.piece(piece).has_work:
            progress.note(f"{piece.candidate}, {piece.source}: reusing the evidence of {piece.at:%Y-%m-%d %H:%M} UTC.")
        elif piece.changed:
            progress.note(f"{piece.candidate}, {piece.source}: measuring again. Changed: {listed([*piece.changed])}.")
    for run in runs_at_work(workspace, folder.manifest.account):
        if run != folder and not run.stopped:
            progress.note(
                f"Run {run.id} may still have jobs running, which this run cannot use. "
                f"`bedrock-eval stop {run.id}` ends them."
            )
