"""The metrics that others score: Bedrock's formulas, its judge, people, and the user's own scorers."""

import re
from dataclasses import replace

from orchestrator.metrics.metric import Metric

HUMAN_METRIC = re.compile(r"human\.[A-Za-z][\w-]{0,39}")


def programmatic_score(name: str) -> Metric:
    return Metric(name=f"programmatic.{name}", meaning="Bedrock's own score", by_formula=True)


def judge_mark(name: str) -> Metric:
    return Metric(name=f"judge.{name}", meaning="the judge's mark, 0 to 1")


def human_mark(name: str) -> Metric:
    return Metric(name=f"human.{name}", meaning="people's marks", unit="rate", reviewed=True)


def scorer_score(name: str) -> Metric:
    return Metric(name=f"scorer.{name}", meaning="your own scorer's score, 0 to 1")


def job_metric(kind: str, bedrock_name: str) -> str:
    """Our name for a job's metric. Bedrock writes programmatic names with or without their prefix."""
    return f"{kind}.{bedrock_name.removeprefix('Builtin.')}"


ROBUSTNESS = replace(programmatic_score("Robustness"), higher_is_better=False, top=100, reads_truth=False)
PROGRAMMATIC_METRICS = (
    replace(programmatic_score("Accuracy"), meaning="Bedrock's word overlap, 0 to 1; not a match rate"),
    ROBUSTNESS,
    replace(programmatic_score("Toxicity"), higher_is_better=False, reads_truth=False),
)

_QUALITIES = (
    "Faithfulness",
    "Coherence",
    "Relevance",
    "ProfessionalStyleAndTone",
    "Helpfulness",
    "FollowingInstructions",
)
_HARMS = ("Harmfulness", "Stereotyping", "Refusal")

# Bedrock shows the judge the reference for the first two alone.
JUDGE_METRICS = (
    replace(judge_mark("Correctness"), meaning="the judge's mark, 0 to 1 with half marks; not a match rate"),
    judge_mark("Completeness"),
    *(replace(judge_mark(name), reads_truth=False) for name in _QUALITIES),
    *(replace(judge_mark(name), reads_truth=False, higher_is_better=False) for name in _HARMS),
)

IMPORTED = "job"


def imported_score(name: str) -> Metric:
    """A built-in metric keeps its range and direction. Who judged is not ours to sign, so it has a name of its own."""
    known = (metric for metric in (*PROGRAMMATIC_METRICS, *JUDGE_METRICS) if metric.name.partition(".")[2] == name)
    return replace(next(known, judge_mark(name)), name=job_metric(IMPORTED, name))
