"""What the user has told `init`, and how it asks for the rest."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Literal

import msgspec

from orchestrator.common.errors import InputError, suggestion
from orchestrator.config.keys.history_keys import DateOrder

NONE = "none"
"""In place of a column's name: the history has no such column. In place of a separator: one label a row."""


@dataclass(frozen=True, kw_only=True)
class InitOptions:
    """What the user has told `init`.

    Each is the `init` option of the same name. One that is left out is found in the history, or asked for.
    """

    text: str | None = None
    truth: str | None = None
    category: str | None = None
    id: str | None = None
    baseline: str | None = None
    date: str | None = None
    images: str | None = None
    documents: str | None = None
    messages: str | None = None
    context: str | None = None
    files_folder: str | None = None
    date_order: DateOrder | None = None
    truth_kind: Literal["labels", "text"] | None = None
    truth_field: str | None = None
    list_separator: str | None = None
    blank_truth: Literal["empty_list", "unlabelled"] | None = None
    number_labels: Literal["plain", "as_written"] | None = None
    similar_labels: Literal["same", "different"] | None = None
    combine_rows: bool | None = None
    region: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    pad_short_rows: bool = False

    @property
    def columns(self) -> dict[str, str]:
        """The columns that were named, by role."""
        roles = ("text", "truth", "category", "id", "baseline", "date", "images", "documents", "messages")
        return {role: name for role in roles if (name := getattr(self, role))}


@dataclass(frozen=True, kw_only=True)
class Question:
    """Something that `init` must ask about a history.

    `choices` has each answer with a word on what it means, and `options` how to give one beforehand.
    """

    text: str
    choices: dict[str, str]
    options: str


type Ask = Callable[[Question], str]
"""Returns one of the question's choices."""


def checked_options(given: Mapping[str, object]) -> InitOptions:
    known = [field.name for field in fields(InitOptions)]
    for name in given.keys() - known:
        raise InputError(f'`init` has no option "{name}". {suggestion(name, known)}')
    try:
        return msgspec.convert(given, InitOptions)
    except msgspec.ValidationError as error:
        raise InputError(f"An option of `init` is wrong: {error}.") from None


def checked_ask(ask: Ask | None) -> Ask:
    """With nobody to ask, a question stops `init` and names the option that answers it."""

    def checked(question: Question) -> str:
        if ask is None:
            choices = "".join(f"\n  {choice}: {meaning}" for choice, meaning in question.choices.items())
            raise InputError(f"{question.text} Say which with {question.options}.{choices}")
        if (answer := ask(question)) not in question.choices:
            raise InputError(f'"{answer}" is not one of the answers. {suggestion(str(answer), question.choices)}')
        return answer

    return checked
