"""A short `repr` and a notebook's display for records that hold a great deal. Every text is escaped here."""

import reprlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import fields, is_dataclass
from html import escape
from itertools import islice
from typing import Any

from orchestrator.common.text import printable

MOST_ROWS = 20
LONGEST_CELL = 300

_SHORT = reprlib.Repr(maxlevel=1, maxstring=60, maxother=80)


def displayed[T](record: type[T]) -> type[T]:
    """For a dataclass. In a notebook it shows its fields, and each collection of records as a table."""
    for name, method in {"__repr__": short_repr, "_repr_html_": _record_html}.items():
        setattr(record, name, method)
    return record


def short_repr(record: Any) -> str:
    return f"{type(record).__name__}({', '.join(f'{name}={_short(value)}' for name, value in _fields(record))})"


def element(tag: str, text: str) -> str:
    return f"<{tag}>{escape(printable(text))}</{tag}>"


def output(parts: Iterable[str]) -> str:
    """Without these classes, a notebook would typeset whatever lies between two dollar signs."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def table(columns: Iterable[str], rows: Iterable[Iterable[object]], *, total: int) -> str:
    """The first few of `total` rows."""
    lines = [[element("th", column) for column in columns]]
    lines += [[element("td", _cell(value)) for value in row] for row in islice(rows, MOST_ROWS)]
    more = element("p", f"The first {MOST_ROWS} of {total:,} rows.") if total > MOST_ROWS else ""
    return f"<table>{''.join(f'<tr>{"".join(line)}</tr>' for line in lines)}</table>{more}"


def _record_html(record: Any) -> str:
    return output([element("h4", type(record).__name__), *_parts(record)])


def _parts(record: Any) -> Iterator[str]:
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    nested = {name: value for name, value in values.items() if _holds_records(value)}
    plain = [(name, value) for name, value in values.items() if name not in nested and value is not None]
    for start in range(0, len(plain), MOST_ROWS):
        yield table((), plain[start : start + MOST_ROWS], total=0)
    for name, records in nested.items():
        if isinstance(records, dict):
            for key, each in islice(records.items(), MOST_ROWS):
                yield f"<details>{element('summary', f'{name}: {key}')}{''.join(_parts(each))}</details>"
        elif any(_holds_records(getattr(records[0], field.name)) for field in fields(records[0])):
            yield element("h5", f"{name}: {len(records):,}")
            yield from (f"<hr>{''.join(_parts(each))}" for each in records[:MOST_ROWS])
        else:
            columns = [field.name for field in fields(records[0])]
            rows = ([getattr(each, column, None) for column in columns] for each in records)
            yield element("h5", name) + table(columns, rows, total=len(records))


def _holds_records(value: object) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, tuple | list) else ()
    return is_dataclass(next(iter(items), None))


def _fields(record: Any) -> Iterator[tuple[str, object]]:
    return ((field.name, getattr(record, field.name)) for field in fields(record) if field.repr)


def _short(value: object) -> str:
    if is_dataclass(value):
        return f"{type(value).__name__}(...)"
    if isinstance(value, Collection) and not isinstance(value, str) and (len(value) > 3 or _holds_records(value)):
        return f"<{type(value).__name__} of {len(value):,}>"
    return _SHORT.repr(value)


def _cell(value: object) -> str:
    match value:
        case None:
            text = ""
        case float():
            text = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
        case dict():
            text = "; ".join(f"{key}: {_cell(item)}" for key, item in islice(value.items(), MOST_ROWS))
        case tuple() | list():
            text = ", ".join(map(_cell, value[:LONGEST_CELL]))
        case _:
            text = short_repr(value) if is_dataclass(value) else str(value)
    return text if len(text) <= LONGEST_CELL else f"{text[:LONGEST_CELL]}..."
