"""CloudWatch's figures for a profile against the journal's, with each difference explained or flagged. No I/O."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from orchestrator.aws.metering.cloudwatch import Statistic
from orchestrator.common.text import counted
from orchestrator.records.calls import Attempt

Agreement = Literal["agrees", "explained", "differs", "not compared"]

INVOCATIONS, THROTTLES = "Invocations", "InvocationThrottles"
CLIENT_ERRORS, SERVER_ERRORS = "InvocationClientErrors", "InvocationServerErrors"
INPUT, OUTPUT = "InputTokenCount", "OutputTokenCount"
CACHE_READ, CACHE_WRITE = "CacheReadInputTokenCount", "CacheWriteInputTokenCount"
LATENCY, FIRST_TOKEN = "InvocationLatency", "TimeToFirstToken"

FAILURES = (THROTTLES, CLIENT_ERRORS, SERVER_ERRORS)
_SUMS = (INVOCATIONS, *FAILURES, INPUT, OUTPUT, CACHE_READ, CACHE_WRITE)
# AWS's own pages disagree on the names of these two.
_ALSO_CALLED = {CACHE_READ: "CacheReadInputTokens", CACHE_WRITE: "CacheWriteInputTokens"}
_PERCENTILES = [Statistic(metric, name) for metric in (LATENCY, FIRST_TOKEN) for name in ("p50", "p95")]
_QUOTA_USE = Statistic("EstimatedTPMQuotaUsage", by_point=True)

STATISTICS = (*map(Statistic, (*_SUMS, *_ALSO_CALLED.values(), LATENCY)), *_PERCENTILES, _QUOTA_USE)

_UNANSWERED = re.compile(r"failed with (ReadTimeout|BrokenStream|ConnectionError):")
_JOB_PROMPT_SPREAD = 0.15
"""A job is sent the harness's prompt in one piece, so its tokens are near the harness's and not equal to them."""


@dataclass(frozen=True, kw_only=True)
class Line:
    """One metric, by our count and by CloudWatch's. `ours` and `aws` are None where that side has no figure."""

    metric: str
    statistic: str
    ours: float | None
    aws: float | None
    agreement: Agreement
    why: str = ""


@dataclass(frozen=True, kw_only=True)
class JobCalls:
    """The calls that evaluation jobs made through the profile: no fewer than `least`, no more than `most`."""

    least: int = 0
    most: int = 0
    unfinished: bool = False


@dataclass(frozen=True, kw_only=True)
class Traffic:
    """All that is known to have gone through one profile in a window. `others` are other runs' attempts."""

    own: Sequence[Attempt]
    others: Sequence[Attempt]
    jobs: JobCalls
    max_tokens: int


@dataclass(frozen=True)
class _Cause:
    """Something that adds from `least` to `most` to AWS's figure, if it shows there at all."""

    why: str
    least: float
    most: float


def unanswered(attempt: Attempt) -> bool:
    """Whether the reply was lost on its way, so that only AWS knows what became of the call."""
    return attempt.usage is None and bool(_UNANSWERED.search(attempt.error or ""))


def reconcile(traffic: Traffic, points: Mapping[Statistic, list[float]], *, grain: int) -> list[Line]:
    """CloudWatch keeps no point for a count of zero. So a metric without any is zero, unless none has any.

    No call is without tokens, so beside calls that CloudWatch has, tokens that it lacks are unknown.
    """
    heard, ours = any(points.values()), _totals(traffic.own)
    lines = []
    for metric in _SUMS:
        found = points[Statistic(metric)] or points.get(Statistic(_ALSO_CALLED.get(metric, "")), [])
        figure: float | None = sum(found)
        agreement, why = _judged(sum(found) - ours[metric], list(_causes(metric, traffic)))
        if not heard:
            figure, agreement, why = None, "not compared", ""
        elif metric in (INPUT, OUTPUT) and not found and points[Statistic(INVOCATIONS)]:
            figure, agreement, why = None, "differs", "AWS counts calls and has no figure for their tokens yet."
        lines.append(Line(metric=metric, statistic="Sum", ours=ours[metric], aws=figure, agreement=agreement, why=why))
    return [*lines, *_speeds(traffic.own, points, grain)]


def _judged(gap: float, causes: Sequence[_Cause]) -> tuple[Agreement, str]:
    if not gap:
        return "agrees", ""
    side = f"AWS counts {abs(gap):,.0f} {'more' if gap > 0 else 'fewer'}"
    for size in range(1, len(causes) + 1):
        for chosen in combinations(causes, size):
            if sum(cause.least for cause in chosen) <= gap <= sum(cause.most for cause in chosen):
                return "explained", f"{side}, which fits {' and '.join(cause.why for cause in chosen)}."
    suspects = "another caller, a job's retries or a killed command" if gap > 0 else "metrics still on their way"
    return "differs", f"{side}, and nothing in the journal accounts for it. Look for {suspects}."


def _causes(metric: str, traffic: Traffic) -> Iterator[_Cause]:
    own, jobs = traffic.own, traffic.jobs
    sizes = [a.usage.input + a.usage.cache_read + a.usage.cache_write for a in own if a.usage]
    longest = {OUTPUT: traffic.max_tokens} | dict.fromkeys(
        (INPUT, CACHE_READ, CACHE_WRITE), max(sizes, default=math.inf)
    )
    if jobs.most:
        why = "the evaluation jobs' inference on this profile"
        mean = sum(sizes) / len(sizes) if sizes else None
        if metric == INVOCATIONS:
            yield _Cause(why, jobs.least, jobs.most)
        elif metric == INPUT and mean:
            spread = _JOB_PROMPT_SPREAD * mean
            yield _Cause(why, jobs.least * (mean - spread), jobs.most * (mean + spread))
        elif metric in (INPUT, OUTPUT):
            yield _Cause(why, jobs.least, jobs.most * longest[metric])
        elif metric in FAILURES and jobs.unfinished:
            yield _Cause("a job that failed or is not done", 0, math.inf)
    if lost := sum(map(unanswered, (*own, *traffic.others))):
        yield _Cause(f"{counted(lost, 'call')} whose reply was lost", 0, lost * longest.get(metric, 1))
    if others := _totals(traffic.others)[metric]:
        yield _Cause("other runs' calls in the same minutes", 0, others)
    ours = _totals(own)
    if metric == INVOCATIONS and (failed := ours[SERVER_ERRORS] + ours[CLIENT_ERRORS]):
        yield _Cause("its counting calls that it accepted and then failed", ours[SERVER_ERRORS], failed)
    if metric == CLIENT_ERRORS and ours[metric]:
        yield _Cause("errors raised before the model was identified, which have no ModelId", -ours[metric], 0)


def _totals(attempts: Sequence[Attempt]) -> Counter[str]:
    """Attempts under CloudWatch's names. A call is an invocation or an error, never both."""
    totals: Counter[str] = Counter()
    for attempt in attempts:
        error = (attempt.error or "").lower()
        if usage := attempt.usage:
            totals.update({INVOCATIONS: 1, INPUT: usage.input, OUTPUT: usage.output})
            totals.update({CACHE_READ: usage.cache_read, CACHE_WRITE: usage.cache_write})
        elif attempt.fault == "throttled" or "failed with throttling" in error:
            totals[THROTTLES] += 1
        elif not unanswered(attempt):
            totals[SERVER_ERRORS if attempt.fault in ("service", "broken_stream") else CLIENT_ERRORS] += 1
    return totals


def _speeds(own: Sequence[Attempt], points: Mapping[Statistic, list[float]], grain: int) -> Iterator[Line]:
    """Shown side by side and not judged: CloudWatch's percentiles are approximate, and take in jobs' calls."""

    def shown(metric: str, statistic: str, ours: float | None, aws: float | None, why: str = "") -> Line:
        return Line(metric=metric, statistic=statistic, ours=ours, aws=aws, agreement="not compared", why=why)

    answered = [attempt for attempt in own if attempt.usage]
    times = {
        LATENCY: sorted(1000 * a.service_latency for a in answered if a.service_latency is not None),
        FIRST_TOKEN: sorted(1000 * a.first_delta for a in answered if a.first_delta is not None),
    }
    for statistic in _PERCENTILES:
        values, found = times[statistic.metric], points[statistic]
        ours = values[math.ceil(int(statistic.name[1:]) * len(values) / 100) - 1] if values else None
        why = "Ours includes the network, and AWS's does not." if ours and statistic == _PERCENTILES[-1] else ""
        yield shown(statistic.metric, f"{statistic.name}, ms", ours, found[0] if len(found) == 1 else None, why)
    yield shown(
        "Output tokens a second",
        "Sum of output / Sum of latency",
        _pace(_totals(answered)[OUTPUT], sum(times[LATENCY])),
        _pace(sum(points[Statistic(OUTPUT)]), sum(points[Statistic(LATENCY)])),
    )
    yield shown(
        _QUOTA_USE.metric,
        f"highest Sum in {counted(grain // 60, 'minute')}",
        None,
        max(points[_QUOTA_USE], default=None),
        "It is not headroom: throttling counts the max_tokens that a call reserves, and this does not.",
    )


def _pace(tokens: float, milliseconds: float) -> float | None:
    return 1000 * tokens / milliseconds if tokens and milliseconds else None
