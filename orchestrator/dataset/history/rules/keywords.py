"""Ruling out most of many patterns in one pass over a text, by the words that each needs."""

import re
from collections.abc import Callable, Sequence

lazy from ahocorasick_rs import AhoCorasick

_LETTER, _REPEAT = r"[\w ,/'-]", r"[?*+]{1,2}"
_VARIABLE = rf"(?:\\[bBdDsSwW]|[.^$])(?:{_REPEAT})?|{_LETTER}{_REPEAT}"
_GROUPING = rf"\((?:\?:)?|\)(?:{_REPEAT})?|\|"
_UNDERSTOOD = re.compile(rf"(?:{_VARIABLE}|{_GROUPING}|{_LETTER})*+")


def keyword_sieve(patterns: Sequence[str]) -> Callable[[str], list[int]]:
    """From a text to the places, in order, of the patterns that it may hold in any case."""
    needing: dict[str, list[int]] = {}
    always = set()
    for place, pattern in enumerate(patterns):
        if not (keywords := _keywords(pattern)):
            always.add(place)
        for keyword in keywords:
            needing.setdefault(_folded(keyword), []).append(place)
    places, find = list(needing.values()), AhoCorasick(needing).find_matches_as_indexes

    def possible(text: str) -> list[int]:
        return sorted(always.union(*[places[found] for found, _, _ in find(_folded(text), overlapping=True)]))

    return possible


def _keywords(pattern: str) -> list[str]:
    """Every match holds one of these. There are none for a pattern that may match without any, or is not understood."""
    if not _UNDERSTOOD.fullmatch(pattern) or re.fullmatch(re.sub(_VARIABLE, "", pattern), ""):
        return []
    return list(filter(None, re.split(f"{_VARIABLE}|{_GROUPING}", pattern)))


def _folded(text: str) -> str:
    """A pattern also takes the two Turkish letters for an i."""
    return text.replace("\u0130", "i").replace("\u0131", "i").casefold()
