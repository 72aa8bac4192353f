"""What a piece of evidence will take, before it is bought. Jobs report no tokens, so theirs stay estimates."""

import math
from dataclasses import dataclass

from orchestrator.config.candidate import Candidate
from orchestrator.config.keys.candidate_keys import Rates
from orchestrator.economics.tokens import guardrail_units_at_most
from orchestrator.records.results.plan import Tokens

MAX_PROMPTS_A_JOB = 1000

# Bedrock meters neither its instructions to a judge nor the judge's reply. These ranges are assumptions.
JUDGE_INSTRUCTION_TOKENS = (200, 1500)
JUDGE_REPLY_TOKENS = (50, 600)

UNCAPPED_ANSWER_TOKENS = 1000
"""Assumed of a candidate that is no model, until its answers are in."""


@dataclass(frozen=True, kw_only=True)
class Spend:
    """The calls and jobs that a run would buy, and their cost.

    `usd` is the least and the most that it should cost, or None where a rate is missing.
    """

    jobs: int
    calls: int
    judge_calls: int
    usd: tuple[float, float] | None


def estimate_spend(
    candidate: Candidate, tokens: Tokens, *, calls: int, jobs: int = 0, judge_calls: int = 0, judge: Rates | None = None
) -> Spend:
    """From the mean tokens of a call. Until it is measured, an answer may be anything up to `max_tokens`."""
    answers = (
        (1, candidate.max_tokens or UNCAPPED_ANSWER_TOKENS) if tokens.output is None else (tokens.output, tokens.output)
    )
    costs = []
    for answer, instructions, reply in zip(answers, JUDGE_INSTRUCTION_TOKENS, JUDGE_REPLY_TOKENS, strict=True):
        generating = _usd(calls, tokens.input, answer, candidate.rates)
        generating += calls and calls * _guardrail_usd(candidate, tokens.input, answer)
        # The judge reads the prompt, the answer, and a reference of about the answer's length.
        costs.append(generating + _usd(judge_calls, instructions + tokens.input + 2 * answer, reply, judge))
    usd = None if math.isnan(sum(costs)) else (costs[0], costs[1])
    return Spend(jobs=jobs, calls=calls, judge_calls=judge_calls, usd=usd)


def _guardrail_usd(candidate: Candidate, input_tokens: float, output_tokens: float) -> float:
    if not candidate.prompt.guardrail:
        return 0
    rate = candidate.rates.guardrail_units if candidate.rates else None
    return math.nan if rate is None else guardrail_units_at_most(input_tokens, output_tokens) * rate / 1e6


def _usd(calls: int, input_tokens: float, output_tokens: float, rates: Rates | None) -> float:
    if rates is None:
        return math.nan if calls else 0
    own = rates.for_prompt(input_tokens)
    return calls * (input_tokens * own.input + output_tokens * own.output) / 1e6
