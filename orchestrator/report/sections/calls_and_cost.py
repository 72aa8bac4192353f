"""What the harness measured: calls, tokens, time, cost and quota."""

from collections.abc import Callable, Iterator

from orchestrator.common.text import counted
from orchestrator.common.wording import listed, money, number, percent
from orchestrator.decision.findings import Findings
from orchestrator.metrics.figures import figure
from orchestrator.records.readings import Demand, Operations, Spread
from orchestrator.report.blocks import Notes, Table, cells, details
from orchestrator.report.phrases import ABSENT, category_name
from orchestrator.report.sections.money import steps_table
from orchestrator.report.wording.price_wording import list_price_note


def measured(findings: Findings) -> dict[str, Operations]:
    return {name: result.operations for name, result in findings.verdict.candidates.items() if result.operations}


def duration(seconds: float | None) -> str:
    return "no answer" if seconds is None else figure("latency_p95", seconds)


def operations_table(findings: Findings) -> Table:
    found = measured(findings)
    columns = [_column(operations) for operations in found.values()]
    labels = [label for label in next(iter(columns), {}) if any(column[label] != ABSENT for column in columns)]
    rows = tuple(cells(label, *(column[label] for column in columns)) for label in labels)
    return Table(
        title="Calls, tokens, time, cost and quota",
        columns=("Figure", *found),
        rows=rows,
        note=list_price_note(findings.run.config),
    )


def brief_table(findings: Findings) -> Table:
    """The same in one line for each candidate."""
    rows = []
    for name, operations in measured(findings).items():
        counts, whole, quota = operations.counts, operations.performance[0], operations.quota
        asked = quota and quota.configured.reserved_per_minute
        rows.append(
            cells(
                name,
                f"{counts.attempts:,}",
                f"{_mean(whole.input_tokens)} / {_mean(whole.output_tokens)}",
                *(duration(spread.p95) if spread else ABSENT for spread in (whole.latency, whole.first_token)),
                _usd(operations.cost.per_call),
                figure("quota_share", quota.configured.share) if quota and asked else ABSENT,
            )
        )
    columns = ("Candidate", "Attempts", "Tokens in/out", "latency_p95", "ttft_p95", "Cost a call", "Quota")
    return Table(title="", columns=columns, rows=tuple(rows))


def brief_lines(findings: Findings) -> Iterator[str]:
    """What `brief_table` has no column for: calls that went wrong, and a cap that is worth changing."""
    advice: dict[str, list[str]] = {}
    for name, operations in measured(findings).items():
        counts, quota = operations.counts, operations.quota
        if counts.throttles or counts.errors or set(counts.outcomes) != {"answered"}:
            faults = f"{counted(counts.throttles, 'throttle')} and {counted(counts.errors, 'error')}"
            yield f"{name}: of {counted(counts.requests, 'request')}, {_outcomes(operations)}; {faults}."
        if quota and quota.advised.max_tokens != quota.configured.max_tokens:
            advice.setdefault(f"{quota.advised.max_tokens:,}, not {quota.configured.max_tokens:,},", []).append(name)
    if advice:
        yield f"Advised max_tokens: {'; '.join(f'{cap} for {listed(names)}' for cap, names in advice.items())}."


def operations_notes(findings: Findings) -> Notes:
    lines = (f"{name}: {note}" for name, operations in measured(findings).items() for note in operations.notes)
    prices = details(list_price_note(findings.run.config)) if measured(findings) else ()
    return Notes("Notes", (*prices, *findings.notes, *lines))


def operations_detail(findings: Findings) -> Iterator[Table]:
    for name, operations in measured(findings).items():
        rows = tuple(
            cells(
                category_name(part.category),
                _pair(part.input_tokens, _tokens, mean=True),
                _pair(part.output_tokens, _tokens, mean=True),
                _pair(part.latency, duration),
                _pair(part.first_token, duration),
                _pair(part.tokens_per_second, _tokens),
                _usd(part.cost.mean if part.cost else None),
            )
            for part in operations.performance
            if part.category is None or len(findings.run.sample.shares) > 1
        )
        yield Table(
            title=f"{name}: tokens, time and cost by category",
            columns=("Category", "Tokens in", "Tokens out", "Latency", "First token", "Tokens a second", "Cost a call"),
            rows=rows,
            note="Tokens in and out are mean / p95; the other pairs are p50 / p95.",
            folded=True,
        )
        steps = (*operations.cost.steps, *(operations.quota.steps if operations.quota else ()))
        yield steps_table(f"{name}: cost and quota, line by line", steps, folded=True)


def _column(operations: Operations) -> dict[str, str]:
    counts, whole, cost, quota = operations.counts, operations.performance[0], operations.cost, operations.quota
    cached = any(spread and spread.mean for spread in (whole.cache_read_tokens, whole.cache_write_tokens))

    def spend(usd: float | None) -> str:
        own = f" ({money(usd * cost.per_usd, cost.currency)})" if usd and cost.per_usd and cost.currency else ""
        return _usd(usd) + own

    return {
        "Requests / attempts": f"{counts.requests:,} / {counts.attempts:,}",
        "Throttles / errors": f"{counts.throttles:,} / {counts.errors:,}",
        "Outcomes": _outcomes(operations),
        "Tokens in, mean / p95": _pair(whole.input_tokens, _tokens, mean=True),
        "Of those, cache read / write": (
            f"{_mean(whole.cache_read_tokens)} / {_mean(whole.cache_write_tokens)}" if cached else ABSENT
        ),
        "Tokens out, mean / p95": _pair(whole.output_tokens, _tokens, mean=True),
        "Latency, p50 / p95": _pair(whole.latency, duration),
        "Latency by the service's clock": _pair(whole.service_latency, duration),
        "Latency with retries": _pair(whole.with_retries, duration),
        "First token, p50 / p95": _pair(whole.first_token, duration),
        "Tokens a second, p50 / p95": _pair(whole.tokens_per_second, _tokens),
        "Cost a call": spend(cost.per_call),
        "Cost a call, cache warm / cold": f"{_usd(cost.cache.measured)} / {_usd(cost.cache.cold)}"
        if cost.cache
        else ABSENT,
        "Cost a week": ABSENT if cost.per_week is None else spend(cost.per_week),
        "Cost of this run's calls": spend(cost.run),
        "Quota at peak, as configured": _demand(quota.configured) if quota else ABSENT,
        "Quota at peak, as advised": _demand(quota.advised) if quota else ABSENT,
        "Advised max_tokens": (
            f"{quota.advised.max_tokens:,}, cutting {percent(quota.advised_cuts)} of answers" if quota else ABSENT
        ),
    }


def _demand(demand: Demand) -> str:
    if demand.reserved_per_minute is None:
        return ABSENT
    cap = f"at max_tokens {demand.max_tokens:,}"
    if demand.share is None:
        return f"{demand.reserved_per_minute:,.0f} reserved a minute {cap}; share unknown"
    room = f"{percent(1 - demand.share)} headroom" if demand.share <= 1 else "over quota"
    return f"{percent(demand.share)} {cap}; {room}"


def _outcomes(operations: Operations) -> str:
    outcomes = ", ".join(f"{count:,} {outcome}" for outcome, count in operations.counts.outcomes.items())
    blocks = ", ".join(f"{count:,} in {category}" for category, count in operations.counts.blocked.items())
    return f"{outcomes}; blocks: {blocks}" if blocks else outcomes


def _pair(spread: Spread | None, show: Callable[[float | None], str], *, mean: bool = False) -> str:
    return f"{show(spread.mean if mean else spread.p50)} / {show(spread.p95)}" if spread else ABSENT


def _mean(spread: Spread | None) -> str:
    return _tokens(spread.mean if spread else None)


def _tokens(count: float | None) -> str:
    return "unknown" if count is None else number(round(count, 0 if count >= 100 else 1))


def _usd(amount: float | None) -> str:
    return figure("cost_per_call", amount)
