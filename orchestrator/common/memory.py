"""Keeping Python's cycle collector out of the way of a large run."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Nearly all that a step allocates lives until it ends, so searching it for cycles is time lost."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
