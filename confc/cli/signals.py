"""SIGTERM, with which CI cancels a job, and SIGHUP."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def unwinding() -> Iterator[None]:
    """Either unwinds the stack as Ctrl-C does, and gives the exit status that a shell would."""
    known = (getattr(signal, name, None) for name in ("SIGTERM", "SIGHUP"))
    # An ignored signal stays so, which is how nohup works.
    numbers = [number for number in known if number and signal.getsignal(number) == signal.SIG_DFL]
    if threading.current_thread() is not threading.main_thread():
        numbers = []

    def stop(received: int, _: object) -> None:
        for number in numbers:  # a second one must not cut the tidying short
            signal.signal(number, signal.SIG_IGN)
        raise SystemExit(128 + received)

    try:
        for number in numbers:
            signal.signal(number, stop)
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
