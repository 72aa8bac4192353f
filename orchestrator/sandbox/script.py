"""What the sandbox is told to do differently: scripted answers, faults, quotas and accounts."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

lazy import msgspec

from orchestrator.common.errors import InputError

ACCOUNT = "000000000000"
THROTTLED_JOB = "Encountered throttling exception while serving the request for model"

FaultKind = Literal[
    "throttle",
    "internal",
    "unavailable",
    "model_timeout",
    "model_error",
    "hang",
    "trickle",
    "stream_error",
    "drop",
    "bad_crc",
    "early_end",
]
# Every kind but `hang` and `trickle`, which only a client with a short timeout notices.
MIXED_FAULTS: tuple[FaultKind, ...] = (
    "throttle",
    "internal",
    "unavailable",
    "model_timeout",
    "model_error",
    "stream_error",
    "drop",
    "bad_crc",
    "early_end",
)


@dataclass(frozen=True, kw_only=True)
class Rule:
    """What every rule has. It selects by substrings of the base model id and prompt; "" selects all.

    Of what it selects, a rule lets the first `after` go by, then acts on a seeded share `rate`,
    at most `times` times. The counts start again when the script is assigned.
    """

    model: str = ""
    prompt: str = ""
    after: int = 0
    times: int | None = None
    rate: float = 1.0

    def __post_init__(self) -> None:
        if not 0 <= self.rate <= 1:
            raise InputError(f"A sandbox rule has rate {self.rate}. Give a share from 0 to 1.")


@dataclass(frozen=True, kw_only=True)
class Reply(Rule):
    """A model's reply, in Converse and in jobs. Each field comes from the first rule setting it.

    `text=""` gives empty content. `usage` overrides Converse's own fields, such as `inputTokens`.
    Where there is a tool, a `text` that is a JSON object is its input. `tier` is the service tier that serves it.
    """

    text: str | None = None
    reasoning: str | None = None
    stop_reason: str | None = None
    usage: Mapping[str, int] | None = None
    delay: float | None = None
    first_token_delay: float | None = None
    tier: str | None = None


@dataclass(frozen=True, kw_only=True)
class Fault(Rule):
    """An AWS error from any operation. `operation` may hold wildcards; `key` is part of an S3 key.

    With `lose_reply` the operation takes effect, and the connection closes with no answer.
    """

    operation: str = "*"
    service: str = ""
    key: str = ""
    code: str = "AccessDeniedException"
    message: str = "The sandbox was scripted to refuse this request."
    status: int | None = None
    lose_reply: bool = False


@dataclass(frozen=True, kw_only=True)
class ModelFault(Rule):
    """A Converse or ConverseStream failure, of a kind drawn from `kinds`.

    `max_consecutive` caps the failures in a row for one prompt on one model.
    """

    kinds: Sequence[FaultKind] = MIXED_FAULTS
    max_consecutive: int | None = None
    hang_seconds: float = 600.0
    stream_error: str = "throttlingException"


@dataclass(frozen=True, kw_only=True)
class Job(Rule):
    """How a job runs. `model` selects by the model under test or the judge; `prompt` by any row."""

    kind: Literal["programmatic", "judge", "human"] | None = None
    seconds: float | None = None
    stop_seconds: float | None = None
    failure: str | None = None
    shuffle: bool | None = None
    files: int | None = None
    prefixed_names: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Score(Rule):
    """A row's score in a job's output. `metric` is named with or without `Builtin.`."""

    metric: str = ""
    result: float | str | None = None


@dataclass(frozen=True, kw_only=True)
class RowFault(Rule):
    """Damage to a row of a job's output."""

    kind: Literal["missing", "duplicate", "corrupt", "no_scores", "no_result"]
    job: Literal["programmatic", "judge", "human"] | None = None


@dataclass(frozen=True, kw_only=True)
class Quota:
    """Limits on each matching model for one sliding window. A limit left out is not enforced.

    A call reserves its input plus `maxTokens`, then settles at its input plus its output times `burndown`.
    A limit of 0 also fails jobs. Service Quotas lists them scaled to a minute, as an applied value,
    only as a default, or not at all. `tokens_per_day` is listed, and enforced only at zero.
    """

    model: str = ""
    tokens: int | None = None
    requests: int | None = None
    window_seconds: float = 60.0
    tokens_per_day: int | None = None
    burndown: float | None = None
    listed: Literal["applied", "default", "absent"] = "applied"
    names_provider: bool = True


@dataclass(frozen=True, kw_only=True)
class Guardrail:
    """A guardrail that blocks a prompt or reply with the phrase of one of its `topics`, and hides `masks`.

    With a `profile`, it works across Regions.
    """

    id: str
    version: str = "1"
    topics: Mapping[str, str] = field(default_factory=dict)
    masks: str = ""
    profile: str = ""


@dataclass(frozen=True, kw_only=True)
class Script:
    """All that a sandbox is told to do. The fields that list models hold substrings of base model ids."""

    seed: int = field(default=0, doc="Seeds every `rate`, mix and shuffle.")
    replies: Sequence[Reply] = ()
    faults: Sequence[Fault] = ()
    model_faults: Sequence[ModelFault] = ()
    quotas: Sequence[Quota] = field(default=(), doc="Without one, generous values are listed and none is enforced.")
    delay: float | None = field(default=None, doc="Seconds for a call. By default 2 or 4 ms, by model.")
    count_tokens: bool = field(default=True, doc="Whether CountTokens is served. It takes base ids.")
    cache_minimum_tokens: int = field(default=0, doc="A shorter prefix is not cached.")
    guardrails: Sequence[Guardrail] | None = field(default=None, doc="By default all exist, and block nothing.")
    prompts: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, doc="GetPrompt's variants, by `ID:version`.")

    jobs: Sequence[Job] = field(default=(), doc="A job's results and duration are fixed when it is created.")
    scores: Sequence[Score] = field(default=(), doc="For supplied answers, `model` selects by the job's source label.")
    row_faults: Sequence[RowFault] = ()
    job_seconds: float = 0.2
    fail_concurrent_jobs: bool = field(default=False, doc="Throttling fails a job that shares a model with another.")
    most_running_jobs: int = 20
    jobs_need_wide_role: bool = field(default=False, doc="A job's role needs `InvokeModel` on `*`.")

    reject_temperature: Sequence[str] = ("opus-4-7", "opus-4-8", "opus-5", "sonnet-5")
    reject_forced_tool: Sequence[str] = ("fable-5-1", "fable-5-2", "opus-5-5", "sonnet-5-5", "llama")
    reject_tiers: Sequence[str] = ("claude", "gpt-5", "gpt-6", "grok")
    reject_images: Sequence[str] = ("nova-micro", "llama3-1", "mistral-large")
    legacy_models: Sequence[str] = field(default=("claude-v2", "claude-instant"), doc="Refused as Legacy.")
    unknown_models: Sequence[str] = field(default=(), doc="Do not exist.")
    unentitled_models: Sequence[str] = field(default=(), doc="Are not available to the account.")
    unsubscribed_models: Sequence[str] = field(default=(), doc="Lack a Marketplace agreement.")
    profile_only_models: Sequence[str] = field(default=(), doc="Have no on-demand throughput.")

    today: str | None = field(default=None, doc="The day on which lifecycles are read. By default the catalogue's.")
    new_account: bool = field(default=False, doc="Refuses Legacy models, and Anthropic's for want of the form.")
    retention_mode: str = field(default="inherit", doc="Fable needs `aws_review`.")
    denied_regions: Sequence[str] = field(default=(), doc="A service control policy denies these.")
    cross_model_tokens_per_day: int | None = field(default=None, doc="Listed in Service Quotas.")

    account: str = field(default=ACCOUNT, doc="The caller's. Call `provision` again for a role in it.")
    profiles: Mapping[str, Sequence[str]] = field(default_factory=dict, doc="Existing profiles' model ARNs, by ARN.")
    page_size: int | None = field(default=None, doc="Small pages from the sandbox's own list calls, and S3's.")
    empty_first_page: bool = field(default=False, doc="From the sandbox's own list calls.")
    metric_offsets: Mapping[str, float] = field(default_factory=dict, doc="Added to a CloudWatch metric's Sum.")
    bill_arrived: bool = field(default=True, doc="False gives no costs.")
    cost_tags_active: bool = field(default=True, doc="False leaves all spend untagged.")

    @classmethod
    def read(cls, path: Path) -> Script:
        """Load a script from JSON with these same field names. `NaN` is allowed as a score."""
        try:
            given = json.loads(path.read_bytes())
            script = msgspec.convert(given, cls)
        except (OSError, ValueError, msgspec.ValidationError) as error:
            raise InputError(f"{path}: cannot read this sandbox script: {error}") from error
        if unknown := list(_unknown_keys(given, asdict(script), "$")):
            raise InputError(
                f"{path}: a sandbox script has no key {', '.join(unknown)}. docs/sandbox.md lists the keys."
            )
        return script

    def write(self, path: Path) -> None:
        """Save the script as JSON, for a sandbox in another process."""
        path.write_text(json.dumps(asdict(self)))

    def quota(self, model: str) -> Quota:
        """The first quota that selects a base model id, else one that limits nothing."""
        return next((quota for quota in self.quotas if quota.model in model), Quota())


def among(model: str, fragments: Sequence[str]) -> bool:
    """Whether one of a script's lists of models names this one."""
    return any(fragment in model for fragment in fragments)


def _unknown_keys(given: object, understood: object, where: str) -> Iterator[str]:
    if isinstance(given, dict) and isinstance(understood, dict):
        for key, value in given.items():
            if key in understood:
                yield from _unknown_keys(value, understood[key], f"{where}.{key}")
            else:
                yield f"{where}.{key}"
    elif isinstance(given, list) and isinstance(understood, list | tuple):
        for index, (value, twin) in enumerate(zip(given, understood, strict=True)):
            yield from _unknown_keys(value, twin, f"{where}[{index}]")
