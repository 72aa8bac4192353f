"""Production's peak minute against a model's quota, and the `max_tokens` that would ease it."""

import math
from dataclasses import dataclass

from orchestrator.config.settings import Settings
from orchestrator.economics.meter import Meter
from orchestrator.economics.tokens import burndown_rate, settled_tokens, total_input
from orchestrator.records.caveats import Caveat
from orchestrator.records.jobs import Limits
from orchestrator.records.readings import Demand, Quota, QuotaInputs
from orchestrator.stats.measure import Measure
from orchestrator.stats.series import HIGH, LOW, Series

ADVICE_MARGIN = 1.5
WORKING_DAYS = 5


@dataclass(frozen=True, kw_only=True)
class Load:
    """Tokens a call, and the calls that production will make. `settled` is None without a burndown rate."""

    inputs: Series
    settled: Series | None
    burndown: float | None
    limits: Limits
    per_minute: float | None
    per_day: float | None

    def demand(self, max_tokens: int, side: int = HIGH) -> Demand:
        reserved = float(self.inputs.mean(side)) + max_tokens
        settled = float(self.settled.mean(side)) if self.settled else None
        shares = self.shares(reserved, settled)
        return Demand(
            max_tokens=max_tokens,
            reserved_per_call=reserved,
            settled_per_call=settled,
            reserved_per_minute=self.per_minute and self.per_minute * reserved,
            settled_per_minute=self.per_minute and settled and self.per_minute * settled,
            share=max(used / limit for used, limit in shares.values()) if "tokens a minute" in shares else None,
        )

    def shares(self, reserved: float, settled: float | None) -> dict[str, tuple[float, float]]:
        """Use and limit, for each limit that is known."""
        if settled is None or self.per_minute is None:
            return {}
        pairs = {
            "tokens a minute": (self.per_minute * max(reserved, settled), self.limits.tokens_per_minute),
            "requests a minute": (self.per_minute, self.limits.requests_per_minute),
            "tokens a day": (self.per_day and self.per_day * settled, self.limits.tokens_per_day),
        }
        # A limit of zero is taken as one, so that the share is huge and still a number.
        return {name: (used, max(limit, 1)) for name, (used, limit) in pairs.items() if used and limit is not None}


def load_of(meter: Meter, settings: Settings) -> Load | None:
    """None when no reply counted its tokens, or the candidate has no quota at Bedrock."""
    if not meter.candidate.model or (inputs := meter.tokens(total_input)) is None:
        return None
    burndown = meter.candidate.settings.quota.burndown or burndown_rate(meter.target.model)
    quota, value = settings.quota, settings.value
    return Load(
        inputs=inputs,
        settled=meter.tokens(lambda usage: burndown and settled_tokens(usage, burndown)),
        burndown=burndown,
        limits=meter.target.limits,
        per_minute=quota.peak_calls_per_minute if quota else None,
        per_day=(quota.calls_per_day if quota else None) or (value.calls_per_week / WORKING_DAYS if value else None),
    )


def quota_share(meter: Meter, load: Load | None) -> Measure:
    if load is None:
        return Measure.unknown(Series.of(meter.sample, {}), meter.why_unmetered)
    low, high = (load.demand(meter.candidate.max_tokens, side).share for side in (LOW, HIGH))
    if low is None or high is None:
        lacking = "tokens_per_minute" if load.burndown else "burndown"
        return Measure.unknown(load.inputs, Caveat("no_quota_setting", lacking))
    return Measure(low=low, high=high, series=load.inputs)


def quota_of(meter: Meter, load: Load) -> Quota:
    cap = meter.candidate.max_tokens
    outputs = {row: usage.output for row, usage in meter.usage.items()}
    p99 = Series.of(meter.sample, outputs, top=cap).percentile(LOW, 0.99)
    advised = 50 * math.ceil(max(p99 * ADVICE_MARGIN, meter.candidate.prompt.thinking_budget + 1) / 50)
    cut = Series.of(meter.sample, {row: float(tokens > advised) for row, tokens in outputs.items()})
    configured = load.demand(cap)
    inputs = QuotaInputs(
        input_tokens=float(load.inputs.mean(HIGH)),
        charged_input_tokens=_at_most(meter.tokens(lambda usage: usage.input + usage.cache_write)),
        output_tokens=_at_most(meter.tokens(lambda usage: usage.output)),
        p99_output_tokens=p99,
        peak_calls_per_minute=load.per_minute,
        use_and_limit=load.shares(configured.reserved_per_call, configured.settled_per_call),
        limits_source=load.limits.source,
        thinking_budget=meter.candidate.prompt.thinking_budget,
    )
    return Quota(
        burndown=load.burndown,
        configured=configured,
        advised=load.demand(advised),
        advised_cuts=float(cut.mean(LOW)),
        inputs=inputs,
    )


def _at_most(tokens: Series | None) -> float:
    return float(tokens.mean(HIGH)) if tokens else math.inf
