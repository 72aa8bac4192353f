"""Figures measured on one candidate. None always means unknown, never zero."""

from dataclasses import dataclass, field
from typing import Literal

from orchestrator.records.caveats import Caveat

CacheInInput = Literal["shown", "possible"]


@dataclass(frozen=True, kw_only=True)
class Reading:
    """A figure with its uncorrected one-sided 95% bounds.

    Unscored rows count as the worst value in `estimate` and as the best in `best_case`; the bounds take
    whichever is wider. `hits` counts the rows that scored 1, where every score is 0 or 1.
    """

    estimate: float | None
    best_case: float | None = None
    lower: float | None = None
    upper: float | None = None
    rows: int
    unscored: int = 0
    hits: int | None = None


@dataclass(frozen=True, kw_only=True)
class Spread:
    """A traffic-weighted distribution over the `rows` that have a value. A timed-out percentile is None."""

    rows: int
    mean: float | None
    p50: float | None
    p95: float | None


@dataclass(frozen=True, kw_only=True)
class Performance:
    """Tokens, seconds and USD for one category, or for the traffic-weighted whole.

    `input_tokens` includes cache reads and writes. `latency` is our own time for the attempt that
    succeeded and for the model's own timeouts and errors before it; `with_retries` adds other failures and pauses.
    """

    category: str | None
    input_tokens: Spread | None
    cache_read_tokens: Spread | None
    cache_write_tokens: Spread | None
    output_tokens: Spread | None
    latency: Spread | None
    service_latency: Spread | None
    with_retries: Spread | None
    first_token: Spread | None
    tokens_per_second: Spread | None
    cost: Spread | None


@dataclass(frozen=True, kw_only=True)
class Counts:
    """How many calls were made, and how they ended.

    `requests` are rows asked about and `attempts` calls on the wire; `outcomes` sums to `requests`.

    An attempt that has `broken_off` gave no token count, and an answer with `zero_tokens` none to believe.
    `blocked` counts a guardrail's blocks by category.
    """

    requests: int
    attempts: int
    throttles: int
    errors: int
    outcomes: dict[str, int]
    broken_off: int = 0
    zero_tokens: int = 0
    blocked: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Step:
    """One line of arithmetic that a reader can redo: `working` holds the inputs, and `result` the answer."""

    label: str
    working: str
    result: str


@dataclass(frozen=True, kw_only=True)
class CacheCost:
    """USD a call as `measured`, and with a `cold` cache. Production pays the first if its cache `stays_warm`."""

    measured: float
    cold: float | None
    stays_warm: bool


@dataclass(frozen=True, kw_only=True)
class Cost:
    """Harness spend in USD, and in the user's `currency` at a given exchange rate.

    `caveat` is why it is unknown, and `note` says that in words.
    """

    per_call: float | None
    per_week: float | None
    run: float | None
    currency: str | None = None
    per_usd: float | None = None
    metered_calls: int = 0
    cache: CacheCost | None = None
    caveat: Caveat | None = None
    note: str | None = None
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Demand:
    """Quota taken by one call and by the peak minute. `share` is of the limit that binds first."""

    max_tokens: int
    reserved_per_call: float
    settled_per_call: float | None
    reserved_per_minute: float | None
    settled_per_minute: float | None
    share: float | None


@dataclass(frozen=True, kw_only=True)
class QuotaInputs:
    """What the demand was worked out from. Tokens are of one call, and the charged ones leave out cache reads."""

    input_tokens: float
    charged_input_tokens: float
    output_tokens: float
    p99_output_tokens: float
    peak_calls_per_minute: float | None
    use_and_limit: dict[str, tuple[float, float]]
    limits_source: str
    thinking_budget: int = 0


@dataclass(frozen=True, kw_only=True)
class Quota:
    """Demand as configured and at the advised `max_tokens`, which cuts `advised_cuts` of the answers."""

    burndown: float | None
    configured: Demand
    advised: Demand
    advised_cuts: float
    inputs: QuotaInputs | None = None
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Operations:
    """All that the harness measured. `performance` starts with the whole, then has each category.

    `cache_in_input` is set where the service's input count is shown to, or may, include cached tokens.
    """

    counts: Counts
    performance: tuple[Performance, ...]
    cost: Cost
    quota: Quota | None
    places: tuple[str, ...] = ()
    cache_in_input: CacheInInput | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Worth:
    """The lift over the baseline on one metric, as money a year. Higher is better in both.

    Each point of lift avoids a hundredth of `calls_per_week` in misses, and is worth `per_point` a year.
    `scaled_misses` are today's misses a week, where those are taken to fall in step with wrong answers.
    """

    metric: str
    baseline: float
    baseline_measured: bool
    lift: Reading
    annual: Reading
    break_even: float | None
    scaled_misses: float | None = None
    calls_per_week: float = 0
    per_point: float = 0
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Value:
    """The business case, and the link in it that the run could not test. `annual` is the lower of its two values."""

    currency: str
    investment: float | None
    annual: Reading | None = None
    from_match: Worth
    from_missing: Worth | None
    assumption: str = ""
