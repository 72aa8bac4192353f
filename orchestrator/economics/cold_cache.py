"""The harness calls back to back, so its prompt cache is warm. Production's may not be."""

import math
from dataclasses import replace

from orchestrator.config.settings import Settings
from orchestrator.economics.meter import Meter
from orchestrator.records.calls import Usage
from orchestrator.stats.series import Series

CACHE_MINUTES = 5
MOST_COLD_CALLS = 0.05

WARM_CALLS_A_DAY = math.ceil(-math.log(MOST_COLD_CALLS) * 24 * 60 / CACHE_MINUTES)
"""Of so many calls, arriving at random, that share comes after the cache has expired."""


def stays_warm(settings: Settings) -> bool:
    """Traffic that nobody has stated is not taken to be heavy."""
    daily = settings.quota.calls_per_day if settings.quota else None
    return (daily or (settings.value.calls_per_week / 7 if settings.value else 0)) >= WARM_CALLS_A_DAY


def reads_cache(meter: Meter) -> bool:
    return any(usage.cache_read for usage in meter.usage.values())


def cold_costs(meter: Meter) -> Series | None:
    """What each row costs if what it read from the cache must be written there, or sent plain where writing is free."""
    writes = meter.candidate.prompt.cache or any(usage.cache_write for usage in meter.usage.values())

    def cost(usage: Usage) -> float | None:
        if writes:
            return meter.cost(replace(usage, cache_read=0, cache_write=usage.cache_write + usage.cache_read))
        return meter.cost(replace(usage, cache_read=0, input=usage.input + usage.cache_read))

    return meter.tokens(cost)
