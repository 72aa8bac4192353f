"""The rows that a run needs before later ones can be compared with it. The gate sees only those that both have."""

from collections.abc import Collection, Iterator, Mapping

from orchestrator.config.config import Config
from orchestrator.records.manifest import Piece
from orchestrator.workspace.run_folder import RunFolder
from orchestrator.workspace.workspace import Workspace


def short_pieces(run: RunFolder, config: Config, candidate: str) -> list[Piece]:
    """Those that a regression check reads, and that waves stopped before their last row."""
    sources = gated_sources(config, candidate)
    own = (piece for piece in run.manifest.pieces if piece.candidate == candidate and piece.source in sources)
    return [piece for piece in own if not ((ending := run.piece(piece).ending()) and ending.covers(None))]


def latest_on_working_rows(
    workspace: Workspace, candidate: str, *, variant: str, rows: str, sandbox: bool
) -> RunFolder | None:
    """The last finished run that evaluated the candidate, as that variant, on the sample with the hash `rows`."""
    for run in reversed(workspace.runs()):
        manifest = run.manifest
        same = (manifest.sample_hash, manifest.sandbox, manifest.variants.get(candidate)) == (rows, sandbox, variant)
        verdict = run.stored_verdict() if same else None
        if verdict and verdict.candidates[candidate].verdict not in ("NOT-EVALUATED", "NOT-NEEDED"):
            return run
    return None


def passed_early(workspace: Workspace, variants: Mapping[str, str], *, rows: str, sandbox: bool) -> Iterator[str]:
    """The candidates whose GO on the working sample came too early for that run to be their reference."""
    for name, variant in variants.items():
        run = latest_on_working_rows(workspace, name, variant=variant, rows=rows, sandbox=sandbox)
        verdict = run.verdict() if run and short_pieces(run, workspace.config, name) else None
        if verdict and verdict.candidates[name].verdict == "GO":
            yield name


def gated_sources(config: Config, candidate: str) -> Collection[str]:
    """With the source of any answers that they score."""
    checks = config.settings.criterion.checks if config.settings.criterion else ()
    read = {config.source_of(check.metric, candidate) for check in checks if check.no_regression}
    sources = config.sources_for(candidate)
    gated = [source for source in sources if source.name in read]
    lent = any(source.borrows_answers(config, candidate) for source in gated)
    return {source.name for source in ([sources[0], *gated] if lent else gated)}
