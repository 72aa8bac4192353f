"""What an export says of itself: `export.json`, and the same in words."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from orchestrator.common.version import FORMAT, VERSION
from orchestrator.records.jobs import Target
from orchestrator.records.rows import Slice
from orchestrator.records.verdict import Decision
from orchestrator.report.formats.markdown import escape


@dataclass(frozen=True, kw_only=True)
class QuotaNeed:
    """Production's peak minute at the measured `max_tokens`. None is unknown."""

    tokens_per_call: int
    tokens_per_minute: int | None
    requests_per_minute: int | None


@dataclass(frozen=True, kw_only=True)
class Export:
    """The record of an exported request, as in `export.json`.

    `not_final` says what keeps the candidate from a final GO. `files` has the SHA-256 of each other file.
    """

    format: int = FORMAT
    version: str = VERSION
    evaluation: str
    candidate: str
    run: str
    at: datetime
    slice: Slice
    sandbox: bool
    verdict: Decision | None
    final: bool
    not_final: str | None
    signed_by: str | None
    variant: str
    model: str
    region: str
    target: Target
    max_tokens: int
    advised_max_tokens: int | None
    quota: QuotaNeed | None
    context: tuple[str, ...]
    past_cases: int
    files: dict[str, str]

    @property
    def standing(self) -> str:
        word = "a final GO" if self.final else "a GO that is NOT FINAL" if self.verdict == "GO" else "no GO"
        sandbox = ["SANDBOX: no real model was measured."] if self.sandbox else []
        return " ".join(filter(None, [*sandbox, f"{self.candidate} has {word} in run {self.run}.", self.not_final]))


_USE = """
## Use

With Python 3.15, `pip install -r requirements.txt`, and put `evaluated/` where your code can import it.

```python
import boto3
import evaluated

client = boto3.client("bedrock-runtime", region_name={region!r})
answer = evaluated.answer(client, "the case's text"{context})
print(answer.items, answer.problem)
```

An answer with a `problem` counted as a miss: send that case to a person. `evaluated.request` and `evaluated.read` are
the two halves of the call. `evaluated/__init__.py` says how to pass photos, documents and earlier turns.

The run vouches for these files as they are, so change a template in the evaluation and export again.
`export.json` has the facts above, and each file's SHA-256.
"""


def readme(export: Export) -> str:
    names = dict.fromkeys(export.context, "...")
    use = _USE.format(region=export.region, context=f", context={names!r}" if names else "")
    facts = "".join(f"- {escape(fact)}\n" for fact in _facts(export))
    return f"# {escape(export.evaluation)}\n\n**{escape(export.standing)}**\n\n{facts}{use}"


def _facts(export: Export) -> Iterator[str]:
    rows = "hold-out" if export.slice == "holdout" else "working sample"
    signed = f", against the criterion that {export.signed_by} signed" if export.signed_by else ""
    yield f"Measured on {export.at:%Y-%m-%d}, on the {rows}{signed}."
    yield f"Model: {export.model}, called in {export.region}. It may run in {', '.join(export.target.destinations)}."
    if export.target.retirement:
        yield f"AWS is retiring it: {export.target.retirement}."
    if export.target.profile_arn != export.model:
        yield (
            f"The run called it through {export.target.profile_arn}, which cleanup removes. To see production's "
            "cost apart, make an application inference profile of your own and pass it as model_id."
        )
    advice = export.advised_max_tokens
    other = f" The answers' lengths suggest {advice:,}, which was not run." if advice else ""
    yield f"max_tokens: {export.max_tokens:,}.{other if advice != export.max_tokens else ''}"
    yield _quota(export)
    if export.past_cases:
        yield (
            f"evaluated/past_cases.json holds {export.past_cases:,} rows of the history, which prompts draw on. "
            "It is kept out of git, so deploy it another way."
        )


def _quota(export: Export) -> str:
    if (need := export.quota) is None:
        return "Quota: unknown, since no reply counted its tokens."
    if need.tokens_per_minute is None:
        return (
            f"Quota: {need.tokens_per_call:,} tokens for each call of the peak minute. "
            "Set quota.peak_calls_per_minute for the total."
        )
    limit = export.target.limits.tokens_per_minute
    had = f" The account had {math.floor(limit):,} tokens a minute." if limit is not None else ""
    wanted = f"{need.tokens_per_minute:,} tokens and {need.requests_per_minute:,} requests"
    return f"Quota to ask for: at least {wanted} a minute.{had}"
