"""One reply from one model: scripted where a rule says so, otherwise predicted."""

from dataclasses import dataclass, field

from orchestrator.sandbox.bedrock.catalogue import is_weak
from orchestrator.sandbox.cloud import Cloud
from orchestrator.sandbox.http.wire import Json
from orchestrator.sandbox.rule_matching import first

_CHARACTERS_PER_TOKEN = 4
_STRONG_DELAY = 0.004
_WEAK_DELAY = 0.002


@dataclass(frozen=True)
class Generation:
    """A reply, with Converse's `usage` and the seconds that it takes.

    With a `tool`, the text is that tool's input. `extra` has further fields of the reply, such as `trace`.
    """

    text: str
    reasoning: str
    stop_reason: str
    usage: dict[str, int]
    delay: float
    first_token_delay: float
    scripted: bool
    tier: str | None = None
    tool: str = ""
    extra: Json = field(default_factory=dict)


def tokens(text: str) -> int:
    """A text's length in tokens, rounded up."""
    return -(-len(text) // _CHARACTERS_PER_TOKEN)


def generate(
    cloud: Cloud, model: str, prompt: str, settings: Json, *, cache: dict[str, int] | None = None, beside: int = 0
) -> Generation:
    """Answer under Converse's `inferenceConfig`. `cache` holds the usage fields for cached input.

    `beside` counts the input tokens that are not in the prompt's text.
    """
    rules = cloud.matcher.replies.acting([model], prompt)
    scripted = first((rule.text for rule in rules), None)
    text = cloud.tutor.answer(prompt, weak=is_weak(model)) if scripted is None else scripted
    reasoning = first((rule.reasoning for rule in rules), "")
    stop_reason = "end_turn"
    for sequence in settings.get("stopSequences", []):
        if sequence and sequence in text:
            text, stop_reason = text.partition(sequence)[0], "stop_sequence"
    if "maxTokens" in settings and tokens(reasoning + text) > settings["maxTokens"]:
        room = settings["maxTokens"] * _CHARACTERS_PER_TOKEN
        reasoning, text = reasoning[:room], text[: max(room - len(reasoning), 0)]
        stop_reason = "max_tokens"

    cache = cache or {}
    usage = {
        "inputTokens": tokens(prompt) + beside - sum(cache.values()),
        "outputTokens": tokens(reasoning + text),
        **cache,
        **first((rule.usage for rule in rules), {}),
    }
    usual = first([cloud.script.delay], _WEAK_DELAY if is_weak(model) else _STRONG_DELAY)
    delay = first((rule.delay for rule in rules), usual)
    first_token_delay = first((rule.first_token_delay for rule in rules), delay / 2)
    return Generation(
        text=text,
        reasoning=reasoning,
        stop_reason=first((rule.stop_reason for rule in rules), stop_reason),
        usage={"totalTokens": sum(usage.values()), **usage},
        delay=max(delay, first_token_delay),
        first_token_delay=first_token_delay,
        scripted=scripted is not None,
        tier=first((rule.tier for rule in rules), None),
    )
