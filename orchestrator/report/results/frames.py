"""Typed rows that load into pandas or Polars, neither of which is needed until it is asked for."""

from collections.abc import Iterable
from dataclasses import fields
from datetime import date
from importlib import import_module
from types import NoneType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from orchestrator.common import display
from orchestrator.common.errors import InputError


class Rows[T](list[T]):
    """A list of records of one `kind`. In a frame, a field that is a dict gives a column for each of its keys."""

    def __init__(self, kind: type[T], rows: Iterable[T]) -> None:
        super().__init__(rows)
        self.kind: Any = kind

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame`. What is unknown is missing, never zero."""
        pandas = _library("pandas")
        types = {str: "str", float: "float64", int: "Int64", bool: "boolean", date: "datetime64[s]", tuple: "object"}
        columns = self._columns().items()
        return pandas.DataFrame({name: pandas.Series(values, dtype=types[kind]) for name, (kind, values) in columns})

    def to_polars(self) -> Any:
        """A `polars.DataFrame`. What is unknown is null, never zero."""
        polars, columns = _library("polars"), self._columns()
        schema = {name: polars.List(str) if kind is tuple else kind for name, (kind, _) in columns.items()}
        return polars.DataFrame({name: values for name, (_, values) in columns.items()}, schema=schema)

    def __repr__(self) -> str:
        return f"<{len(self):,} rows of {self.kind.__name__}>"

    def _repr_html_(self) -> str:
        first = Rows(self.kind, self[: display.MOST_ROWS])._columns()
        rows = zip(*(values for _, values in first.values()), strict=True)
        return display.output([display.table(first, rows, total=len(self))])

    def _columns(self) -> dict[str, tuple[type, list[Any]]]:
        """Types are the declared ones, so a column that is empty for its first thousand rows still has its own."""
        columns, hints = {}, get_type_hints(self.kind)
        for name in (field.name for field in fields(self.kind)):
            values = [getattr(row, name) for row in self]
            if get_origin(hints[name]) is dict:
                kind = _plain_type(get_args(hints[name])[1])
                for key in dict.fromkeys(key for value in values for key in value):
                    columns[f"{name}.{key}" if key in hints else key] = kind, [value.get(key) for value in values]
            else:
                columns[name] = _plain_type(hints[name]), values
        return columns


def _plain_type(hint: Any) -> type:
    if NoneType in get_args(hint):
        hint = get_args(hint)[0]
    return str if get_origin(hint) is Literal else get_origin(hint) or hint


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError:
        raise InputError(f"{name} is not installed. Install it with `pip install {name}`.") from None
