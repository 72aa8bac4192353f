"""`value` and `quota`."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from orchestrator.config.keys.candidate_keys import LimitSettings
from orchestrator.config.keys.value_types import Positive, Rate, Text, about

ONE_FOR_ONE = (
    "Each extra right answer avoids one miss at its full cost, because people act on the draft as it "
    "stands. Only a pilot can test that."
)
"""Signatures hold this default, so it must stay as it is."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ValueSettings:
    currency: Annotated[Text, about("Of every amount in this block.")] = "USD"
    per_usd: Annotated[Positive | None, about("What one USD costs in that currency.")] = None
    calls_per_week: Annotated[Positive, about("The traffic.")]
    weeks_per_year: Annotated[Positive, about("Working weeks.")] = 52
    cost_per_miss: Annotated[Positive, about("What a wrong answer costs, such as a second trip.")]
    share_of_calls: Annotated[
        Annotated[float, Meta(gt=0, le=1)] | None,
        about("The share of calls that the history stands for, such as those that need parts."),
    ] = None
    misses_per_week: Annotated[
        Positive | None, about("Today's counted misses. If set, they are scaled by the lift instead.")
    ] = None
    baseline: Annotated[Rate | None, about("People's match rate, for a history with no baseline.")] = None
    baseline_missing: Annotated[Rate | None, about("People's `missing` rate, likewise.")] = None
    investment: Annotated[Positive | None, about("What a year's value must repay; sets break-even.")] = None
    assumption: Annotated[Text, about("The untested link to money. Reports add the one that the formula uses.")] = (
        ONE_FOR_ONE
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class QuotaSettings(LimitSettings):
    peak_calls_per_minute: Annotated[Positive, about("Production's busiest minute.")]
    calls_per_day: Annotated[Positive | None, about("By default, a fifth of `value.calls_per_week`.")] = None
