"""The unscored rows that keep a finished run from a verdict, and reopening a piece to buy only those."""

from collections.abc import Sequence

from orchestrator.common.errors import EvaluationError
from orchestrator.records.manifest import Piece
from orchestrator.records.refills import Refill
from orchestrator.sources.piece_folder import PieceFolder
from orchestrator.workspace.run_folder import RunFolder


def gaps_in(run: RunFolder, piece: Piece) -> frozenset[str]:
    """Empty, unless its candidate is INCONCLUSIVE with unscored rows in an open check. A damaged run has none."""
    verdict, ending = run.verdict(), run.piece(piece).ending()
    if verdict is None or ending is None or (found := verdict.candidates[piece.candidate]).verdict != "INCONCLUSIVE":
        return frozenset()
    if not any(check.outcome == "open" and check.unscored for check in found.checks):
        return frozenset()
    try:
        sample = run.sample()
        stored = run.stored(piece, run.config(), sample if ending.asked is None else sample.only(set(ending.asked)))
        return stored.source.gaps(stored)
    except EvaluationError, OSError:
        return frozenset()


def gaps_to_fill(run: RunFolder, *, however_often: bool = False) -> frozenset[str]:
    """Those of a run that they leave INCONCLUSIVE. Buying again must have filled some, or they may never be filled."""
    if (verdict := run.verdict()) is None or verdict.verdict != "INCONCLUSIVE":
        return frozenset()
    gaps = [(gaps_in(run, piece), run.piece(piece)) for piece in run.manifest.pieces]
    hopeful = however_often or any(rows and rows != set(folder.refill().gaps) for rows, folder in gaps)
    return frozenset(row for rows, _ in gaps for row in rows if hopeful)


def reopen_for(folder: PieceFolder, gaps: frozenset[str], *, rows: Sequence[str]) -> None:
    """For a piece that ended whole. `rows` are all of the run's."""
    before, ending = folder.refill(), folder.ending()
    asked = ending.asked if ending and ending.asked is not None else rows
    kept = {*before.kept, *asked} - gaps
    folder.save_refill(Refill(number=before.number + 1, gaps=tuple(sorted(gaps)), kept=tuple(sorted(kept))))
    folder.reopen()
