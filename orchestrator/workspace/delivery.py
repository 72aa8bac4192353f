"""Whether a finished run's verdict reached whoever asked for it. If not, repeating the command costs nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_MARK = ".undelivered"
"""Hidden, so that it stays on the machine whose command failed."""


@contextmanager
def delivering(run: Path) -> Iterator[None]:
    """The mark is made first, since whatever breaks the block may leave no way to write one."""
    (run / _MARK).touch()
    yield
    (run / _MARK).unlink(missing_ok=True)


def is_undelivered(run: Path) -> bool:
    return (run / _MARK).exists()
