"""JSON objects as rows: one on each line, or all in an array."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TextIO

import msgspec

from orchestrator.common.errors import InputError
from orchestrator.common.text import canonical
from orchestrator.dataset.tables.batches import MAX_COLUMNS, MAX_TABLE_ROWS, Batches, Header, Rows, as_cells, batched
from orchestrator.dataset.tables.headers import HEAD_ROWS
from orchestrator.dataset.tables.text_files import lines_of

MAX_ARRAY_CHARACTERS = 500_000_000

Objects = Iterator[tuple[int, dict[str, object]]]

_decode = msgspec.json.Decoder(dict[str, object], float_hook=str).decode  # 1.50 stays "1.50".
_SHAPES = 'Save an array of objects, or one object a line, as `to_json(orient="records")` does in pandas.'


def read_json(file: TextIO, name: str, wanted: Sequence[str]) -> tuple[Header, Batches]:
    """The columns are the keys of the first objects, and any wanted key further down."""
    objects = _objects(file, name)
    names: dict[str, str] = {}
    keys = set(map(canonical, wanted))
    records = (record for _, record in objects() if record)
    first, second = next(records, {}), next(records, None)
    if second is None and any(map(_holds_rows, first.values())):
        raise InputError(f"{name} is one JSON object with the table inside it. {_SHAPES}")
    for count, (number, record) in enumerate(objects()):
        if count >= HEAD_ROWS and keys <= names.keys():
            break
        for key in record:
            names.setdefault(canonical(key), key)
        if len(names) > MAX_COLUMNS:
            raise InputError(f"{name}:{number}: there are more than {MAX_COLUMNS:,} different keys.")
    if not names:
        raise InputError(f"{name} is empty.")
    return Header(list(names.values())), batched(_rows(objects(), name, names))


def _holds_rows(value: object) -> bool:
    """Whether it is a list of rows, or one column as pandas saves it unless told otherwise."""
    if isinstance(value, dict):
        return "0" in value
    return isinstance(value, list) and any(isinstance(item, dict | list) for item in value)


def _objects(file: TextIO, name: str) -> Callable[[], Objects]:
    """Each call of the result starts again from the top. Lines are numbered, or else an array's items."""
    is_array = file.read(1000).lstrip().startswith("[")
    file.seek(0)
    if not is_array:
        return partial(_line_objects, file, name)
    if len(text := file.read(MAX_ARRAY_CHARACTERS + 1)) > MAX_ARRAY_CHARACTERS:
        raise InputError(f"{name} is over an array's limit of {MAX_ARRAY_CHARACTERS:,} characters. Save it as JSONL.")
    try:
        return partial(_item_objects, msgspec.json.decode(text, type=list[msgspec.Raw]), name)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"Cannot read {name} as a JSON array ({error}). {_SHAPES}") from None


def _line_objects(file: TextIO, name: str) -> Objects:
    file.seek(0)
    for number, line in enumerate(lines_of(file, name), 1):
        if number > MAX_TABLE_ROWS:
            raise InputError(f"{name} has more than the limit of {MAX_TABLE_ROWS:,} rows.")
        yield number, _object(line, name, number, "line") if line.strip() else {}


def _item_objects(items: Sequence[msgspec.Raw], name: str) -> Objects:
    return ((number, _object(item, name, number, "item")) for number, item in enumerate(items, 1))


def _object(text: str | msgspec.Raw, name: str, number: int, unit: str) -> dict[str, object]:
    try:
        return _decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{name}:{number}: each {unit} must be one JSON object ({error}). {_SHAPES}") from None


def _rows(objects: Objects, name: str, names: dict[str, str]) -> Rows:
    spellings = set(names.values())
    for number, record in objects:
        if not spellings.issuperset(record):
            record = {names.get(canonical(key), ""): value for key, value in record.items()}
        yield number, as_cells(map(record.get, names.values()), name, number)
