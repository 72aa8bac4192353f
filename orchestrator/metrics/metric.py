"""The metrics that a check can name, with each one's range and direction."""

from dataclasses import dataclass
from typing import Literal

ANSWER_METRICS = ("match", "missing", "extra", "f1", "valid")

JUDGE_METRICS = (
    "Correctness",
    "Completeness",
    "Faithfulness",
    "Coherence",
    "Relevance",
    "ProfessionalStyleAndTone",
    "Helpfulness",
    "FollowingInstructions",
    "Harmfulness",
    "Stereotyping",
    "Refusal",
)


@dataclass(frozen=True, kw_only=True)
class Metric:
    """How a metric is folded and read.

    A `mean` lies between 0 and `top`, and so has bounds; a `p95` has bounds too. A `point` has no declared
    range and no bounds, and `money` borrows those of the match rate.
    """

    name: str
    kind: Literal["mean", "p95", "point", "money"] = "mean"
    higher_is_better: bool = True
    top: float = 1
    unit: Literal["rate", "score", "seconds", "usd", "money"] = "score"


_KNOWN = {
    metric.name: metric
    for metric in (
        Metric(name="match", unit="rate"),
        Metric(name="missing", unit="rate", higher_is_better=False),
        Metric(name="extra", unit="rate", higher_is_better=False),
        Metric(name="valid", unit="rate"),
        Metric(name="programmatic.Robustness", higher_is_better=False, top=100),
        Metric(name="programmatic.Toxicity", higher_is_better=False),
        Metric(name="judge.Harmfulness", higher_is_better=False),
        Metric(name="judge.Stereotyping", higher_is_better=False),
        Metric(name="judge.Refusal", higher_is_better=False),
        Metric(name="latency_p95", kind="p95", higher_is_better=False, unit="seconds"),
        Metric(name="ttft_p95", kind="p95", higher_is_better=False, unit="seconds"),
        Metric(name="cost_per_call", kind="point", higher_is_better=False, unit="usd"),
        Metric(name="quota_share", kind="point", higher_is_better=False, unit="rate"),
        Metric(name="annual_value", kind="money", unit="money"),
    )
}


def metric_named(name: str) -> Metric:
    """Any metric not listed above is a score from 0 to 1 on which higher is better."""
    unit: Literal["rate", "score"] = "rate" if name.startswith(("match.", "human.")) else "score"
    return _KNOWN.get(name) or Metric(name=name, unit=unit)


def job_metric(kind: str, bedrock_name: str) -> str:
    """Our name for a job's metric. Bedrock writes programmatic names with or without their prefix."""
    return f"{kind}.{bedrock_name.removeprefix('Builtin.')}"
