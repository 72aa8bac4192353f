"""`prompt`."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from msgspec import Meta

from orchestrator.config.keys.history_keys import TableSettings
from orchestrator.config.keys.value_types import Amount, Count, Rate, Text, about

PromptVersion = Annotated[
    str,
    Meta(
        pattern=r"^arn:aws[a-z-]*:bedrock:[a-z0-9-]+:\d{12}:prompt/[0-9a-zA-Z]{10}:\d{1,5}$",
        examples=["arn:aws:bedrock:ap-southeast-2:111122223333:prompt/ABCDEFGHIJ:2"],
    ),
]


@dataclass(frozen=True, slots=True, kw_only=True)
class ExampleSettings:
    nearest: Annotated[int, Meta(ge=1, le=100), about("How many of the most similar past cases a prompt gets.")]


@dataclass(frozen=True, slots=True, kw_only=True)
class CatalogueSettings(TableSettings):
    path: Annotated[str, about("A table. Without one, `nearest` chooses among the history's labels.")] = ""
    nearest: Annotated[
        Annotated[int, Meta(ge=1, le=1000)] | None, about("A prompt gets only this many entries, the likeliest first.")
    ] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class GuardrailSettings:
    id: Annotated[Text, about("Its id or ARN.")]
    version: Annotated[
        Annotated[str, Meta(pattern="^[1-9][0-9]{0,7}$", examples=["3"])] | Count,
        about("A numbered version. The draft can change unseen, so no verdict can be about it."),
    ]


@dataclass(frozen=True, slots=True, kw_only=True)
class PromptSettings:
    system: Annotated[Text | None, about("The system prompt's Jinja2 template.")] = None
    user: Annotated[Text | None, about("The user prompt's template. Needed here or in each candidate.")] = None
    catalogue: Annotated[Text | CatalogueSettings | None, about("A table that templates see as `catalogue`.")] = None
    examples: Annotated[
        ExampleSettings | None, about("Past cases that templates see as `examples`, each with `text` and `truth`.")
    ] = None
    answer_field: Annotated[
        Text | None, about("The answer's key in the reply's JSON. Without it, the whole reply is the answer.")
    ] = None
    item_field: Annotated[
        Text | None, about('The key of each item\'s label, for answers such as `[{"part": "IMP-3", "qty": 1}]`.')
    ] = None
    answer_schema: Annotated[
        Text | None, about("A JSON Schema file for `valid`. By default, one that fits the answer's fields.")
    ] = None
    max_tokens: Annotated[Count | None, about("The cap on an answer. Needed here or in each candidate.")] = None
    temperature: Annotated[Amount | None, about("Sent only if set.")] = None
    top_p: Annotated[Rate | None, about("Sent only if set.")] = None
    stop_sequences: Annotated[tuple[Text, ...] | None, about("Sent only if set.")] = None
    model_fields: Annotated[dict[str, Any] | None, about("Sent as `additionalModelRequestFields`.")] = None
    structured_output: Annotated[bool | None, about("The harness holds the model to the schema.")] = None
    cache: Annotated[bool | None, about("The harness puts a cache point after the system prompt.")] = None
    managed: Annotated[
        PromptVersion | None,
        about("The ARN of a numbered version in Prompt Management, in place of `system` and `user`."),
    ] = None
    tool: Annotated[Text | None, about("A Converse toolSpec's JSON file. The answer is the tool's input.")] = None
    tool_choice: Annotated[
        Literal["tool", "any", "auto"] | None, about("By default `tool`, which forces the call. Some models refuse it.")
    ] = None
    guardrail: Annotated[GuardrailSettings | None, about("A call that it blocks is a miss.")] = None
    service_tier: Annotated[
        Literal["default", "flex", "priority"] | None, about("A call is priced at the tier that served it.")
    ] = None
    send_files: Annotated[bool | None, about("`false` leaves out the history's photos and documents.")] = None

    @property
    def catalogue_file(self) -> TableSettings | None:
        if isinstance(self.catalogue, str):
            return TableSettings(path=self.catalogue)
        return self.catalogue if self.catalogue and self.catalogue.path else None

    @property
    def excerpt(self) -> int | None:
        return self.catalogue.nearest if isinstance(self.catalogue, CatalogueSettings) else None

    @property
    def retrieves(self) -> bool:
        """Whether a prompt draws on the pool of past cases."""
        return bool(self.examples or self.excerpt)

    @property
    def thinking_budget(self) -> int:
        """The tokens that `max_tokens` must exceed. Interleaved thinking's budget spans turns, so it sets none."""
        fields = self.model_fields or {}
        match fields.get("thinking") or fields.get("reasoning_config"):
            case {"type": "enabled", "budget_tokens": int(budget)}:
                return 0 if "interleaved-thinking" in str(fields.get("anthropic_beta")) else budget
        return 0
