"""One candidate, with its overrides applied and its templates read."""

import json
from dataclasses import dataclass, fields, replace
from typing import Any

from orchestrator.config.keys.candidate_keys import CandidateSettings, Rates
from orchestrator.config.keys.history_keys import TableSettings
from orchestrator.config.keys.prompt_keys import PromptSettings
from orchestrator.config.settings import Settings
from orchestrator.metrics.answer_format import AnswerFormat
from orchestrator.records.attachments import Turn

ANSWER_KEYS = ("answer_field", "item_field", "answer_schema")
"""The keys of `prompt` that say how an answer is read. The others apply only to a Bedrock model."""


@dataclass(frozen=True, kw_only=True)
class Content:
    """The hash of the answers or the code that a candidate brings, and the names of any scores that come along."""

    hash: str
    scores: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A candidate with its overrides applied. `system` and `user` are the templates' text.

    `tool` is a toolSpec, `turns` are a managed prompt's, and `attached` names what it is sent of a row beside its text.
    """

    name: str
    settings: CandidateSettings
    prompt: PromptSettings
    system: str
    user: str
    max_tokens: int
    catalogue: TableSettings | None
    answer: AnswerFormat
    content: Content | None = None
    tool: dict[str, Any] | None = None
    turns: tuple[Turn, ...] = ()
    attached: tuple[str, ...] = ()

    @property
    def beyond_one_text(self) -> list[str]:
        """The parts of its request that could alter an answer, and that no evaluation job can send."""
        own = {"a tool": self.tool, "a guardrail": self.prompt.guardrail, "example turns": self.turns}
        return [*self.attached, *(name for name, part in own.items() if part)]

    @property
    def rates(self) -> Rates | None:
        """Those of the service tier that it asks for."""
        rates = self.settings.usd_per_million
        return rates and rates.at_tier(self.prompt.service_tier)

    @property
    def model(self) -> str:
        """Empty for a candidate that is no Bedrock model."""
        return self.settings.model or ""

    @property
    def origin(self) -> dict[str, object]:
        """What gives the answers of a candidate that is no model. A file's name and place are no part of that."""
        settings, content = self.settings, self.content and self.content.hash[:16]
        if settings.answers:
            return {"answers": content, "blank": "empty_list" if settings.answers.blank == "empty_list" else None}
        return {"function": content, "version": settings.version, "timeout_seconds": settings.timeout_seconds}

    @property
    def is_priced(self) -> bool:
        rates = self.rates
        return rates is not None and not (self.prompt.guardrail and rates.guardrail_units is None)

    @property
    def traits(self) -> dict[str, object]:
        """Each thing in which one candidate can differ from another, or from its earlier self."""
        prompt = {f.name: getattr(self.prompt, f.name) for f in fields(self.prompt)}
        del prompt["system"], prompt["user"], prompt["tool"]
        if not self.model:
            return self.origin | {key: prompt[key] for key in (*ANSWER_KEYS, "examples")}
        return {
            "model": self.settings.model,
            "system template": self.system,
            "user template": self.user,
            "tool template": self.tool and json.dumps(self.tool),
            "attachments": self.attached,
        } | prompt

    @property
    def inference(self) -> dict[str, Any]:
        """The parameters in Converse's form, which jobs take too. Only those that the user set."""
        sampling = {
            "maxTokens": self.max_tokens,
            "temperature": self.prompt.temperature,
            "topP": self.prompt.top_p,
            "stopSequences": list(self.prompt.stop_sequences or ()) or None,
        }
        extra = {"additionalModelRequestFields": self.prompt.model_fields} if self.prompt.model_fields else {}
        return {"inferenceConfig": {k: v for k, v in sampling.items() if v is not None}, **extra}


def effective_prompt(settings: Settings, candidate: str) -> PromptSettings:
    own = settings.candidates[candidate].prompt
    overrides = {f.name: getattr(own, f.name) for f in fields(own) if getattr(own, f.name) is not None}
    prompt = replace(settings.prompt, **overrides)
    if settings.candidates[candidate].model:
        return prompt
    # A function is shown examples only if it asks for them itself.
    return PromptSettings(**{key: getattr(prompt, key) for key in ANSWER_KEYS}, examples=own.examples)
