"""Buying a run's evidence: all at once, or wave by wave until the verdict needs no more."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from orchestrator.config.config import Config
from orchestrator.decision.deciding import courses_of
from orchestrator.decision.waves.race import next_rows
from orchestrator.economics.tokens import rough_prompt_tokens
from orchestrator.planning.spend import estimate_spend
from orchestrator.records.results.plan import Tokens
from orchestrator.records.rows import Prompt
from orchestrator.runs.gathering import Gathering
from orchestrator.runs.tasks import Tasks
from orchestrator.sources.source import Task

TYPICAL_ANSWER_TOKENS = 100


def buy_evidence(gathering: Gathering, tasks: Tasks, *, all_rows: bool, detach: bool) -> bool:
    """Whether all that is needed is in. Each wave is worked out from the folder, so a later `run` can go on with it."""
    folder = tasks.folder
    if all_rows or folder.manifest.explore or tasks.config.settings.sample.allocation != "waves":
        return gathering.gather(tasks.whole(), detach=detach)
    while wave := _next_wave(tasks):
        if not gathering.gather(wave, detach=detach):
            return False
    for piece in folder.unfinished_pieces():
        folder.piece(piece).end(asked=())
    return True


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


def _next_wave(tasks: Tasks) -> list[Task]:
    run = tasks.folder.so_far(tasks.config, tasks.sample)
    wanted = next_rows(run, courses_of(run) or {})
    pieces = (piece for piece in run.manifest.pieces if piece.source in wanted.get(piece.candidate, {}))
    return [tasks.task(piece, wanted[piece.candidate][piece.source]) for piece in pieces]
