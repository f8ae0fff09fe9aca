"""FlatBuffers tables, with every offset checked. Fields are named by their slot in the schema."""

import struct

from confc.models.view import Damaged, FileView


class _Buffer:
    def __init__(self, view: FileView, start: int, length: int) -> None:
        self.view, self.start, self.end = view, start, start + length
        # Offsets may share a target, so a small damaged file could describe a huge tree.
        # A sound one is walked in less than its size.
        self.budget = 4 * length

    def take(self, offset: int, length: int) -> bytes:
        self.budget -= length
        if self.budget < 0:
            raise Damaged("its tables refer to each other without end")
        if offset < self.start or offset + length > self.end:
            raise Damaged("an offset in it points outside the file")
        return self.view.read(offset, length)

    def integer(self, code: str, offset: int) -> int:
        return int(struct.unpack("<" + code, self.take(offset, struct.calcsize(code)))[0])

    def follow(self, offset: int) -> int:
        return offset + self.integer("I", offset)

    def text(self, offset: int) -> str:
        return self.take(offset + 4, self.integer("I", offset)).decode(errors="replace")


class Table:
    def __init__(self, buffer: _Buffer, offset: int) -> None:
        self._buffer, self._offset = buffer, offset
        self._vtable = offset - buffer.integer("i", offset)
        self._slots = buffer.integer("H", self._vtable) // 2 - 2

    def integer(self, slot: int, code: str = "i") -> int:
        at = self._field(slot)
        return self._buffer.integer(code, at) if at else 0

    def string(self, slot: int) -> str:
        at = self._field(slot)
        return self._buffer.text(self._buffer.follow(at)) if at else ""

    def table(self, *path: int) -> "Table | None":
        """The table that these slots lead to, one for each level."""
        at = self._field(path[0])
        found = Table(self._buffer, self._buffer.follow(at)) if at else None
        return found.table(*path[1:]) if found and path[1:] else found

    def integers(self, slot: int, code: str) -> list[int]:
        return [self._buffer.integer(code, at) for at in self._items(slot, struct.calcsize(code))]

    def strings(self, slot: int) -> list[str]:
        return [self._buffer.text(self._buffer.follow(at)) for at in self._items(slot, 4)]

    def tables(self, slot: int) -> list["Table"]:
        return [Table(self._buffer, self._buffer.follow(at)) for at in self._items(slot, 4)]

    def step_over(self, slot: int) -> None:
        """Makes sure that a vector of bytes is whole, without reading it."""
        self._buffer.view.require(self._items(slot, 1).stop)

    def _field(self, slot: int) -> int:
        """Where the field is, or 0 if it was left out."""
        if slot >= self._slots:
            return 0
        relative = self._buffer.integer("H", self._vtable + 4 + 2 * slot)
        return self._offset + relative if relative else 0

    def _items(self, slot: int, width: int) -> range:
        if not (at := self._field(slot)):
            return range(0)
        start = self._buffer.follow(at) + 4
        return range(start, start + width * self._buffer.integer("I", start - 4), width)


def root(view: FileView, start: int, length: int) -> Table:
    buffer = _Buffer(view, start, length)
    return Table(buffer, buffer.follow(start))
