"""What a case brings beside its text: earlier turns, photos and documents."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

MOST_PHOTO_TOKENS = 4800
"""Models shrink a large photo before they read it."""

PACKED_FORMATS = ("pdf", "doc", "docx", "xls", "xlsx")
"""Compressed, so a file's size sets no limit to its tokens."""


class Turn(NamedTuple):
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Attachment:
    """A photo or a document. Its bytes stay on disk, at `path` within the history's folder of files.

    `likeness` is a hash of its size and its start, which is enough to find copies. Only the files of drawn rows are
    read whole, so only they have a `sha256`, a `format` by Converse's name, and an estimate of their `tokens`.
    A `thumbnail` is a data URI, and only a run's own copy of the rows has one.
    """

    kind: Literal["photo", "document"]
    path: str
    likeness: str
    sha256: str = ""
    format: str = ""
    tokens: int = 0
    thumbnail: str = ""

    @property
    def most_tokens(self) -> int:
        """For a spending cap. That is a token for each byte of a text file, and no limit for a packed one."""
        return MOST_PHOTO_TOKENS if self.kind == "photo" else max(4 * self.tokens, MOST_PHOTO_TOKENS)
