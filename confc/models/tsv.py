"""Large tables with a line for each fact, of which a build needs only a few."""

from functools import cache
from pathlib import Path


@cache
def _text(file: Path) -> str:
    return file.read_text("utf-8")


def rows_of(file: Path, key: str) -> list[list[str]]:
    """The other fields of the lines that start with this key. They stand together."""
    text, mark = _text(file), f"\n{key}\t"
    if not key.isprintable() or (start := text.find(mark)) < 0:
        return []
    end = text.index("\n", text.rindex(mark) + 1)
    return [line.split("\t") for line in text[start:end].split(mark)[1:]]
