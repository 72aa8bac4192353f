"""Rates that the user left out, from the data that ships inside genai-prices. Nothing is fetched.

They go into the settings, which a run folder freezes, so a stored run is never priced again.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from importlib import metadata
from pathlib import Path
from typing import Any

lazy import genai_prices
lazy from genai_prices.data import providers
lazy from genai_prices.types import ModelInfo, ModelPrice, TieredPrices

from orchestrator.common import files
from orchestrator.common.errors import EvaluationError
from orchestrator.common.text import digest
from orchestrator.common.version import VERSION
from orchestrator.config.config import Config
from orchestrator.config.keys.candidate_keys import CandidateSettings, LongPromptRates, Rates
from orchestrator.config.keys.source_keys import JudgeSettings
from orchestrator.config.model_ids import ModelParts, model_parts

LISTED_REGIONS = ("us-east-1", "us-east-2", "us-west-2")
"""The library has one price for a model, which is these Regions'. Others charge up to two thirds more."""

FLAT_PRICED_MAKERS = ("anthropic",)
"""Their prices are the same in every commercial Region."""

_SEPARATE_PARTITIONS = ("us-gov", "us-iso", "eu-iso", "eusc-", "cn-")
_KINDS = ("input", "output", "cache_read", "cache_write")

MEMO = Path("runs", ".list-prices.json")


@dataclass(frozen=True)
class _Memo:
    question: str
    rates: dict[str, Rates | None]


def with_list_prices(config: Config, root: Path) -> Config:
    candidates, judge = config.settings.candidates, config.judge
    models = {own.model for own in (*candidates.values(), judge) if own and own.model and not own.usd_per_million}
    region = config.settings.aws.region if config.settings.aws else None
    rates = _remembered(sorted(models), region, root / MEMO) if models else {}

    def priced[T: (CandidateSettings, JudgeSettings)](own: T) -> T:
        return replace(own, usd_per_million=own.usd_per_million or rates.get(own.model or ""))

    settings = replace(config.settings, candidates={name: priced(own) for name, own in candidates.items()})
    return replace(config, settings=settings, judge=judge and priced(judge))


def _remembered(models: list[str], region: str | None, memo: Path) -> dict[str, Rates | None]:
    """The library is slow to load, so its answer is kept for the day."""
    now = datetime.now(UTC)
    question = digest([VERSION, metadata.version("genai-prices"), now.date(), region, models])
    with suppress(EvaluationError, OSError):
        if (kept := files.load(memo, _Memo)).question == question:
            return kept.rates
    rates = {model: list_price(model, region, now) for model in models}
    if memo.parent.exists():
        with suppress(OSError):
            files.save(memo, _Memo(question, rates))
    return rates


def list_price(model: str, region: str | None, at: datetime) -> Rates | None:
    """The standard tier's rates for this very model, called in this way from this Region, or else None."""
    parts = model_parts(model)
    if parts is None or not _is_covered(parts, region) or (entry := _entry(parts)) is None:
        return None
    prices = entry.get_prices(at)
    rates: dict[str, Any] = _rates(prices, prompt_tokens=0)
    steps = {tier.start for kind in _KINDS for tier in getattr(_price(prices, kind), "tiers", ())}
    if not {"input", "output"} <= rates.keys() or len(steps) > 1:
        return None
    longer = next((LongPromptRates(over=step, **_rates(prices, prompt_tokens=step + 1)) for step in steps), None)
    return Rates(**rates, long_prompts=longer, as_of=at.date(), listed_by=f"genai-prices {genai_prices.__version__}")


def _is_covered(parts: ModelParts, region: str | None) -> bool:
    if any(place.startswith(_SEPARATE_PARTITIONS) for place in (region, parts.geography) if place):
        return False
    if parts.maker in FLAT_PRICED_MAKERS:
        return True
    return region in LISTED_REGIONS and parts.geography in (None, "us", "global")


def _entry(wanted: ModelParts) -> ModelInfo | None:
    """The library's own matching is by substring, which would give a new version its forerunner's price."""
    wanted = replace(wanted, geography="global" if wanted.geography == "global" else None)
    entries = next(provider.models for provider in providers if provider.id == "aws")
    found = [entry for entry in entries if model_parts(entry.id.removeprefix("regional.")) == wanted]
    return found[0] if len(found) == 1 else None


def _price(prices: ModelPrice, kind: str) -> Decimal | TieredPrices | None:
    return vars(prices).get(f"{kind}_mtok")


def _rates(prices: ModelPrice, *, prompt_tokens: int) -> dict[str, float]:
    rates = {}
    for kind in _KINDS:
        price = _price(prices, kind)
        if isinstance(price, TieredPrices):
            price = next((tier.price for tier in price.tiers if prompt_tokens > tier.start), price.base)
        if price is not None:
            rates[kind] = float(price)
    return rates
