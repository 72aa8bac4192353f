"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy from arro3 import io as arrow

from orchestrator.common.errors import InputError
from orchestrator.dataset.tables.batches import Batches, Header, Rows, as_cells, batched

_PARQUET_END = b"PAR1"


def read_parquet(path: Path, name: str) -> tuple[Header, Batches]:
    """Read a batch at a time, so that memory does not grow with the file."""

    def rows() -> Rows:
        number = 0
        with _parquet_errors(name):
            for batch in batches:
                for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    number += 1
                    yield number, as_cells(values, name, number)

    with path.open("rb") as file:  # The library would print a panic for a file that is no Parquet, or is cut short.
        file.seek(max(path.stat().st_size - len(_PARQUET_END), 0))
        if file.read() != _PARQUET_END:
            raise InputError(f"Cannot read {name} as Parquet: it is another format, or cut short. Export it again.")
    with _parquet_errors(name):
        batches = arrow.read_parquet(path)
    return Header(batches.schema.names), batched(rows())


@contextmanager
def _parquet_errors(name: str) -> Iterator[None]:
    """The library has no exception class of its own, and its panics are not even an `Exception`."""
    try:
        yield
    except InputError, KeyboardInterrupt, SystemExit, GeneratorExit:
        raise
    except BaseException as error:
        raise InputError(f"Cannot read {name} as Parquet: {error}. Export it again.") from None
