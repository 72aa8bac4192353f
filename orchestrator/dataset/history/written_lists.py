"""A list in one cell, as JSON, Python, NumPy, R, Spark or PostgreSQL writes it."""

import ast
import json
import re
import warnings
from contextlib import suppress

_ENCLOSED = re.compile(
    r"""(?:array\()?\[(.*)\](?:,\s+dtype=[^)]*\)|\))? | \{(.*)\} | c?\((['"].*)\) | (?:set|character)\(0?()\)""",
    re.DOTALL | re.VERBOSE,
)
_NUMBERS = re.compile(r"(?:-?\d++\.?+\d*+[\s,]*+)++")
_ITEM = re.compile(
    r"""\s*+(?:
        (?:np\.str_\()?(?P<quoted>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")\)?(?=\s*+(?:[,'"]|nan|None|$))
        | (?:nan|None|null|NULL)(?=\s*+(?:[,'"]|$))
        | (?P<bare>[^'",\[\]{}][^,\[\]{}]*+)
    )\s*+,?""",
    re.VERBOSE,
)


def written_list(cell: str, separator: str | None) -> list[str] | None:
    """The items, or None if the cell is no list. Words without quotes count only where lists are expected."""
    if not (enclosed := _ENCLOSED.fullmatch(cell)):
        return None
    if (listed := _json_texts(cell)) is not None:
        return listed
    inside = enclosed[enclosed.lastindex or 0].strip()
    if _NUMBERS.fullmatch(inside):
        return [number.removesuffix(".") for number in inside.replace(",", " ").split()]
    items, position = list[str](), 0
    while position < len(inside):
        if not (item := _ITEM.match(inside, position)) or (item["bare"] and not separator):
            return None
        items += item["bare"].split(separator) if item["bare"] else [_unquoted(item["quoted"] or "''")]
        position = item.end()
    return items


def written_object(cell: str) -> dict[str, str] | None:
    """A JSON object's values, each as a cell would hold it. None if the cell is no such object."""
    if cell.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            values = json.loads(cell, parse_int=str, parse_float=str).items()
            return {key: v if isinstance(v, str) else "" if v is None else json.dumps(v) for key, v in values}
    return None


def format_1_list(cell: str) -> list[str] | None:
    """The only lists that format 1 knew, as it read them."""
    if not (cell.startswith("['") and cell.endswith("]")) or "\\" in cell:
        return _json_texts(cell)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return _texts(ast.literal_eval(cell))
    return None


def _json_texts(cell: str) -> list[str] | None:
    with suppress(ValueError, RecursionError):
        return _texts(json.loads(cell))
    return None


def _texts(value: object) -> list[str] | None:
    return value if isinstance(value, list) and all(isinstance(item, str) for item in value) else None


def _unquoted(quoted: str) -> str:
    if "\\" in quoted:
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            return str(ast.literal_eval(quoted))
    return quoted[1:-1]
