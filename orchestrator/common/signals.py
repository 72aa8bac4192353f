"""SIGTERM and SIGHUP as Ctrl-C, so that what is paid for is kept and what is held is let go."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ENDING = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


@contextmanager
def signals_as_interrupts(*, then_die: bool = False) -> Iterator[None]:
    """With `then_die`, the signal ends the process after the block, as it would have done at once.

    A signal that the program ignores or handles is left alone, and so is every one off the main thread.
    """
    on_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in _ENDING if on_main and signal.getsignal(number) == signal.SIG_DFL]
    received = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        # `timeout` and a closing terminal each send theirs twice, and a second Ctrl-C gives up the calls in flight.
        if len(received) == 1:
            raise KeyboardInterrupt

    try:
        for number in taken:
            signal.signal(number, interrupt)
        yield
    finally:
        for number in taken:
            if signal.getsignal(number) is interrupt:
                signal.signal(number, signal.SIG_DFL)
        if received and then_die:
            signal.raise_signal(received[0])
