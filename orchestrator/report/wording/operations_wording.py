"""Cost and quota as arithmetic that a reader can redo, and the notes on how they were measured."""

from collections.abc import Iterator
from dataclasses import replace

from orchestrator.common.text import counted
from orchestrator.common.wording import listed, money, number, percent
from orchestrator.config.keys.candidate_keys import CandidateSettings
from orchestrator.config.keys.value_keys import ValueSettings
from orchestrator.economics.cold_cache import WARM_CALLS_A_DAY
from orchestrator.economics.quota_demand import ADVICE_MARGIN
from orchestrator.economics.tokens import BURNDOWN_AS_OF
from orchestrator.records.readings import Operations, Quota, QuotaInputs, Step
from orchestrator.report.wording.caveat_wording import caveat_clause
from orchestrator.report.wording.price_wording import rates_origin


def worded_operations(operations: Operations, candidate: CandidateSettings, value: ValueSettings | None) -> Operations:
    quota = operations.quota
    if quota and quota.inputs:
        quota = replace(quota, steps=tuple(_quota_steps(quota, quota.inputs, candidate)))
    cost = operations.cost
    if cost.caveat:
        cost = replace(cost, note=caveat_clause(cost.caveat))
    cost = replace(cost, steps=tuple(_cost_steps(replace(operations, cost=cost), candidate, value)))
    return replace(operations, cost=cost, quota=quota, notes=tuple(_notes(operations)))


def _cost_steps(operations: Operations, candidate: CandidateSettings, value: ValueSettings | None) -> Iterator[Step]:
    cost, whole, rates = operations.cost, operations.performance[0], candidate.usd_per_million
    if rates is None or cost.per_call is None:
        yield Step(label="Cost a call", working=cost.note or "", result="unknown")
        return

    def both(usd: float) -> str:
        own = f" ({money(usd * cost.per_usd, cost.currency)})" if cost.currency and cost.per_usd else ""
        return money(usd, "USD") + own

    spreads = (whole.input_tokens, whole.cache_read_tokens, whole.cache_write_tokens, whole.output_tokens)
    inputs, reads, writes, outputs = ((spread and spread.mean) or 0.0 for spread in spreads)
    kinds = (
        (inputs - reads - writes, "input", rates.input),
        (reads, "cache read", rates.cache_read),
        (writes, "cache write", rates.cache_write),
        (outputs, "output", rates.output),
    )
    terms = " + ".join(f"{number(tokens)} {kind} x {rate:g}" for tokens, kind, rate in kinds if tokens)
    dated = rates_origin(rates)
    if rates.long_prompts:
        dated += f"; prompts over {rates.long_prompts.over:,} tokens cost more"
    working = f"({terms}) / 1,000,000, {dated}"
    if cache := cost.cache:
        yield Step(label="Cost a call, as measured", working=working, result=both(cache.measured))
        cold = "unknown" if cache.cold is None else both(cache.cold)
        yield Step(label="Cost a call, cache cold", working="the same, with no token read from the cache", result=cold)
    else:
        yield Step(label="Cost a call", working=working, result=both(cost.per_call))
    if value and cost.per_week is not None:
        working = f"{number(value.calls_per_week)} calls x {money(cost.per_call, 'USD')}"
        yield Step(label="Cost a week", working=working, result=both(cost.per_week))
    working = f"{counted(cost.metered_calls, 'metered call')}; jobs are not metered"
    yield Step(label="Cost of the run", working=working, result="unknown" if cost.run is None else both(cost.run))


def _quota_steps(quota: Quota, inputs: QuotaInputs, candidate: CandidateSettings) -> Iterator[Step]:
    now, advised, peak = quota.configured, quota.advised, inputs.peak_calls_per_minute
    yield Step(
        label="Reserved a call",
        working=f"{number(inputs.input_tokens)} input + {now.max_tokens:,} max_tokens",
        result=number(now.reserved_per_call),
    )
    yield _settled_step(quota, inputs, candidate)
    for label, per_call in (("Reserved", now.reserved_per_call), ("Settled", now.settled_per_call)):
        if peak and per_call:
            working = f"{number(peak)} calls x {number(per_call)}"
            yield Step(label=f"{label} a minute", working=working, result=number(peak * per_call))
    for name, (used, limit) in inputs.use_and_limit.items():
        working = f"{number(used)} / {number(limit)} ({inputs.limits_source})"
        yield Step(label=f"Share of {name}", working=working, result=percent(used / limit))
    floor = f", and above the thinking budget of {inputs.thinking_budget:,}" if inputs.thinking_budget else ""
    advice = (
        f"p99 output {number(inputs.p99_output_tokens)} x {ADVICE_MARGIN}, rounded up to 50{floor}; "
        f"it would have cut {percent(quota.advised_cuts)} of these answers"
    )
    yield Step(label="Advised max_tokens", working=advice, result=f"{advised.max_tokens:,}")
    if peak and advised.reserved_per_minute:
        yield Step(
            label="Reserved a minute, as advised",
            working=f"{number(peak)} calls x ({number(inputs.input_tokens)} + {advised.max_tokens:,})",
            result=number(advised.reserved_per_minute),
        )


def _settled_step(quota: Quota, inputs: QuotaInputs, candidate: CandidateSettings) -> Step:
    if not quota.burndown or (settled := quota.configured.settled_per_call) is None:
        return Step(label="Settled a call", working="this model's burndown is not known", result="unknown")
    source = "as configured" if candidate.quota.burndown else f"table of {BURNDOWN_AS_OF}"
    working = (
        f"{number(inputs.charged_input_tokens)} input, cache reads aside, + "
        f"{number(inputs.output_tokens)} output x {number(quota.burndown)} burndown ({source})"
    )
    return Step(label="Settled a call", working=working, result=number(settled))


def _notes(operations: Operations) -> Iterator[str]:
    if len(operations.places) > 1:
        yield f"These times were taken on more than one machine: {listed(list(operations.places))}."
    if broken := operations.counts.broken_off:
        yield f"{counted(broken, 'attempt')} broke off without a token count, and may be billed."
    if zeros := operations.counts.zero_tokens:
        yield f"{counted(zeros, 'reply', 'replies')} reported zero tokens, and so had an unknown cost."
    if operations.cost.cache and not operations.cost.cache.stays_warm:
        yield (
            "Its cost is for a cold cache, since production's traffic is unstated or too thin to keep one warm. "
            f"That takes {WARM_CALLS_A_DAY:,} calls a day, by `quota.calls_per_day` or `value.calls_per_week`."
        )
    if operations.cache_in_input == "shown":
        yield "The service's totals show that input includes cached tokens, so they count once."
    elif operations.cache_in_input == "possible":
        yield (
            "This model family may count cached tokens in its input too, which would double them here. "
            "Check, and set the candidate's input_includes_cache."
        )
