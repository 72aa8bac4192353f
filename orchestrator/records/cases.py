"""What a function that is a candidate is given, and what it may return."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass

from orchestrator.records.pool import Example


@dataclass(frozen=True, slots=True, kw_only=True)
class Case:
    """A row without its truth. `context` has the variables of `history.context`.

    `examples` has the nearest past cases, if the candidate sets its own `prompt.examples`.
    """

    id: str
    text: str
    context: Mapping[str, str]
    examples: tuple[Example, ...] = ()


@dataclass(frozen=True, slots=True)
class Response:
    """An answer with what it took: both token counts, its cost, or all three."""

    answer: object
    _: KW_ONLY
    input_tokens: int | None = None
    output_tokens: int | None = None
    usd: float | None = None
