"""What makes two rows alike: they ask the same thing, or they come from one group."""

from collections.abc import Sequence
from functools import lru_cache

from orchestrator.common.near_duplicates import near_duplicate_key
from orchestrator.common.text import canonical, digest
lazy from orchestrator.records.rows import Row

_remembered_key = lru_cache(maxsize=200_000)(near_duplicate_key)


def text_key(row: Row) -> str:
    """Equal for rows that ask the same thing: the same words, with the same files and earlier turns."""
    if not has_columns_beside_text(row):
        return words_key(row)
    files = sorted(file.likeness for file in row.files or ())
    return f"{words_key(row)}\0{digest([files, [_remembered_key(turn.text) for turn in row.turns or ()]])}"


def words_key(row: Row) -> str:
    return _remembered_key(row.text)


def has_columns_beside_text(row: Row) -> bool:
    return row.files is not None or row.turns is not None


def group_key(row: Row) -> str:
    """Empty for a row in no group."""
    return canonical(row.group) if row.group else ""


def cluster_numbers(rows: Sequence[Row]) -> dict[str, tuple[int, int]]:
    """By row id, a number shared with its near-duplicates and one shared with its group. Empty if none is shared."""
    texts: dict[str | int, int] = {}
    groups: dict[str | int, int] = {}
    numbers = {
        row.id: (texts.setdefault(text_key(row) or n, n), groups.setdefault(group_key(row) or n, n))
        for n, row in enumerate(rows)
    }
    return {} if len(texts) == len(groups) == len(rows) else numbers
