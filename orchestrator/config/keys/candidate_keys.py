"""`candidates`, with their rates and limits."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated

from orchestrator.config.keys.prompt_keys import PromptSettings
from orchestrator.config.keys.value_types import Amount, ModelId, Positive, Text, about


@dataclass(frozen=True, slots=True, kw_only=True)
class Rates:
    input: Annotated[Amount, about("USD for a million input tokens.")]
    output: Annotated[Amount, about("USD for a million output tokens.")]
    cache_read: Annotated[Amount | None, about("Needed to cost a call that reads the cache.")] = None
    cache_write: Annotated[Amount | None, about("Needed to cost a call that writes the cache.")] = None
    as_of: Annotated[date | None, about("When you looked these up.")] = None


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
        ModelId, about("A model or system profile id or ARN, or the ARN of an existing application profile.")
    ]
    prompt: Annotated[PromptSettings, about("Overrides any key of the top-level `prompt`.")] = PromptSettings()
    usd_per_million: Annotated[Rates | None, about("Without rates, cost is unknown.")] = None
    quota: Annotated[CandidateQuota, about("This model's own limits.")] = CandidateQuota()
    input_includes_cache: Annotated[
        bool | None,
        about("Whether its input count includes cached tokens. By default, as its total implies."),
    ] = None
