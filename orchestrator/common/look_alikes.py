"""Labels that may be one label written in two ways. They are never merged: only the user can say."""

import unicodedata
from collections.abc import Iterable, Mapping

import regex

from orchestrator.common.labels import NO_ALIASES, Aliases, label_key, label_set

NEGLIGIBLE_SHARE = 0.005

_QUOTED = regex.compile(r"""^['"`#]+(.*?)['"`]*$""", regex.DOTALL)
_CLOSING_MARKS = ".,;:!? \u3002"
_LATIN_ACCENTS = regex.compile(r"(?<=\p{Latin})\p{Mn}+")
_JOINERS = regex.compile(r"(?<=[^\W_])[ _./-]+(?=[^\W_])")
_CYRILLIC = "\u0430\u0432\u0435\u043a\u043c\u043d\u043e\u0440\u0441\u0442\u0443\u0445\u0456\u0458\u0455"
_GREEK = "\u03b1\u03b2\u03b5\u03b6\u03b7\u03b9\u03ba\u03bd\u03bf\u03c1\u03c4\u03c5\u03c7"
_YES_OR_NO = frozendict(y="yes", true="yes", n="no", false="no")
_AS_LATIN = str.maketrans(_CYRILLIC + _GREEK, "abekmhopctyxijs" + "abezhiknoptyx")


def look_alikes(labels: Iterable[str], aliases: Aliases = NO_ALIASES) -> dict[str, str]:
    """Each label that looks like an earlier one and is scored apart from it, with that earlier one."""
    firsts: dict[str, tuple[str, str]] = {}
    found: dict[str, tuple[str, str]] = {}
    for label in labels:
        key = label_key(label)
        meant, outline = aliases.get(key, key), _outline(key)
        first, first_meant = firsts.setdefault(outline, (label, meant))
        if outline and meant != first_meant:
            found.setdefault(key, (label, first))
    return dict(found.values())


def are_negligible(slips: Iterable[str], truths: Mapping[str, int], elsewhere: Iterable[str]) -> bool:
    """Whether only a very few truths have these spellings, which can then cost a model those rows and no more.

    One that is also used `elsewhere`, as by a baseline, may be wrong on every row, and so lower the bar.
    """
    keys = label_set(slips)
    uses = sum(count for label, count in truths.items() if label_key(label) in keys)
    return keys.isdisjoint(label_set(elsewhere)) and uses <= NEGLIGIBLE_SHARE * sum(truths.values())


def _outline(key: str) -> str:
    """Without quotes, closing marks, accents, what joins words, or the zeros that a spreadsheet drops. Y is yes."""
    bare = _QUOTED.sub(r"\1", key.rstrip(_CLOSING_MARKS)).rstrip(_CLOSING_MARKS)
    if bare.isdecimal():
        return bare.lstrip("0") or "0"
    if not bare.isascii():
        bare = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", bare)).translate(_AS_LATIN)
    return _YES_OR_NO.get(bare) or _JOINERS.sub(_between_digits, bare)


def _between_digits(joiner: regex.Match[str]) -> str:
    """There it counts: 4.1 is not 41, nor 4-1."""
    if not (joiner.string[joiner.start() - 1] + joiner.string[joiner.end()]).isdecimal():
        return ""
    return joiner[0].strip(" _-") or "-"
