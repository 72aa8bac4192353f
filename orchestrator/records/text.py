"""What makes two texts the same, and short safe names for any text."""

import hashlib
import re
import unicodedata

import msgspec


def canonical(text: str) -> str:
    """`text` with case and spacing set aside. Labels, categories and headers are compared in this form."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def digest(value: object) -> str:
    """The SHA-256 of a record or any JSON-like value, whatever the order of its keys."""
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()


def slug(text: str, length: int = 40) -> str:
    """Lower-case letters, digits and single hyphens: valid as a file, job, profile or tag name.

    A text that had to be altered gains a piece of its hash, so different texts keep different slugs.
    """
    plain = re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")
    if plain == text and 0 < len(plain) <= length:
        return plain
    return f"{plain[: length - 7].rstrip('-')}-{digest(text)[:6]}".lstrip("-")


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun: "1 row", "1,200 rows"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
