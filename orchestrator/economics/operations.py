"""Tokens, time and cost as the harness measured them, weighted back to traffic."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping

from orchestrator.config.settings import Settings
from orchestrator.economics.cold_cache import cold_costs, reads_cache, stays_warm
from orchestrator.economics.meter import CANDIDATE_FAULTS, Meter
from orchestrator.economics.quota_demand import Load, quota_of
from orchestrator.economics.tokens import attempt_usd, separated, total_input
from orchestrator.records.caveats import Caveat
from orchestrator.records.evidence import Evidence
from orchestrator.records.readings import CacheCost, CacheInInput, Cost, Counts, Operations, Performance, Spread
from orchestrator.stats.measure import Measure, finite
from orchestrator.stats.series import HIGH, LOW, Series


def operations_of(meter: Meter, load: Load | None, answers: Evidence, settings: Settings) -> Operations:
    return Operations(
        counts=_counts(meter, answers),
        performance=_performance(meter),
        cost=cost_of(meter, settings),
        quota=quota_of(meter, load) if load else None,
        places=tuple(sorted({attempt.place for attempt in meter.answered.values()})),
        cache_in_input=_cache_in_input(meter),
    )


def cost_per_call(meter: Meter, category: str | None, settings: Settings) -> Measure:
    cold = reads_cache(meter) and not stays_warm(settings)
    if (costs := cold_costs(meter) if cold else meter.cost_series()) is None:
        return Measure.unknown(Series.of(meter.sample, meter.seconds(lambda _: 0)).only(category), _why_unpriced(meter))
    costs = costs.only(category)
    return Measure(low=costs.mean(LOW), high=costs.mean(HIGH), series=costs)


def _why_unpriced(meter: Meter) -> Caveat:
    if not (meter.usage and meter.candidate.model):
        return meter.why_unmetered
    if rates := meter.candidate.settings.usd_per_million:
        if tiers := sorted({str(used.tier) for used in meter.usage.values() if not rates.at_tier(used.tier)}):
            return Caveat("no_tier_rates", tiers[0])
        if rates.guardrail_units is None and any(used.guardrail_units for used in meter.usage.values()):
            return Caveat("no_guardrail_rate")
        return Caveat("no_cache_rates")
    return Caveat("no_rates")


def _counts(meter: Meter, evidence: Evidence) -> Counts:
    faults = [attempt.fault for attempt in meter.attempts if attempt.fault]
    outcomes = Counter(
        (answer.problem or "answered") if (answer := evidence.answers.get(row.id)) else "unscored"
        for row in meter.sample.rows
    )
    blocked = {row for row, attempt in meter.answered.items() if attempt.blocked}
    return Counts(
        requests=len(meter.sample.rows),
        attempts=len(meter.attempts),
        throttles=faults.count("throttled"),
        errors=len(faults) - faults.count("throttled"),
        outcomes=dict(outcomes.most_common()),
        blocked=dict(Counter(row.category for row in meter.sample.rows if row.id in blocked).most_common()),
        zero_tokens=len(meter.answered) - len(meter.usage) if meter.candidate.model else 0,
        broken_off=faults.count("timeout") + faults.count("broken_stream"),
    )


def _performance(meter: Meter) -> tuple[Performance, ...]:
    usage, answered = meter.usage, meter.answered
    wasted: dict[str | None, float] = defaultdict(float)
    for attempt in meter.attempts:
        blameless = attempt.fault and attempt.fault not in CANDIDATE_FAULTS
        wasted[attempt.row] += attempt.backoff + (attempt.elapsed if blameless else 0)
    streamed = any(attempt.first_token is not None for attempt in answered.values())
    figures: dict[str, Mapping[str, float | None]] = {
        "input_tokens": {row: total_input(used) for row, used in usage.items()},
        "cache_read_tokens": {row: used.cache_read for row, used in usage.items()},
        "cache_write_tokens": {row: used.cache_write for row, used in usage.items()},
        "output_tokens": {row: used.output for row, used in usage.items()},
        "latency": meter.seconds(lambda attempt: attempt.elapsed),
        "service_latency": {row: attempt.service_latency for row, attempt in answered.items()},
        "with_retries": meter.seconds(lambda attempt: attempt.elapsed + wasted[attempt.row]),
        "first_token": meter.seconds(lambda attempt: attempt.first_token) if streamed else {},
        "tokens_per_second": {row: _pace(meter, row) for row in usage},
        "cost": _known_costs(meter),
    }
    series = {name: _measured(meter, values) for name, values in figures.items()}
    return tuple(
        Performance(category=category, **{name: _spread(s, category) for name, s in series.items()})
        for category in (None, *meter.sample.shares)
    )


def _pace(meter: Meter, row: str) -> float | None:
    """Output tokens a second: after the first where the call was streamed, otherwise over the whole call."""
    attempt, tokens = meter.answered[row], meter.usage[row].output
    if attempt.first_delta is not None:
        tokens -= 1
    seconds = attempt.elapsed - (attempt.first_delta or 0)
    return tokens / seconds if tokens > 0 and seconds > 0 else None


def _measured(meter: Meter, values: Mapping[str, float | None]) -> Series:
    """Only the rows that have a value: a description, which no check reads."""
    known = {row: value for row, value in values.items() if value is not None}
    return Series.of(meter.sample, known, top=math.inf).where_scored()


def _spread(whole: Series, category: str | None) -> Spread | None:
    if not whole.rows or (category is not None and category not in whole.groups):
        return None
    series = whole.only(category)
    p50, p95 = (finite(series.percentile(LOW, level)) for level in (0.5, 0.95))
    return Spread(rows=series.rows, mean=finite(series.mean(LOW)), p50=p50, p95=p95)


def _known_costs(meter: Meter) -> Mapping[str, float | None]:
    return {} if None in meter.costs.values() else meter.costs


def cost_of(meter: Meter, settings: Settings) -> Cost:
    whole = _spread(_measured(meter, _known_costs(meter)), None)
    if (per_call := whole.mean if whole else None) is None:
        return Cost(per_call=None, per_week=None, run=None, caveat=_why_unpriced(meter))
    cache, value = None, settings.value
    if reads_cache(meter):
        cold = cold_costs(meter)
        answered = _spread(cold.where(Series.of(meter.sample, dict.fromkeys(meter.usage, 1.0))), None) if cold else None
        cache = CacheCost(measured=per_call, cold=answered.mean if answered else None, stays_warm=stays_warm(settings))
        per_call = per_call if cache.stays_warm else cache.cold
    per_usd = value.per_usd if value else None
    paid = [attempt_usd(a, meter.candidate.settings) for a in meter.attempts if a.usage or a.usd is not None]
    return Cost(
        per_call=per_call,
        per_week=value.calls_per_week * per_call if value and per_call is not None else None,
        run=None if None in paid else sum(cost or 0 for cost in paid),
        currency=value.currency if value and per_usd else None,
        per_usd=per_usd,
        metered_calls=len(paid),
        cache=cache,
        caveat=_why_unpriced(meter) if per_call is None else None,
    )


def _cache_in_input(meter: Meter) -> CacheInInput | None:
    cached = [a.usage for a in meter.answered.values() if a.usage and a.usage.cache_read + a.usage.cache_write]
    if not cached or meter.candidate.settings.input_includes_cache is not None:
        return None
    if any(separated(usage, None) != usage for usage in cached):
        return "shown"
    return "possible" if meter.target.model.startswith("openai.") else None
