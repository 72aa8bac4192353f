"""What each piece of evidence depends on, and when an earlier run's will do."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from orchestrator.common.text import digest
from orchestrator.config.config import Config
from orchestrator.config.place import place
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.manifest import Piece
from orchestrator.records.rows import Prompt
from orchestrator.sources.source_table import source_named
from orchestrator.workspace.gaps import gaps_in, reopen_for
from orchestrator.workspace.run_folder import RunFolder

LONGEST_WAIT_FOR_PEOPLE = timedelta(days=90)
"""A run that is left for longer was abandoned, and its answers must not earn a GO."""


def new_pieces(
    config: Config, prompts: Mapping[str, tuple[Prompt, ...]], *, sample_hash: str, account: str, run: str, at: datetime
) -> list[Piece]:
    pieces, where = [], place(config)
    for candidate in config.candidates:
        common = {"prompts": digest(prompts[candidate.name]), "sample": sample_hash}
        sources = [source_named(source.name) for source in config.sources_for(candidate.name)]
        fingerprints = [source.fingerprint(config, candidate, account) for source in sources]
        for source, own in zip(sources, fingerprints, strict=True):
            inputs = common | (fingerprints[0] if source.borrows_answers(config, candidate.name) else {}) | own
            pieces.append(
                Piece(candidate=candidate.name, source=source.name, inputs=inputs, run=run, at=at, place=where)
            )
    return pieces


def too_old(piece: Piece, run: RunFolder, config: Config, now: datetime) -> bool:
    """Evidence that a wrong clock dated far ahead is no fresher for it. Waiting for people does not age it."""
    excess = abs(now - piece.at) - timedelta(days=config.settings.max_age_days)
    return excess > timedelta() and not (excess <= LONGEST_WAIT_FOR_PEOPLE and _awaits_people(run))


def _awaits_people(run: RunFolder) -> bool:
    """Whether it gave them a job, and has yet to turn their ratings into a verdict."""
    theirs = (piece for piece in run.manifest.pieces if source_named(piece.source).waits_for_people)
    asked = {piece.candidate for piece in theirs if any(job.arn for job in run.piece(piece).latest_jobs())}
    return bool(asked & run.failures().keys() if run.finished else asked)


def inherit(
    config: Config,
    pieces: Sequence[Piece],
    donors: Sequence[RunFolder],
    into: RunFolder,
    *,
    rows: Sequence[str],
    if_changed: bool,
    earlier: Sequence[RunFolder] = (),
) -> tuple[Piece, ...]:
    """Copy each piece from the first of `donors` that has it unchanged; with `if_changed`, say why others are new.

    A piece that is partly done, failed or damaged is taken too, and carried on from there. So is one whose unscored
    rows may be what left its candidate INCONCLUSIVE. A free piece comes from any `earlier` run, since reading
    the same answers again is no further try.
    """
    lenders: dict[str, RunFolder] = {}
    more_answers: set[str] = set()
    result = []
    for piece in pieces:
        runs = (*donors, *earlier) if config.source(piece.source).is_free else donors
        offers = [(run, old) for run in runs if (old := run.manifest.piece(piece.candidate, piece.source))]
        fitting = [(run, old) for run, old in offers if not _changed(piece, run, old, config, if_changed)]
        if borrows := config.source(piece.source).borrows_answers(config, piece.candidate):
            # Its scores belong to one set of answers, so it can come only with those.
            fitting = [(run, old) for run, old in fitting if run == lenders.get(piece.candidate)]
        if not fitting:
            why = (
                (_changed(piece, *offers[0], config, if_changed) or ("answers",))
                if offers
                else ("no earlier evidence",)
            )
            result.append(replace(piece, changed=why if if_changed else ()))
            continue
        donor, old = fitting[0]
        donor.make_whole()
        source, copy = donor.piece(old), into.piece(old)
        if source.path.exists():
            shutil.copytree(source.path, copy.path)
        whole, damaged = (ending := copy.ending()) is not None and not ending.failure, into.is_damaged(old, len(rows))
        gaps = gaps_in(donor, old)
        if damaged:
            copy.save_refill(replace(copy.refill(), kept=()))
        if damaged or not whole:
            copy.reopen()
        elif gaps or (borrows and piece.candidate in more_answers):
            reopen_for(copy, gaps, rows=rows)
        elif ending and ending.shortfall:
            copy.end(asked=ending.asked)
        if piece.source == config.sources_for(piece.candidate)[0].name and not damaged and (whole or source.has_work):
            lenders[piece.candidate] = donor
            more_answers.update(() if copy.ending() else [piece.candidate])
        result.append(replace(old, changed=()) if source.has_work or whole else piece)
    return tuple(result)


def inherit_reviews(same_sample: Sequence[RunFolder], into: RunFolder) -> None:
    """A mark is for one answer to one row, so it stands in any later run that gives that answer again."""
    for run in same_sample:
        if run.reviews_path.exists():
            shutil.copytree(run.reviews_path, into.reviews_path, dirs_exist_ok=True)


def _changed(piece: Piece, donor: RunFolder, old: Piece, config: Config, if_changed: bool) -> tuple[str, ...]:
    changed = [name for name in {**old.inputs, **piece.inputs} if old.inputs.get(name) != piece.inputs.get(name)]
    if too_old(old, donor, config, piece.at):
        changed.append(f"age (over {config.settings.max_age_days:g} days)")
    checks = config.settings.criterion.checks if config.settings.criterion else ()
    timed = config.source(piece.source).metered and any(metric_named(check.metric).kind == "p95" for check in checks)
    if if_changed and timed and old.place != piece.place:
        changed.append("place")
    return tuple(changed)
