"""Standard output and error, which may be closed, full, or a pipe that nobody reads any more."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO


class Stream:
    """Keeps its first error instead of raising it, so that no command is cut short by it."""

    def __init__(self, stream: TextIO | None) -> None:
        # Python gives None for a descriptor that was closed.
        self._stream = stream or open(os.devnull, "w")  # noqa: SIM115
        self.error: OSError | None = None
        if isinstance(self._stream, io.TextIOWrapper):  # a terminal may lack some character
            # On Windows a pipe gets a code page, where a console gets UTF-8.
            encoding = "utf-8" if sys.platform == "win32" else None
            self._stream.reconfigure(encoding=encoding, errors="backslashreplace")

    def write(self, text: str) -> int:
        self._try(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._try(self._stream.flush)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _try(self, action: Callable[..., object], *arguments: str) -> None:
        try:
            action(*arguments)
        except OSError as error:
            self.error = self.error or error
            # Python flushes once more as it ends, and would then change the exit status.
            with suppress(OSError), open(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())


@contextmanager
def guarded() -> Iterator[Stream]:
    """Gives standard output."""
    before = sys.stdout, sys.stderr
    output, errors = Stream(sys.stdout), Stream(sys.stderr)
    sys.stdout, sys.stderr = output, errors
    try:
        yield output
    finally:
        output.flush()
        errors.flush()
        sys.stdout, sys.stderr = before
