"""The file that `jobs.human` names."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from orchestrator.config.keys.value_types import Amount, about

RatingMethod = Literal["ThumbsUpDown", "IndividualLikertScale"]


@dataclass(frozen=True, slots=True, kw_only=True)
class RatedMetric:
    name: Annotated[
        str,
        Meta(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,39}$", examples=["usable"]),
        about("Checks name it `human.<name>`."),
    ]
    rating_method: Annotated[
        RatingMethod, about("A thumb scores 0 or 1. Ratings of 1 to 5 score 0 to 1: 5 is best.")
    ] = "ThumbsUpDown"
    description: Annotated[
        Annotated[str, Meta(max_length=63, pattern=r"^[^\r\n]+$(?!\n)", examples=["One short line"])] | None,
        about("Workers see it beside the name."),
    ] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class HumanSettings:
    flow_definition: Annotated[
        str,
        Meta(
            pattern=r"^arn:aws[a-z-]*:sagemaker:[a-z0-9-]+:\d{12}:flow-definition/[a-z0-9][a-z0-9-]{0,62}$",
            examples=["arn:aws:sagemaker:ap-southeast-2:111122223333:flow-definition/name"],
        ),
        about("The SageMaker flow definition of your work team."),
    ]
    instructions: Annotated[str, Meta(min_length=1, max_length=5000), about("For the workers, as HTML.")]
    metrics: Annotated[tuple[RatedMetric, ...], Meta(min_length=1, max_length=10), about("What they rate.")]
    workers_per_row: Annotated[int, Meta(ge=1, le=3), about("The flow's `TaskCount`. A row scores their mean.")] = 1
    usd_per_task: Annotated[Amount, about("For one worker and one row. The default is AWS's fee, without wages.")] = (
        0.21
    )

    @property
    def flow_name(self) -> str:
        return self.flow_definition.rpartition("/")[2]
