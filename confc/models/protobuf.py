"""The protobuf wire format, walked lazily: a field that nobody opens is never read."""

import struct
from collections.abc import Iterator

from confc.models.view import CutShort, Damaged, FileView

_VARINT, _BYTES = 0, 2
_FIXED_WIDTHS = {1: 8, 5: 4}
_AHEAD = 256
_SHORT = 2048
_LONGEST_VARINT = 10
_LONGEST_VALUE = 1 << 16  # of a name or a list of dimensions


class Message:
    """A length-delimited field: a nested message, a string or a packed list."""

    __slots__ = ("end", "start", "view")

    def __init__(self, view: FileView, start: int, end: int) -> None:
        self.view, self.start, self.end = view, start, end

    def fields(self, *wanted: int, floats: bool = False) -> Iterator[tuple[int, "int | Message"]]:
        """The number and value of each wanted field. With `floats`, also the bytes of those."""
        view, position, end = self.view, self.start, self.end
        data, offset = b"", position
        while position < end:
            at = position - offset
            if at + 2 * _LONGEST_VARINT > len(data):
                data, offset, at = view.peek(position, _AHEAD), position, 0
            # A graph has a million fields, and most have a key and a length of one byte each.
            if at + 1 < len(data) and data[at] | data[at + 1] < 0x80 and not data[at] & 1:
                key, value, at = data[at], data[at + 1], at + 2
            else:
                key, at = _varint(data, at)
                value, at = (0, at) if key & 7 in _FIXED_WIDTHS else _varint(data, at)
            number, wire = key >> 3, key & 7
            length = value if wire == _BYTES else 0 if wire == _VARINT else _FIXED_WIDTHS.get(wire)
            if number == 0 or length is None:
                raise Damaged(f"byte {position:,} starts no field")
            position = offset + at + length
            if position > end:
                if self.start == 0:  # the file itself
                    view.require(position)
                raise Damaged(f"a field runs past byte {end:,}, where its parent ends")
            if number in wanted and wire == _BYTES:
                yield number, Message(view, position - length, position)
            elif number in wanted and wire == _VARINT:
                yield number, _signed(value)
            elif floats and number in wanted:
                yield number, Message(view, position - length, position)

    def strings(self) -> list[tuple[int, bytes | None]]:
        """Each length-delimited field's number and bytes, or None for those of a long one."""
        data = self.view.peek(self.start, min(self.end - self.start, _SHORT))
        found: list[tuple[int, bytes | None]] = []
        at, size = 0, len(data)
        # As `fields`, for what nearly every node of a graph is made of, at a fifth of the cost.
        while at + 1 < size and 8 < (key := data[at]) < 0x80 and key & 7 == _BYTES:
            if (end := at + 2 + data[at + 1]) > size or data[at + 1] >= 0x80:
                break
            found.append((key >> 3, data[at + 2 : end]))
            at = end
        if self.start + at < self.end:
            for number, value in Message(self.view, self.start + at, self.end).messages(*range(16)):
                found.append((number, value._bytes() if value.end - value.start < _SHORT else None))
        return found

    def messages(self, *wanted: int) -> Iterator[tuple[int, "Message"]]:
        return ((n, value) for n, value in self.fields(*wanted) if isinstance(value, Message))

    def children(self, number: int) -> Iterator["Message"]:
        return (value for _, value in self.fields(number) if isinstance(value, Message))

    def child(self, *path: int) -> "Message | None":
        """The message that these field numbers lead to, one for each level."""
        found = next(self.children(path[0]), None)
        return found.child(*path[1:]) if found and path[1:] else found

    def integer(self, number: int, default: int = 0) -> int:
        return next((value for _, value in self.fields(number) if isinstance(value, int)), default)

    def integers(self, number: int) -> list[int]:
        """A repeated integer, packed or not."""
        parts = ([v] if isinstance(v, int) else v.unpacked() for _, v in self.fields(number))
        return [value for part in parts for value in part]

    def string(self, number: int) -> str:
        found = self.child(number)
        return found.text() if found else ""

    def text(self) -> str:
        return self._bytes().decode(errors="replace")

    def real(self) -> float:
        data = self._bytes()
        return float(struct.unpack("<f", data)[0]) if len(data) == 4 else 0.0

    def unpacked(self) -> list[int]:
        data, at, values = self._bytes(), 0, []
        while at < len(data):
            value, at = _varint(data, at)
            values.append(_signed(value))
        return values

    def _bytes(self) -> bytes:
        length = self.end - self.start
        if length > _LONGEST_VALUE:
            raise Damaged(f"the name or shape at byte {self.start:,} is {length:,} bytes long")
        return self.view.read(self.start, length)


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while at < len(data):
        byte = data[at]
        at += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, at
        shift += 7
        if shift == 7 * _LONGEST_VARINT:
            raise Damaged("a number in it never ends")
    raise CutShort("it ends in the middle of a number")


def _signed(value: int) -> int:
    return value if value < 1 << 63 else value % (1 << 63) - (1 << 63)
