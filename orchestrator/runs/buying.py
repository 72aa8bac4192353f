"""Buying a run's evidence: all at once, or wave by wave until the verdict needs no more."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from orchestrator.config.config import Config
from orchestrator.decision.deciding import courses_of, decide
from orchestrator.decision.waves.course import Course
from orchestrator.decision.waves.race import next_rows
from orchestrator.economics.tokens import rough_prompt_tokens
from orchestrator.planning.spend import estimate_spend
from orchestrator.records.manifest import Piece
from orchestrator.records.results.plan import Tokens
from orchestrator.records.rows import Prompt
from orchestrator.runs.gathering import Gathering
from orchestrator.runs.tasks import Tasks
from orchestrator.sources.source import Task
from orchestrator.workspace.reference_rows import short_pieces
from orchestrator.workspace.run_options import RunOptions

TYPICAL_ANSWER_TOKENS = 100


def buy_evidence(gathering: Gathering, tasks: Tasks, options: RunOptions) -> bool:
    """Whether all that is wanted is in. Each wave is worked out from the folder, so a later `run` can go on with it.

    The waves come first and alone, so that no row beyond them can bear on the verdict, even by failing.
    """
    folder, detach = tasks.folder, options.detach
    if folder.manifest.explore or tasks.config.settings.sample.allocation != "waves":
        return gathering.gather(tasks.whole(), detach=detach)
    for wave in _waves(tasks):
        if not gathering.gather(wave, detach=detach):
            return False
    for piece in folder.unfinished_pieces():
        folder.piece(piece).end(asked=())
    further = [replace(tasks.task(piece), optional=True) for piece in _to_complete(tasks, options)]
    return not further or gathering.gather(further, detach=detach)


def race_prices(config: Config, prompts: Mapping[str, Sequence[Prompt]]) -> dict[str, float]:
    """What a call to each priced candidate should cost, if they are to race from the cheapest up."""
    if config.settings.sample.allocation != "waves" or not config.settings.wants_cheapest:
        return {}
    prices = {}
    for candidate in config.model_candidates:
        tokens = Tokens(
            input=fmean(rough_prompt_tokens(prompt) for prompt in prompts[candidate.name]),
            output=min(TYPICAL_ANSWER_TOKENS, candidate.max_tokens),
            basis="estimated",
        )
        if usd := estimate_spend(candidate, tokens, calls=1).usd:
            prices[candidate.name] = usd[0]
    return prices


def _to_complete(tasks: Tasks, options: RunOptions) -> list[Piece]:
    """What the regression gate will read of the candidates that are to be `options.references`.

    The recommended candidate is one too if its GO waits for no hold-out, since it may be accepted as it is.
    """
    folder, failed = tasks.folder, tasks.folder.failures()
    if options.all_rows:
        return [piece for piece in folder.manifest.pieces if piece.candidate not in failed]
    names = [name for name in folder.manifest.variants if name not in failed and folder.manifest.slice == "working"]
    if not (short := [piece for name in names for piece in short_pieces(folder, tasks.config, name)]):
        return []
    verdict, references = decide(folder.so_far(tasks.config, tasks.sample)), set(options.references)
    if verdict.recommended and verdict.candidates[verdict.recommended].not_final != "holdout_not_passed":
        references.add(verdict.recommended)
    return [piece for piece in short if piece.candidate in references]


def _waves(tasks: Tasks) -> Iterator[list[Task]]:
    """Each is worked out once the one before has been gathered."""
    courses: Mapping[str, Course] = {}
    while True:
        run = tasks.folder.so_far(tasks.config, tasks.sample)
        courses = courses_of(run, before=courses) or {}
        wanted = next_rows(run, courses)
        if not (pieces := [piece for piece in run.manifest.pieces if piece.source in wanted.get(piece.candidate, {})]):
            return
        yield [tasks.task(piece, wanted[piece.candidate][piece.source]) for piece in pieces]
