"""Keeping Python's cycle collector out of the way of a large run."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
lazy import traceback


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Nearly all that a step allocates lives until it ends. So it is searched for cycles once, while it is new."""
    usual = gc.get_threshold()
    gc.set_threshold(2000, 2000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def without_frames[E: BaseException](error: E) -> E:
    """An error that is kept forms a cycle with its frames, and so keeps all that they held, such as a photo."""
    traceback.clear_frames(error.__traceback__)
    if error.__context__:
        without_frames(error.__context__)
    return error.with_traceback(None)
