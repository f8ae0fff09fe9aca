"""Reads text in which git has left conflict markers."""

import re

# With the base that the styles diff3 and zdiff3 put between the two sides.
_CONFLICT = re.compile(
    rb"^<{7,}(?: .*)?\n((?:(?!<{7}).*\n)*?)(?:\|{7,}(?: .*)?\n(?:(?!<{7}).*\n)*?)?"
    rb"={7,}\n((?:(?!<{7}).*\n)*?)>{7,}(?: .*)?$\n?",
    re.MULTILINE,
)


def _split(text: bytes) -> list[bytes]:
    """In turns: what merged, our side of a conflict, and their side."""
    return _CONFLICT.split(text.replace(b"\r\n", b"\n")) if b"<<<<<<<" in text else [text]


def sides(text: bytes) -> list[bytes]:
    """The text with each conflict settled for ours, and for theirs. Without a conflict, none."""
    parts = _split(text)
    if len(parts) == 1:
        return []
    return [b"".join(p for i, p in enumerate(parts) if i % 3 != other) for other in (2, 1)]


def settles(text: bytes, merged: bytes) -> bool:
    """Whether `text` differs from `merged` only where that has its conflicts."""
    first, *others = _split(merged)[::3]
    if not others or not text.startswith(first):
        return False
    *middle, last = others
    position = len(first)
    for part in middle:
        if (found := text.find(part, position)) < 0:
            return False
        position = found + len(part)
    return text.endswith(last, position)
