"""What makes two texts the same, and short safe names for any text."""

import hashlib
import re
import unicodedata
from typing import Any

import msgspec

# Control characters, line and paragraph separators, bidirectional overrides, and what XML cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def canonical(text: str) -> str:
    """`text` with case and spacing set aside. Labels, categories and headers are compared in this form."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def as_list(items: tuple[str, ...]) -> tuple[str, ...]:
    """The items of a list, where "none" alone is an empty one. A model's, the truth's and people's are read alike."""
    return () if set(map(canonical, items)) == {"none"} else items


def storable(text: str) -> str:
    """`text` without the lone surrogates that JSON can carry and UTF-8 cannot."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def digest(value: object) -> str:
    """The SHA-256 of a record or any JSON-like value, whatever the order of its keys."""
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()


def stated(value: object) -> Any:
    """A record as JSON's types, for hashing: 300.0 is 300, and an unset key (or a later version's) is left out."""
    plain = msgspec.to_builtins(value)
    if isinstance(plain, float) and plain.is_integer():
        return int(plain)
    if isinstance(plain, dict):
        return {key: stated(item) for key, item in plain.items() if item not in (None, {}, [], ())}
    return [stated(item) for item in plain] if isinstance(plain, list | tuple) else plain


def slug(text: str, length: int = 40) -> str:
    """Lower-case letters, digits and single hyphens: valid as a file, job, profile or tag name.

    A text that had to be altered gains a piece of its hash, so different texts keep different slugs.
    """
    plain = re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")
    if plain == text and 0 < len(plain) <= length:
        return plain
    return f"{plain[: length - 7].rstrip('-')}-{digest(text)[:6]}".lstrip("-")


def printable(text: str) -> str:
    """`text` with each character that a terminal or a parser would act on spelled out. Lines and tabs stay."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def as_cell(text: str) -> str:
    """`text` for a CSV file: a spreadsheet takes what starts like a formula for one, unless an apostrophe leads."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun: "1 row", "1,200 rows"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
