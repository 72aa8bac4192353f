"""The tokens that a call will take: measured by an earlier run, counted by Bedrock for free, or else estimated."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

from orchestrator.aws.bedrock.converse import count_tokens
from orchestrator.aws.bedrock.models import Models
from orchestrator.aws.bedrock.profiles import base_model, is_application_profile
from orchestrator.aws.connection import Aws
from orchestrator.aws.failures import CredentialsError
from orchestrator.common.errors import EvaluationError
from orchestrator.common.text import digest
from orchestrator.config.candidate import Candidate
from orchestrator.config.config import Config
from orchestrator.dataset.prompts.attached_files import contents_of, files_folder
from orchestrator.economics.meter import deciding_attempts
from orchestrator.economics.tokens import rough_prompt_tokens, separated, total_input
from orchestrator.preflight.residency import check_residency
from orchestrator.records.results.plan import Tokens
from orchestrator.records.rows import Prompt
from orchestrator.sources.source_table import source_named
from orchestrator.workspace.run_folder import RunFolder

PROMPTS_COUNTED = 8
PATIENCE_SECONDS = 3


def measured(candidate: Candidate, prompts: tuple[Prompt, ...], runs: Sequence[RunFolder]) -> Tokens | None:
    """From the latest of `runs` whose harness sent these prompts to this model, with these parameters."""
    wanted = {"prompts": prompts, "model": candidate.settings.model, "parameters": candidate.inference}
    hashes = {name: digest(value) for name, value in wanted.items()}
    for run in reversed(runs):
        metered = (p for p in run.manifest.pieces if p.candidate == candidate.name and source_named(p.source).metered)
        piece = next(metered, None)
        if piece is None or not hashes.items() <= piece.inputs.items():
            continue
        answers = deciding_attempts(run.piece(piece).calls().read()).values()
        if used := [separated(a.metered, candidate.settings.input_includes_cache) for a in answers if a.metered]:
            inputs, outputs = fmean(map(total_input, used)), fmean(usage.output for usage in used)
            return Tokens(input=inputs, output=outputs, basis="measured", run=run.id)
    return None


def estimated(prompts: Sequence[Prompt]) -> Tokens:
    return Tokens(input=fmean(rough_prompt_tokens(prompt) for prompt in prompts), basis="estimated")


def reach(aws: Aws) -> tuple[Aws | None, list[str]]:
    """A connection that never retries or waits long, since a plan can do without AWS; or else why there is none."""
    try:
        hasty = Aws(aws.session, aws.region, attempts=1, timeout=PATIENCE_SECONDS)
        _ = hasty.identity
    except CredentialsError:
        return None, ["AWS was not asked to count tokens: credentials are missing, expired or refused."]
    except EvaluationError as error:
        return None, [f"AWS was not asked to count tokens: {error}"]
    return hasty, []


def counted_by(
    aws: Aws, config: Config, root: Path, prompts: Mapping[str, tuple[Prompt, ...]]
) -> tuple[dict[str, Tokens], list[str]]:
    """Counts for those candidates in `prompts` that can have one, and why the others cannot."""
    models = Models(aws)
    # Counting sends rows, so it keeps to the same residency rule as a run.
    if breaches := [found.message for found in check_residency(config, models) if found.faulty]:
        return {}, [f"No token was counted, and a run would be refused: {breach}" for breach in breaches]
    counts, notes = {}, []
    for name, own in prompts.items():
        if (model := config.models.get(name)) is None:
            continue
        try:
            base = models.route(model).model if is_application_profile(model) else base_model(model)
            counts[name] = _count(aws, base, own, files_folder(config, root))
        except EvaluationError as error:
            notes.append(f"The token count is unavailable for {name}: {error}")
    return counts, notes


def _count(aws: Aws, model: str, prompts: Sequence[Prompt], folder: Path) -> Tokens:
    """Counts a few prompts, from short to long, and corrects the estimate for all of them by as much."""

    def count_one(prompt: Prompt) -> int | None:
        return count_tokens(aws, model, prompt, contents_of(folder, prompt.files))

    by_length, steps = sorted(prompts, key=rough_prompt_tokens), min(PROMPTS_COUNTED, len(prompts))
    first, *others = chosen = [by_length[(2 * step + 1) * len(prompts) // (2 * steps)] for step in range(steps)]
    if (count := count_one(first)) is None:
        raise EvaluationError(f"Bedrock would not count for {model}. Not every model has CountTokens.")
    with ThreadPoolExecutor(PROMPTS_COUNTED) as pool:
        counts = [count, *pool.map(count_one, others)]
    pairs = [(n, rough_prompt_tokens(prompt)) for n, prompt in zip(counts, chosen, strict=True) if n is not None]
    correction = sum(exact for exact, _ in pairs) / sum(rough for _, rough in pairs)
    return Tokens(input=estimated(prompts).input * correction, basis="counted")
