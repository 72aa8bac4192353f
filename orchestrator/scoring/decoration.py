"""Finding the labels of a plain answer under Markdown, quotes, bullets, a lead-in or a full stop."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache, partial

from orchestrator.common.labels import visible

MAX_LAYERS = 8

_PAIRS = (
    *((mark, mark) for mark in ("***", "**", "*", "__", "_", "```", "``", "`", "$$", "$", '"')),
    *("\u201c\u201d", "\u2018\u2019", "\u201e\u201c", "\u00ab\u00bb", "\u300c\u300d", "\u3010\u3011", "[]"),
    "\u300e\u300f",
    ("\\(", "\\)"),
    ("\\[", "\\]"),
    ("\\boxed{", "}"),
    ("\\text{", "}"),
)
_CONTROL_TOKEN = r"<[|\uff5c][\w\u2581]{1,40}[|\uff5c]>|</s>|<end_of_turn>"
_NOUN = r"(?:the )?(?:final |correct )?(?:answer|label|category|class|classification|intent|result|output|response)s?"
_MARKUP = tuple(
    re.compile(pattern, re.DOTALL | re.IGNORECASE)
    for pattern in (
        r"```[^\n`]*\n(?P<inner>(?:(?!```).)+)```",
        r"(?:[-*+\u2022\u2013>]|#{1,6}|\d{1,2}[.)])[ \t]+(?P<inner>[^\n]+)",
        *(rf"{re.escape(left)}(?P<inner>(?:(?!{re.escape(right)}).)+){re.escape(right)}" for left, right in _PAIRS),
        r"'(?P<inner>(?:[^']|\b'\b)+)'",
        r"<(?P<tag>[a-z_]+)(?: [^<>]*)?>(?P<inner>(?:(?!</).)+)</(?P=tag)>",
        r"(?:(?!</?answer>).)*+<answer>(?P<inner>(?:(?!</?answer>).)++)</answer>",
        rf"(?P<bold>\*\*|){_NOUN}(?:[:\uff1a](?P=bold)|(?P=bold)[:\uff1a]| is:?(?=\s))(?P<inner>.+)",
        rf"(?P<bold>\*\*|){_NOUN}(?P=bold)(?: [-\u2013\u2014] | ?=|(?<=\*\*)[ \t\r]*\n)(?P<inner>.+)",
        rf"#{{1,6}} {_NOUN}:?[ \t\r]*\n(?P<inner>.+)",
        r"(?P<inner>.+[*_`\"'\u201d\u2019\]}])[.\u3002]",
        rf"(?P<inner>.+)(?:{_CONTROL_TOKEN})",
        rf"(?:{_CONTROL_TOKEN})(?P<inner>.+)",
    )
)
_DOUBTFUL = (
    re.compile(r"(?P<inner>.*[^.])(?:[.,;\u3002]|(?<!\d)!)"),
    re.compile(r"\(?(?P<inner>[^\W\d][^()]*)\)"),  # Not (5), which is -5 to an accountant.
    re.compile(r"and (?P<inner>.+)"),
    *(re.compile(rf"{re.escape(left)}(?P<inner>.+){re.escape(right)}") for left, right in _PAIRS),
)
"""A full stop, round brackets, a list's "and", or marks that recur between themselves. These may belong to the text."""
_ESCAPE = re.compile(r"\\([_*#&.+-])|&#?\w{1,8};")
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
    return items, items not in (_split_at(visible(text), separator, is_label), (visible(text).strip(),))


def _bare(item: str, is_label: Callable[[str], bool]) -> str:
    """What is doubtful comes off only where that leaves a known label."""
    layers = (form for layer in _layers(item, _MARKUP + _DOUBTFUL) for form in (layer, _unescaped(layer)))
    return next(filter(is_label, layers), None) or list(_layers(item, _MARKUP))[-1]


def _unescaped(text: str) -> str:
    """Without the escapes of Markdown and HTML, as in `order\\_status` and `R&amp;D`."""
    return _ESCAPE.sub(lambda found: found[1] or html.unescape(found[0]), text)


def _layers(text: str, patterns: tuple[re.Pattern[str], ...]) -> Iterator[str]:
    """`text`, and then what is left as each decoration comes off."""
    text = visible(text).strip()
    for _ in range(MAX_LAYERS):
        yield text
        found = next(filter(None, (pattern.fullmatch(text) for pattern in patterns)), None)
        if not (found and (text := found["inner"].strip())):
            return


def _split(text: str, separator: str, is_label: Callable[[str], bool]) -> tuple[str, ...]:
    if separator in text and is_label(text):
        return (text,)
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
