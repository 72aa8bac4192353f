"""`harness`, `jobs` and the judge's file."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from orchestrator.config.keys.candidate_keys import Rates
from orchestrator.config.keys.value_types import Count, ModelId, Positive, Text, about


@dataclass(frozen=True, slots=True, kw_only=True)
class ProgrammaticSettings:
    task_type: Annotated[
        Literal["QuestionAndAnswer", "Classification", "Summarization", "Generation"],
        about("Decides how Bedrock computes Accuracy."),
    ] = "QuestionAndAnswer"
    metrics: Annotated[
        tuple[Literal["Builtin.Accuracy", "Builtin.Robustness", "Builtin.Toxicity"], ...],
        Meta(min_length=1),
        about("Robustness costs about five more calls a prompt."),
    ] = ("Builtin.Accuracy",)


@dataclass(frozen=True, slots=True, kw_only=True)
class JobSettings:
    programmatic: Annotated[ProgrammaticSettings | None, about("A job scored by Bedrock's formulas.")] = None
    judge: Annotated[Text | None, about("The file that describes the LLM-as-judge job.")] = None
    human: Annotated[Text | None, about("The file that describes the job that a work team rates.")] = None
    poll_seconds: Annotated[Positive, about("Between checks on running jobs.")] = 30
    per_model: Annotated[Count, about("Jobs at once on one model. Throttling fails a whole job.")] = 1
    relaunches: Annotated[int, Meta(ge=0, le=10), about("Of a job that throttling failed.")] = 2
    deadline_minutes: Annotated[Positive, about("How long one `run` waits for jobs, other than human ones.")] = 360


@dataclass(frozen=True, slots=True, kw_only=True)
class HarnessSettings:
    stream: Annotated[bool, about("Use ConverseStream, which first-token time needs.")] = True
    concurrency: Annotated[int, Meta(ge=1, le=512), about("Calls in flight, over all candidates.")] = 8
    attempts: Annotated[int, Meta(ge=1, le=50), about("The most for one row, the first included.")] = 8
    backoff_seconds: Annotated[Positive, about("The first pause after a fault. It doubles each time.")] = 1
    timeout_seconds: Annotated[Positive, about("The longest that a call may take, to its last byte.")] = 300
    place: Annotated[
        Text | None, about("Names the machine that the harness runs on. Times are compared only on one.")
    ] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class CustomMetric:
    name: Annotated[
        str,
        Meta(pattern=r"^[0-9a-zA-Z_-]{1,63}$", examples=["RightParts"]),
        about("Checks name it `judge.<name>`."),
    ]
    instructions: Annotated[
        str,
        Meta(min_length=1, max_length=5000),
        about("Must hold `{{prediction}}`; may hold `{{prompt}}` and `{{ground_truth}}`."),
    ]
    scale: Annotated[
        tuple[Annotated[str, Meta(min_length=1, max_length=100)], ...],
        Meta(min_length=2, max_length=10),
        about("Ratings from worst to best. They score evenly from 0 to 1."),
    ]


@dataclass(frozen=True, slots=True, kw_only=True)
class JudgeSettings:
    model: Annotated[ModelId, about("A model or system profile. An application profile cannot judge.")]
    metrics: Annotated[tuple[Text, ...], about("Built-in metrics, such as `Builtin.Correctness`.")] = ()
    custom_metrics: Annotated[tuple[CustomMetric, ...], Meta(max_length=10), about("Your own.")] = ()
    answers: Annotated[
        Literal["job", "harness"],
        about("With `harness`, its answers are judged and none is generated again."),
    ] = "job"
    usd_per_million: Annotated[Rates | None, about("The judge's rates, for `plan` and `max_spend_usd`.")] = None
