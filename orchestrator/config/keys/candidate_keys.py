"""`candidates`, with their rates and limits."""

from dataclasses import asdict, dataclass, replace
from datetime import date
from typing import Annotated, Literal

from msgspec import Meta

from orchestrator.config.keys.history_keys import TableSettings
from orchestrator.config.keys.prompt_keys import PromptSettings
from orchestrator.config.keys.value_types import Amount, Count, ModelId, Positive, Text, about
from orchestrator.config.schema import OR_LIST


@dataclass(frozen=True, slots=True, kw_only=True)
class TokenRates:
    input: Annotated[Amount, about("USD for a million input tokens.")]
    output: Annotated[Amount, about("USD for a million output tokens.")]
    cache_read: Annotated[Amount | None, about("Needed to cost a call that reads the cache.")] = None
    cache_write: Annotated[Amount | None, about("Needed to cost a call that writes the cache.")] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class LongPromptRates(TokenRates):
    over: Annotated[Count, about("A call with more input tokens than this pays these rates on all its tokens.")]


@dataclass(frozen=True, slots=True, kw_only=True)
class Rates(TokenRates):
    long_prompts: Annotated[LongPromptRates | None, about("For a model that charges more for them.")] = None
    flex: Annotated[TokenRates | None, about("Needed to cost a call that the flex tier serves.")] = None
    priority: Annotated[TokenRates | None, about("Needed to cost a call that the priority tier serves.")] = None
    guardrail_units: Annotated[
        Amount | None, about("USD for a million units of a guardrail's policies. Needed to cost a guarded call.")
    ] = None
    as_of: Annotated[date | None, about("When you looked these up.")] = None
    listed_by: Annotated[Text | None, about("Marks these as list prices, and names their source.")] = None

    def at_tier(self, tier: str | None) -> Rates | None:
        if tier in (None, "default"):
            return self
        own = {"flex": self.flex, "priority": self.priority}.get(tier or "")
        return replace(self, **asdict(own), long_prompts=None) if own else None

    def for_prompt(self, tokens: float) -> TokenRates:
        return self.long_prompts if self.long_prompts and tokens > self.long_prompts.over else self


@dataclass(frozen=True, slots=True, kw_only=True)
class LimitSettings:
    tokens_per_minute: Annotated[Positive | None, about("By default, from Service Quotas.")] = None
    requests_per_minute: Annotated[Positive | None, about("By default, from Service Quotas.")] = None
    tokens_per_day: Annotated[Positive | None, about("By default, from Service Quotas.")] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class CandidateQuota(LimitSettings):
    code: Annotated[Text | None, about("The Service Quotas code of its tokens a minute.")] = None
    burndown: Annotated[Positive | None, about("Quota tokens for one output token.")] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class AnswerSettings:
    column: Annotated[Text | None, about("Holds the answers: in `file`, or else in the history.")] = None
    file: Annotated[Text | TableSettings | None, about("A table that is joined to the history by id.")] = None
    id: Annotated[Text | None, about("That file's column of ids. By default, as in the history.")] = None
    blank: Annotated[
        Literal["empty_list", "unscored"] | None,
        about("What a blank answer means. By default `unscored`; needed if `history.blank_truth` is `empty_list`."),
    ] = None
    job: Annotated[Text | None, about("In place of `column`: an evaluation job's ARN, or its output file.")] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class CandidateSettings:
    model: Annotated[
        ModelId | None,
        OR_LIST,
        about(
            "A model or system profile id or ARN, or an application profile's ARN. A list makes a candidate of each."
        ),
    ] = None
    answers: Annotated[AnswerSettings | None, about("In place of `model`: answers that exist.")] = None
    function: Annotated[
        Annotated[str, Meta(pattern=r"^.+\.py:\w+$", examples=["app.py:answer"])] | None,
        about("In place of `model`: your own function, which takes a case and returns the answer."),
    ] = None
    files: Annotated[
        tuple[Text, ...] | None, about("Files and folders that a function reads. A change to one is a new variant.")
    ] = None
    version: Annotated[Text | int | None, about("Change it when a function changes outside its files.")] = None
    concurrency: Annotated[
        Annotated[int, Meta(ge=1, le=512)] | None, about("A function's calls in flight. By default 1, or 8 if async.")
    ] = None
    timeout_seconds: Annotated[
        Annotated[float, Meta(gt=0, le=86400)] | None, about("A function's call is a miss after this. By default 300.")
    ] = None
    prompt: Annotated[PromptSettings, about("Overrides any key of the top-level `prompt`.")] = PromptSettings()
    usd_per_million: Annotated[Rates | None, about("By default the list price, where one is known.")] = None
    quota: Annotated[CandidateQuota, about("This model's own limits.")] = CandidateQuota()
    input_includes_cache: Annotated[
        bool | None,
        about("Whether its input count includes cached tokens. By default, as its total implies."),
    ] = None

    @property
    def label(self) -> str:
        """What answers, in a few words."""
        answers = self.answers or AnswerSettings()
        file = answers.file.path if isinstance(answers.file, TableSettings) else answers.file
        return self.model or self.function or answers.job or f"column {answers.column} of {file or 'the history'}"
