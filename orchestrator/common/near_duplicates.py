"""Texts that differ only in what a machine stamps on them: a date, a time or a serial number."""

import re

from orchestrator.common.text import canonical

LEAST_WORDS = 2
"""With fewer words than this beside it, a stamp is the substance of the text."""

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)(?:day|s|sday|nesday|rs|rsday|urday)?\.?,? "
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATES = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)",
    rf"{_DAY}[-/ ]{_MONTH}(?:,?[-/ ](?:\d{{4}}|\d\d(?!:)))?(?!\w)",
    rf"{_MONTH} {_DAY}(?:,? \d{{4}})?(?!\w)",
)
_ZONE = r"utc|gmt|(?:[aceimnpbhjks]|a[cekw]|nz|ce|ee|hk|sa)[sd]t|[ce]et"
_TIME = rf"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m\b)?(?:z\b| ?[+-]\d\d:?\d\d| (?:{_ZONE})\b)?"
_SERIALS = (r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", r"(?=[a-f]*\d)[0-9a-f]{12,}", r"[a-z]*\d{6,}(?:[.t]\d+z?)?")
_STAMP = re.compile(
    rf"\b(?=\w)(?:(?:{_WEEKDAY})?(?:{'|'.join(_DATES)})(?:[t:_ ]{_TIME})?|{_TIME}|{'|'.join(_SERIALS)})",
)
# No stamp has a space this far from its digits. So what lies beyond such a space need not be searched.
_PROSE = re.compile(r"((?:^| (?<=\D{25}))\D*(?:$| (?=\D{24})))")
_WORD = re.compile(r"[^\W\d_]+")
_UNSPACED_LETTER = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")
_LETTERS_AND_DIGITS = re.compile(r"[^\W_]+")


def words_in(text: str) -> list[str]:
    """Its runs of letters and digits."""
    return _LETTERS_AND_DIGITS.findall(text)


def near_duplicate_key(text: str) -> str:
    """Equal for near-duplicates. A text with no stamp is its own key, case and spacing aside.

    Other numbers, such as a reading or the name PU-120, may decide the answer, so they tell texts apart.
    """
    plain = canonical(text)
    key = without_stamps(plain)
    return key if key == plain or word_count(key) >= LEAST_WORDS else plain


def without_stamps(plain: str) -> str:
    """A canonical text with `#` for each stamp."""
    parts = _PROSE.split(plain)
    parts[::2] = [part and _STAMP.sub("#", part) for part in parts[::2]]
    return "".join(parts)


def word_count(text: str) -> int:
    """Runs of letters. In a script that is written without spaces, two letters count as a word."""
    return len(_WORD.findall(text)) + len(_UNSPACED_LETTER.findall(text)) // 2
