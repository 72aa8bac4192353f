"""What a piece of evidence will take, before it is bought. Jobs report no tokens, so theirs stay estimates."""

import math
from dataclasses import dataclass

from orchestrator.config.config import Candidate, Config
from orchestrator.config.keys.candidate_keys import Rates
from orchestrator.records.manifest import PaidSource

MAX_PROMPTS_A_JOB = 1000
ROBUSTNESS_CALLS = 5

# Bedrock meters neither its instructions to a judge nor the judge's reply. These ranges are assumptions.
JUDGE_INSTRUCTION_TOKENS = (200, 1500)
JUDGE_REPLY_TOKENS = (50, 600)


@dataclass(frozen=True, kw_only=True)
class Spend:
    """`usd` is the least and the most that it should cost, or None where a rate is missing."""

    jobs: int
    calls: int
    judge_calls: int
    usd: tuple[float, float] | None


def estimate_spend(
    config: Config,
    candidate: Candidate,
    source: PaidSource,
    *,
    rows: int,
    input_tokens: float,
    output_tokens: float | None = None,
) -> Spend:
    """From the mean tokens of a call. Until it is measured, an answer may be anything up to `max_tokens`."""
    judge = config.judge if source == "judge" else None
    metrics = config.bedrock_metrics(source)
    calls = 0 if config.judges_harness(source) else rows
    calls *= 1 + ROBUSTNESS_CALLS * ("Builtin.Robustness" in metrics)
    judge_calls = rows * len(metrics) if judge else 0
    answers = (1, candidate.max_tokens) if output_tokens is None else (output_tokens, output_tokens)
    costs = []
    for answer, instructions, reply in zip(answers, JUDGE_INSTRUCTION_TOKENS, JUDGE_REPLY_TOKENS, strict=True):
        generating = _usd(calls, input_tokens, answer, candidate.settings.usd_per_million)
        # The judge reads the prompt, the answer, and a reference of about the answer's length.
        read = instructions + input_tokens + 2 * answer
        judging = _usd(judge_calls, read, reply, judge.usd_per_million if judge else None)
        costs.append(generating + judging)
    return Spend(
        jobs=0 if source == "harness" else math.ceil(rows / MAX_PROMPTS_A_JOB),
        calls=calls,
        judge_calls=judge_calls,
        usd=None if math.isnan(sum(costs)) else (costs[0], costs[1]),
    )


def _usd(calls: int, input_tokens: float, output_tokens: float, rates: Rates | None) -> float:
    if rates is None:
        return math.nan if calls else 0
    return calls * (input_tokens * rates.input + output_tokens * rates.output) / 1e6
