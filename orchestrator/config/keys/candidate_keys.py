"""`candidates`, with their rates and limits."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated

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
    as_of: Annotated[date | None, about("When you looked these up.")] = None
    listed_by: Annotated[Text | None, about("Marks these as list prices, and names their source.")] = None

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
class CandidateSettings:
    model: Annotated[
        ModelId,
        OR_LIST,
        about(
            "A model or system profile id or ARN, or an application profile's ARN. A list makes a candidate of each."
        ),
    ]
    prompt: Annotated[PromptSettings, about("Overrides any key of the top-level `prompt`.")] = PromptSettings()
    usd_per_million: Annotated[Rates | None, about("By default the list price, where one is known.")] = None
    quota: Annotated[CandidateQuota, about("This model's own limits.")] = CandidateQuota()
    input_includes_cache: Annotated[
        bool | None,
        about("Whether its input count includes cached tokens. By default, as its total implies."),
    ] = None
