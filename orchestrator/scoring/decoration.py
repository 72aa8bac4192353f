"""Finding the labels of a plain answer under Markdown, quotes, bullets, a lead-in or a full stop."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache, partial

from orchestrator.common.labels import visible

MAX_LAYERS = 8

_PAIRS = (
    *((mark, mark) for mark in ("***", "**", "*", "__", "_", "```", "``", "`", "$$", "$", '"')),
    *("\u201c\u201d", "\u2018\u2019", "\u201e\u201c", "\u00ab\u00bb", "\u300c\u300d", "\u3010\u3011", "[]"),
    ("\\boxed{", "}"),
    ("\\text{", "}"),
    ("<|begin_of_solution|>", "<|end_of_solution|>"),
)
_NOUN = r"(?:the )?(?:final |correct )?(?:answer|label|category|class|classification|intent|result|output|response)s?"
_MARKUP = tuple(
    re.compile(pattern, re.DOTALL | re.IGNORECASE)
    for pattern in (
        r"```[^\n`]*\n(?P<inner>(?:(?!```).)+)```",
        r"(?:[-*+\u2022\u2013>]|#{1,6}|\d{1,2}[.)])[ \t]+(?P<inner>[^\n]+)",
        *(rf"{re.escape(left)}(?P<inner>(?:(?!{re.escape(right)}).)+){re.escape(right)}" for left, right in _PAIRS),
        r"'(?P<inner>(?:[^']|\b'\b)+)'",
        r"<(?P<tag>[a-z_]+)>(?P<inner>(?:(?!</).)+)</(?P=tag)>",
        rf"(?P<bold>\*\*|){_NOUN}(?:[:\uff1a](?P=bold)|(?P=bold)[:\uff1a]| is:?(?=\s))(?P<inner>.+)",
        rf"#{{1,6}} {_NOUN}:?[ \t\r]*\n(?P<inner>.+)",
        r"(?P<inner>.+[*_`\"'\u201d\u2019\]}])[.\u3002]",
        r"(?P<inner>.+)<\|(?:return|end)\|>",
    )
)
_DOUBTFUL = (
    re.compile(r"(?P<inner>.*[^.])(?:[.\u3002]|(?<!\d)!)"),
    *(re.compile(rf"{re.escape(left)}(?P<inner>.+){re.escape(right)}") for left, right in _PAIRS),
)
"""A full stop, or marks that recur between themselves. These may belong to the text."""
_QUOTED = re.compile(r"""\s*(?:"[^"]*"|'[^']*')\s*""")
_WRITTEN_LIST = re.compile(rf"\[(?:{_QUOTED.pattern}(?:,{_QUOTED.pattern})*|\s*)\]")


def plain_items(text: str, separator: str | None, is_label: Callable[[str], bool]) -> tuple[tuple[str, ...], bool]:
    """The items of a plain answer, and whether any decoration had to come off.

    It comes off one layer at a time, and no further than a known label: `Misc.` and `__init__` may be labels.
    """
    if not separator:
        bare = _bare(text, is_label)
        return (bare,), bare != visible(text).strip()
    bare_item = cache(partial(_bare, is_label=is_label))
    readings = [tuple(map(bare_item, _split(layer, separator, is_label))) for layer in _layers(text, _MARKUP)]
    known = (items for items in readings if all(map(is_label, items)))
    items = next(known, readings[-1])
    return items, items != _split_at(visible(text), separator, is_label)


def _bare(item: str, is_label: Callable[[str], bool]) -> str:
    """What is doubtful comes off only where that leaves a known label."""
    known = next(filter(is_label, _layers(item, _MARKUP + _DOUBTFUL)), None)
    return known or list(_layers(item, _MARKUP))[-1]


def _layers(text: str, patterns: tuple[re.Pattern[str], ...]) -> Iterator[str]:
    """`text`, and then what is left as each decoration comes off."""
    text = visible(text).strip()
    for _ in range(MAX_LAYERS):
        yield text
        found = next(filter(None, (pattern.fullmatch(text) for pattern in patterns)), None)
        if not (found and (text := found["inner"].strip())):
            return


def _split(text: str, separator: str, is_label: Callable[[str], bool]) -> tuple[str, ...]:
    if _WRITTEN_LIST.fullmatch(text):
        return tuple(_QUOTED.findall(text))
    return _split_at(text, separator, is_label)


def _split_at(text: str, separator: str, is_label: Callable[[str], bool]) -> tuple[str, ...]:
    """At line ends and the separator, and at its other Unicode forms where they are no part of a label."""
    forms = {ord(mark): separator for mark in set(text) if unicodedata.normalize("NFKC", mark) == separator}
    items = []
    for piece in text.replace("\n", separator).split(separator):
        items += [piece] if not forms or is_label(piece) else piece.translate(forms).split(separator)
    return tuple(filter(None, map(str.strip, items)))
