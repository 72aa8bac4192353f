"""The turns of a conversation that came before a case's text, and those that give its answer away."""

from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec

from orchestrator.common.errors import InputError
from orchestrator.common.near_duplicates import words_in
from orchestrator.common.text import canonical
from orchestrator.config.config import Config
from orchestrator.dataset.history.cells import CellError
from orchestrator.records.attachments import Turn
from orchestrator.records.rows import Row

CHANCE_SHARE = 0.02
"""The share of drawn rows in which an earlier reply may be the first to name the truth, by chance."""


class _Block(msgspec.Struct):
    text: str


class _Message(msgspec.Struct):
    role: Literal["user", "assistant"]
    content: str | list[_Block]

    @property
    def text(self) -> str:
        return self.content if isinstance(self.content, str) else "\n".join(block.text for block in self.content)


def turns_before(text: str, cell: str) -> tuple[Turn, ...]:
    """A transcript that holds the case's own text is cut there: what follows was not known when the case arrived."""
    try:
        # In a JSON or Parquet table, each item of a list is read as text.
        items = msgspec.json.decode(cell or "[]", type=list[_Message | str])
        messages = [msgspec.json.decode(item, type=_Message) if isinstance(item, str) else item for item in items]
    except (msgspec.DecodeError, RecursionError) as error:
        raise CellError(
            'the earlier turns must be a JSON list such as [{"role": "user", "content": "..."}], with text only '
            f"and the roles user and assistant. {error}."
        ) from None
    turns = [Turn(message.role, message.text.strip()) for message in messages if message.text.strip()]
    own = [at for at, turn in enumerate(turns) if turn.role == "user" and canonical(turn.text) == canonical(text)]
    return tuple(turns[: own[-1]] if own else turns)


def require_innocent_turns(config: Config, drawn: Sequence[Row]) -> None:
    """Refuse transcripts that run on to the answer."""
    if config.settings.history.turns_may_name_truth or not any(row.turns for row in drawn):
        return
    spellings = {_words(label): {_words(label)} for row in drawn for label in row.truth}
    for alias, label in config.aliases.items():
        for name in (alias, label):
            spellings.setdefault(_words(name), set()).update(map(_words, (alias, label)))
    telling = [row for row in drawn if any(_is_told(row, spellings[_words(label)]) for label in row.truth)]
    if len(telling) > max(1, CHANCE_SHARE * len(drawn)):
        raise InputError(
            f"{config.document.point_at('history', 'columns', 'messages')}: in {len(telling):,} of the {len(drawn):,} "
            f'drawn rows, such as "{telling[0].id}", an assistant\'s turn is the first to name a true label. End each '
            "transcript where its case arrived. If production does see those turns, set "
            "`history.turns_may_name_truth: true`."
        )


def _is_told(row: Row, spellings: Iterable[str]) -> bool:
    """Whether an assistant names a label before the user does."""
    naming = (turn for turn in row.turns or () if any(name.strip() and name in _words(turn.text) for name in spellings))
    first = next(naming, None)
    return first is not None and first.role == "assistant"


def _words(text: str) -> str:
    return f" {' '.join(words_in(canonical(text)))} "
