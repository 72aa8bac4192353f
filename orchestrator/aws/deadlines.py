"""A limit on the whole of a call. botocore limits only each silence, which a reply that trickles never reaches."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from orchestrator.aws.failures import AwsError

_CHECK_EVERY_SECONDS = 0.05

_sockets: dict[int, socket.socket] = {}
"""By thread, the socket on which it awaits a reply."""


class Deadlines:
    """Cuts the connection of any call of `client` that is overdue. One thread watches, while there are calls."""

    def __init__(self, client: Any, seconds: float) -> None:
        self._seconds = seconds
        self._due: dict[int, float] = {}
        self._cut: set[int] = set()
        self._watching = False
        self._lock = threading.Lock()
        # botocore has no public way to the socket of a call in progress.
        pools = client._endpoint.http_session._pool_classes_by_scheme
        pools.update({scheme: _watched(pool) for scheme, pool in pools.items()})

    @contextmanager
    def limit(self, operation: str) -> Iterator[None]:
        """For one call, made on this thread."""
        thread = threading.get_ident()
        with self._lock:
            self._due[thread] = time.monotonic() + self._seconds
            self._cut.discard(thread)
            if not self._watching:
                self._watching = True
                threading.Thread(target=self._watch, daemon=True).start()
        try:
            yield
        except AwsError:
            if thread in self._cut:
                raise AwsError(operation, "ReadTimeout", "the reply did not end in time") from None
            raise
        finally:
            with self._lock:
                del self._due[thread]
                _sockets.pop(thread, None)

    def _watch(self) -> None:
        while True:
            time.sleep(_CHECK_EVERY_SECONDS)
            with self._lock:
                if not self._due:
                    self._watching = False
                    return
                now = time.monotonic()
                for thread in [thread for thread, due in self._due.items() if due < now and thread in _sockets]:
                    self._cut.add(thread)
                    with suppress(OSError):
                        _sockets.pop(thread).shutdown(socket.SHUT_RDWR)


def _watched(pool: Any) -> type:
    def getresponse(connection: Any) -> Any:
        _sockets[threading.get_ident()] = connection.sock
        return pool.ConnectionCls.getresponse(connection)

    watched = type("WatchedConnection", (pool.ConnectionCls,), {"getresponse": getresponse})
    return type("WatchedPool", (pool,), {"ConnectionCls": watched})
