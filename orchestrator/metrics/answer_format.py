"""How a reply is to be read."""

from dataclasses import dataclass
from typing import Any, Literal

from orchestrator.common.labels import NO_ALIASES, Aliases


@dataclass(frozen=True, kw_only=True)
class AnswerFormat:
    """Where a reply holds its answer. With a `separator` the answer is a list; without, one label."""

    field: str | None
    separator: str | None
    further_fields: tuple[str, ...]
    schema: dict[str, Any] | None
    item_field: str | None = None
    aliases: Aliases = NO_ALIASES
    free_text: Literal[True] | None = None
    unreferenced: Literal[True] | None = None
    """Whether a job's dataset leaves out the reference. A custom metric needs one, even if there is no truth."""
