"""The rows that a run needs before later ones can be compared with it. The gate sees only those that both have."""

from collections.abc import Collection, Mapping

from orchestrator.config.config import Config
from orchestrator.records.manifest import Piece
from orchestrator.workspace.run_folder import RunFolder
from orchestrator.workspace.workspace import Workspace


def short_pieces(run: RunFolder, config: Config, candidate: str) -> list[Piece]:
    """Those that a regression check reads, and that waves stopped before their last row."""
    sources = gated_sources(config, candidate)
    own = (piece for piece in run.manifest.pieces if piece.candidate == candidate and piece.source in sources)
    return [piece for piece in own if not ((ending := run.piece(piece).ending()) and ending.covers(None))]


def runs_of_variant(workspace: Workspace, candidate: str, *, variant: str, rows: str, sandbox: bool) -> list[RunFolder]:
    """The finished runs that evaluated the candidate, as that variant, on the sample with the hash `rows`."""
    wanted = (rows, sandbox, variant)
    return [
        run
        for run in workspace.runs()
        if (run.manifest.sample_hash, run.manifest.sandbox, run.manifest.variants.get(candidate)) == wanted
        and (verdict := run.stored_verdict())
        and verdict.candidates[candidate].verdict not in ("NOT-EVALUATED", "NOT-NEEDED")
    ]


def passed_early(
    workspace: Workspace, variants: Mapping[str, str], *, rows: str, sandbox: bool
) -> dict[str, RunFolder]:
    """By candidate, its last run on the working sample, where the GO came too early for that to be a reference.

    An unfinished hold-out run that began after it has had its try at the rest, and is not held up for another.
    """
    held_out = [run for run in workspace.runs() if (run.manifest.slice, run.manifest.sandbox) == ("holdout", sandbox)]
    begun = [run.manifest for run in held_out[-1:] if not run.finished]
    return {
        name: run
        for name, variant in variants.items()
        for run in runs_of_variant(workspace, name, variant=variant, rows=rows, sandbox=sandbox)[-1:]
        if short_pieces(run, workspace.config, name)
        and not any(later.variants.get(name) == variant and later.order > run.manifest.order for later in begun)
        and (verdict := run.verdict())
        and verdict.candidates[name].verdict == "GO"
    }


def gated_sources(config: Config, candidate: str) -> Collection[str]:
    """With the source of any answers that they score."""
    checks = config.settings.criterion.checks if config.settings.criterion else ()
    read = {config.source_of(check.metric, candidate) for check in checks if check.no_regression}
    sources = config.sources_for(candidate)
    gated = [source for source in sources if source.name in read]
    lent = any(source.borrows_answers(config, candidate) for source in gated)
    return {source.name for source in ([sources[0], *gated] if lent else gated)}
