"""Every key of evaluation.yaml. The JSON Schema and the reference page are generated from these types.

They have slots so that msgspec stores a default like any other value: a signature or a run folder then holds it.
"""

from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta

from orchestrator.config.keys.aws_keys import AwsSettings, ScheduleSettings
from orchestrator.config.keys.candidate_keys import CandidateSettings
from orchestrator.config.keys.criterion_keys import Criterion
from orchestrator.config.keys.history_keys import HistorySettings
from orchestrator.config.keys.prompt_keys import PromptSettings
from orchestrator.config.keys.sample_keys import SampleSettings
from orchestrator.config.keys.source_keys import HarnessSettings, JobSettings
from orchestrator.config.keys.value_keys import QuotaSettings, ValueSettings
from orchestrator.config.keys.value_types import FunctionName, Positive, Text, Word, about

MAX_CANDIDATES = 20


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    name: Annotated[Text, about("Names the evaluation in folders, tags and reports.")]
    aws: Annotated[AwsSettings | None, about("Needed except with `--sandbox`.")] = None
    history: Annotated[HistorySettings, about("The table of past cases.")]
    sample: Annotated[SampleSettings, about("How rows are drawn from it.")]
    prompt: Annotated[PromptSettings, about("What every candidate is sent.")] = PromptSettings()
    candidates: Annotated[
        dict[Text, CandidateSettings],
        Meta(min_length=1, max_length=MAX_CANDIDATES),
        about("The models to evaluate, by a name of your choice."),
    ]
    jobs: Annotated[JobSettings | None, about("Bedrock evaluation jobs.")] = None
    harness: Annotated[HarnessSettings | None, about("Metered Converse calls. `{}` for the defaults.")] = None
    scorers: Annotated[
        dict[Word, FunctionName], about("Your own functions of a row and an answer. Checks name each `scorer.<name>`.")
    ] = field(default_factory=dict)
    criterion: Annotated[Criterion | None, about("What a GO needs. Needed except with `--explore`.")] = None
    value: Annotated[ValueSettings | None, about("Turns the lift over the baseline into money.")] = None
    quota: Annotated[QuotaSettings | None, about("Production's demand, and limits for all candidates.")] = None
    max_spend_usd: Annotated[Positive | None, about("Stops a run, resumably, before it spends more.")] = None
    max_age_days: Annotated[Positive, about("Older evidence is never reused, so drift is caught.")] = 30
    schedule: Annotated[ScheduleSettings | None, about("Re-evaluation as a SageMaker pipeline.")] = None

    @property
    def wants_cheapest(self) -> bool:
        choice = self.criterion and self.criterion.choose
        return choice == "cheapest" if choice else self.value is None
