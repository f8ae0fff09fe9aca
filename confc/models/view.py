"""Random access to a file through a small window, so that weights are stepped over unread."""

import os
import struct
from typing import BinaryIO

WINDOW = 8192
# A graph without its weights is rarely over 20 MB; a size field that says more is damaged.
LARGEST_GRAPH = 256 << 20


class Damaged(Exception):
    """The bytes break their format's rules. `read_model` adds which file, and what to do."""


class CutShort(Damaged):
    """The file ends before its contents do."""


class TooLarge(Damaged):
    """The file may be sound, but it is past what confc reads."""


class FileView:
    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.size = file.seek(0, os.SEEK_END)
        self._start = 0
        self._window = b""

    def peek(self, offset: int, length: int) -> bytes:
        """Up to `length` bytes: fewer where the file ends."""
        at = offset - self._start
        if at < 0 or at + length > len(self._window):
            self.file.seek(min(offset, self.size))
            self._window = self.file.read(max(length, WINDOW))
            self._start, at = offset, 0
        return self._window[at : at + length]

    def require(self, end: int) -> None:
        if end > self.size:
            raise CutShort(f"it has {self.size:,} bytes and needs at least {end:,}")

    def read(self, offset: int, length: int) -> bytes:
        self.require(offset + length)
        if length > LARGEST_GRAPH:
            limit = f"the limit, without its weights, is {LARGEST_GRAPH >> 20} MiB"
            raise TooLarge(f"it describes itself in {length:,} bytes; {limit}")
        data = self.peek(offset, length)
        if len(data) < length:
            raise CutShort("it shrank while it was being read")
        return data

    def integers(self, layout: str, offset: int) -> tuple[int, ...]:
        """Little-endian integers, in the notation of `struct`."""
        layout = "<" + layout
        return struct.unpack(layout, self.read(offset, struct.calcsize(layout)))
