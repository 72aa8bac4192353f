"""What a function that is a candidate is given, and what it may return."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field

from orchestrator.records.attachments import Turn
from orchestrator.records.pool import ShownCase


@dataclass(frozen=True, slots=True)
class CaseFile:
    """A photo or a document, with a `format` such as "png" or "pdf". A name could give the truth away."""

    format: str
    content: bytes = field(repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Case:
    """A row without its truth. `context` has the variables of `history.context`.

    `examples` has the nearest past cases, if the candidate sets its own `prompt.examples`. `turns` are the earlier
    ones of the conversation, each with a `role` and a `text`.
    """

    id: str
    text: str
    context: Mapping[str, str]
    examples: tuple[ShownCase, ...] = ()
    images: tuple[CaseFile, ...] = ()
    documents: tuple[CaseFile, ...] = ()
    turns: tuple[Turn, ...] = ()


@dataclass(frozen=True, slots=True)
class Response:
    """An answer with what it took: both token counts, its cost, or all three."""

    answer: object
    _: KW_ONLY
    input_tokens: int | None = None
    output_tokens: int | None = None
    usd: float | None = None
