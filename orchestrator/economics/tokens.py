"""What a call's tokens cost in USD, and what they take from a quota."""

import math
import re
from dataclasses import replace

from orchestrator.config.keys.candidate_keys import CandidateSettings, Rates, TokenRates
from orchestrator.records.calls import Attempt, Usage
from orchestrator.records.rows import Prompt

PRIORITY_FACTOR = 1.75
"""What the dearest tier costs, as a multiple of the standard one."""

_PAID_POLICIES, _TOKENS_A_UNIT = 4, 250

BURNDOWN_AS_OF = "2026-11"

# Quota tokens charged for one output token, from the Bedrock User Guide. The first match counts.
_BURNDOWN: tuple[tuple[str, float | None], ...] = (
    (r"claude-\w+-4-8", 15),
    (r"claude-(sonnet-5|opus-5|opus-5-5|fable-5-[12])(?!-\d\b)\b", 10),
    (r"claude-(v2|instant|3|\w+-4(-[0-7])?(?!-\d\d?\b))\b", 5),
    (r"claude-fable-5(?!-\d\b)\b", 5),
    (r"claude-mythos-5\b", 2.5),
    (r"(gpt-5[.-]6|gpt-6[.-]1-terra|kimi-k3[.-]1)\b", 10),
    (r"claude|gpt-(?!oss)|kimi", None),
)


def burndown_rate(model: str) -> float | None:
    """None for an unlisted model of a family that has rates: its own is not likely to be 1."""
    return next((rate for pattern, rate in _BURNDOWN if re.search(pattern, model)), 1)


def separated(usage: Usage, input_includes_cache: bool | None) -> Usage:
    """Usage whose `input` leaves out cached tokens. Unless the user says, the service's own total decides."""
    cached = usage.cache_read + usage.cache_write
    if input_includes_cache is None:
        input_includes_cache = usage.total == usage.input + usage.output
    if cached and input_includes_cache and usage.input >= cached:
        return replace(usage, input=usage.input - cached)
    return usage


def total_input(usage: Usage) -> int:
    return usage.input + usage.cache_read + usage.cache_write


def cost_usd(usage: Usage, rates: Rates | None) -> float | None:
    """None if its tier, its guardrail or any kind of token that the call used has no rate."""
    if (rates := rates and rates.at_tier(usage.tier)) is None:
        return None
    tokens = _charge(usage, rates.for_prompt(total_input(usage)))
    if tokens is None or (usage.guardrail_units and rates.guardrail_units is None):
        return None
    return tokens + _guardrail_charge(usage, rates)


def _guardrail_charge(usage: Usage, rates: Rates) -> float:
    return usage.guardrail_units * (rates.guardrail_units or 0) / 1e6


def guardrail_units_at_most(prompt_tokens: float, output_tokens: float) -> int:
    """Each of a guardrail's policies charges a unit for every thousand characters, in and out."""
    return _PAID_POLICIES * (math.ceil(prompt_tokens / _TOKENS_A_UNIT) + math.ceil(output_tokens / _TOKENS_A_UNIT))


def attempt_usd(attempt: Attempt, settings: CandidateSettings) -> float | None:
    """As a function stated it, or else its tokens at the candidate's rates."""
    if attempt.usd is not None or attempt.metered is None:
        return attempt.usd
    return cost_usd(separated(attempt.metered, settings.input_includes_cache), settings.usd_per_million)


def _charge(usage: Usage, rates: TokenRates) -> float | None:
    parts = (
        (usage.input, rates.input),
        (usage.output, rates.output),
        (usage.cache_read, rates.cache_read),
        (usage.cache_write, rates.cache_write),
    )
    if any(tokens and rate is None for tokens, rate in parts):
        return None
    return sum(tokens * (rate or 0) for tokens, rate in parts) / 1e6


def cost_at_most_usd(usage: Usage, rates: Rates) -> float:
    """For a spending cap: a cache's or a tier's rate that was not given is taken at the most that Bedrock charges."""
    tier = rates.at_tier(usage.tier)
    own = (tier or rates).for_prompt(total_input(usage))
    read = own.input if own.cache_read is None else own.cache_read
    write = 2 * own.input if own.cache_write is None else own.cache_write
    tokens = _charge(usage, replace(own, cache_read=read, cache_write=write)) or 0.0
    return tokens * (1 if tier else PRIORITY_FACTOR) + _guardrail_charge(usage, rates)


def settled_tokens(usage: Usage, burndown: float) -> float:
    """The quota charge that replaces the reservation when a call ends. Cache reads are free."""
    return usage.input + usage.cache_write + usage.output * burndown


def rough_tokens(text: str) -> int:
    """An estimate for when nothing has been measured: four bytes to a token."""
    return len(text.encode()) // 4 + 1


def rough_prompt_tokens(prompt: Prompt) -> int:
    return rough_tokens(prompt.joined + prompt.tool) + sum(file.tokens for file in prompt.files)
