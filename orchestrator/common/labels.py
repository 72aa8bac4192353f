"""What makes two labels the same. No stored hash rests on it, so it can grow without unsigning anything."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import regex

from orchestrator.common.text import canonical

type Aliases = frozendict[str, str]
"""From the key of each alias to the key of the label that it stands for."""

NO_ALIASES: Aliases = frozendict()

_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cc}](?<![\s\x1c-\x1f])")
_FRACTION_AFTER_DIGIT = regex.compile(r"(?<=\d)(?=\p{Decomposition_Type=Fraction})")
_SMALL_DIGITS_AFTER_DIGIT = regex.compile(r"(?<=\d)(\p{No}+)")
_KEPT_AS_TEXT = regex.compile(r"""(?|="([^"]+)"|'(0[0-9]+|[=+@-][^']+))""")
_POINT_ZERO = regex.compile(r"-?(?:0|[1-9][0-9]*)\.0")
_GROUPED = regex.compile(
    r"(?P<whole>-?[1-9][0-9]{0,2}(?P<mark>[,. '\u2019])(?:[0-9]{3}(?P=mark)|(?<=,)[0-9]{2},)*[0-9]{3})"
    r"(?P<rest>(?!(?P=mark))[.,][0-9]+)?"
)
_THOUSANDS = regex.compile(r"(?<![\w./-])-?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9]|-\w)")
_ZERO_CENTS = regex.compile(r"(-?(?:0|[1-9][0-9]*))[.,]00")
_TYPOGRAPHY = {
    "'": "\u2018\u2019\u201a\u201b\u2032\u2035\u2039\u203a\u02b9\u02bb\u02bc\u00b4",
    '"': "\u201c\u201d\u201e\u201f\u2033\u2036\u00ab\u00bb\u02ba\u301d\u301e",
    "-": "\u2010\u2011\u2012\u2013\u2014\u2015\u2043\u2212",
    "/": "\u2044\u2215",
    "~": "\u301c\u223c",
    "x": "\u00d7",
}
_AS_TYPED = {ord(typeset): typed for typed, forms in _TYPOGRAPHY.items() for typeset in forms}


@lru_cache(maxsize=50_000)
def label_key(label: str) -> str:
    """`label` with case, spacing, Unicode form, typography and invisible characters set aside.

    1234.0 is 1234, and ="007" and '007, by which an export keeps a spreadsheet from making a number, are 007.
    Every other letter, accent, digit and mark still counts: 4.1 is not 4.10, nor is 10² 102.
    """
    key = _folded(label)
    return kept[1] if key.startswith(("=", "'")) and (kept := _KEPT_AS_TEXT.fullmatch(key)) else key


def _folded(label: str) -> str:
    if label.isascii() and label.isprintable():
        return without_point_zero(canonical(label))
    parts = _SMALL_DIGITS_AFTER_DIGIT.split(_FRACTION_AFTER_DIGIT.sub(" ", visible(label).translate(_AS_TYPED)))
    parts[::2] = [unicodedata.normalize("NFKC", part) for part in parts[::2]]
    return without_point_zero(unicodedata.normalize("NFC", canonical("".join(parts).translate(_AS_TYPED))))


def visible(text: str) -> str:
    return _INVISIBLE.sub("", text)


def without_point_zero(label: str) -> str:
    """1234 for 1234.0: a whole number that has been through a float. 4.10, 4.00 and 007.0 have not."""
    return label[:-2] if label.endswith(".0") and _POINT_ZERO.fullmatch(label) else label


def plain_number(label: str) -> str:
    """1230 for 1,230, 1.230, 1 230 and 1230.00. Any of them may be a code instead, which only the user knows."""
    if found := _GROUPED.fullmatch(label):
        label = found["whole"].replace(found["mark"], "") + (found["rest"] or "")
    return label[:-3] if label.endswith("00") and _ZERO_CENTS.fullmatch(label) else label


def ungrouped(text: str, separator: str | None) -> str:
    """A list without the commas inside its numbers, where commas also part its labels: 1230, 45 for 1,230, 45."""
    if separator != "," or "," not in text or text.startswith("["):
        return text
    return _THOUSANDS.sub(lambda number: number[0].replace(",", ""), plain_number(text))


def likeness_key(name: str) -> str:
    """Equal for names that differ only in typography or a closing mark."""
    return label_key(name).rstrip(".,;: \u3002")


def label_set(labels: Iterable[str], aliases: Aliases = NO_ALIASES) -> frozenset[str]:
    """The keys of `labels`, with each alias replaced by what it stands for."""
    return frozenset(aliases.get(key, key) for key in map(label_key, labels))
