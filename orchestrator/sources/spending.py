"""What calls and jobs count against `max_spend_usd`, before they are made and afterwards."""

from collections.abc import Collection
from dataclasses import replace

from orchestrator.config.candidate import Candidate
from orchestrator.economics.tokens import attempt_usd, cost_at_most_usd, guardrail_units_at_most, separated
from orchestrator.records.attachments import PACKED_FORMATS
from orchestrator.records.calls import Attempt, Usage
from orchestrator.records.rows import Prompt
from orchestrator.sources.source import Task

FRAMING_TOKENS = 64
"""What a model's chat template may add to a prompt."""

LONG_CONTEXT_TOKENS = 1_000_000
LONGER_CONTEXTS = frozendict({"llama4-scout": 10_000_000})
"""A prompt that is longer than a model's context is refused, and costs nothing."""


def has_packed_file(prompt: Prompt) -> bool:
    return any(file.format in PACKED_FORMATS for file in prompt.files)


def context_ceiling(model: str) -> int:
    """For a prompt with a packed file that nobody has counted."""
    return next((tokens for name, tokens in LONGER_CONTEXTS.items() if name in model), LONG_CONTEXT_TOKENS)


def prompt_ceiling(candidate: Candidate, prompt: Prompt) -> int:
    """No tokenizer makes more than one token of a byte. It does not hold for a prompt that `has_packed_file`."""
    schema = candidate.answer.schema if candidate.prompt.structured_output else ""
    return (
        len(f"{prompt.joined}{prompt.tool}{schema}".encode())
        + sum(file.most_tokens for file in prompt.files)
        + FRAMING_TOKENS
    )


def dearest_call(candidate: Candidate, prompt_tokens: int) -> float:
    """With the longest answer, and with a cache that is cold."""
    units = guardrail_units_at_most(prompt_tokens, candidate.max_tokens) if candidate.prompt.guardrail else 0
    # A call for the flex tier may be served, and charged, at the standard one.
    tier = "priority" if candidate.prompt.service_tier == "priority" else None
    plain = Usage(input=prompt_tokens, output=candidate.max_tokens, tier=tier, guardrail_units=units)
    cold = replace(plain, input=0, cache_write=prompt_tokens)
    return max(price(candidate, plain), price(candidate, cold if candidate.prompt.cache else plain))


def used_by(candidate: Candidate, attempt: Attempt) -> Usage | None:
    """None for an attempt that may have been billed, and has no count of tokens. A refused one used nothing."""
    if attempt.metered:
        return separated(attempt.metered, candidate.settings.input_includes_cache)
    return None if attempt.fault in (None, "timeout", "broken_stream") else Usage(input=0, output=0)


def price(candidate: Candidate, usage: Usage) -> float:
    """A candidate without rates is allowed only where there is no cap to count against."""
    rates = candidate.settings.usd_per_million
    return cost_at_most_usd(usage, rates) if rates else 0.0


def spent_on(task: Task, runs: Collection[str]) -> float:
    """What those runs paid for a task. A call whose cost is unknown, as after a kill, counts at its most."""
    candidate, folder = task.candidate, task.folder
    holds = (*folder.advances().read(), *folder.holds().read())
    unknown = {(held.row, held.at): held.usd for held in holds if held.run in runs}
    known = sum(job.estimated_usd or 0 for job in folder.latest_jobs() if job.run in runs)
    longest = max(prompt_ceiling(candidate, prompt) for prompt in task.prompts)
    if any(map(has_packed_file, task.prompts)):
        longest = context_ceiling(candidate.model)
    uncapped = dearest_call(candidate, longest)
    for attempt in (attempt for attempt in folder.calls().read() if attempt.run in runs):
        most = unknown.pop((attempt.row, attempt.started_at), uncapped)
        if not candidate.model:
            known += attempt_usd(attempt, candidate.settings) or 0
            continue
        known += most if (used := used_by(candidate, attempt)) is None else price(candidate, used)
    return known + sum(unknown.values())
