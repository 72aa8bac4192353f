"""How a reply is to be read."""

from dataclasses import dataclass
from typing import Any, Literal

from orchestrator.common.labels import NO_ALIASES, Aliases, plain_number, ungrouped


@dataclass(frozen=True, kw_only=True)
class AnswerFormat:
    """Where a reply holds its answer. With a `separator` the answer is a list; without, one label."""

    field: str | None
    separator: str | None
    further_fields: tuple[str, ...]
    schema: dict[str, Any] | None
    item_field: str | None = None
    aliases: Aliases = NO_ALIASES
    plain_numbers: Literal[True] | None = None
    free_text: Literal[True] | None = None
    unreferenced: Literal[True] | None = None
    """Whether a job's dataset leaves out the reference. A custom metric needs one, even if there is no truth."""

    def label(self, item: str) -> str:
        """An item of a reply, with its number read as the truths' are."""
        return plain_number(ungrouped(item, self.separator)) if self.plain_numbers else item

    def splittable(self, text: str) -> str:
        """A reply's list, with no separator left inside a number."""
        return ungrouped(text, self.separator) if self.plain_numbers else text
