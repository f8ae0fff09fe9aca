"""Adds settings to a cell of a spec, by insertion alone, so that the user's text stays as it is."""

import codecs
import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomli

from confc.diagnostics import KeyPath
from confc.spec.locate import Extent, locate
from confc.words import show, show_key

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)


def cell_text(target: str, model: str, settings: Mapping[str, object]) -> str:
    lines = "".join(f"{key} = {show(value)}\n" for key, value in settings.items())
    return f"[{show_key(('targets', target, 'models', model))}]\n{lines}"


def add_to_cell(content: bytes, target: str, model: str, settings: Mapping[str, object]) -> bytes:
    """The spec's bytes with these new settings, in its own encoding and line ends."""
    mark, encoding = next((pair for pair in _MARKS if content.startswith(pair[0])), (b"", "utf-8"))
    text = content[len(mark) :].decode(encoding)
    newline = "\r\n" if "\r\n" in text else "\n"
    cell = ("targets", target, "models", model)
    for key, value in settings.items():
        plain = text.replace("\r\n", "\n")
        at, addition = _insertion(plain, cell, (*cell, *key.split(".")), value)
        # Back from an offset in the plain text to one in the text as it is.
        for match in re.finditer("\r\n", text):
            if match.start() >= at:
                break
            at += 1
        text = text[:at] + addition.replace("\n", newline) + text[at:]
    return mark + text.encode(encoding)


def _insertion(
    text: str, cell: tuple[str, ...], path: tuple[str, ...], value: object
) -> tuple[int, str]:
    """TOML's rules on reopening tables are intricate, so the parser judges each place in turn."""
    wanted = tomli.loads(text)
    table: dict[str, Any] = wanted
    for part in path[:-1]:
        table = table.setdefault(part, {})
    if path[-1] in table:
        raise ValueError(f"{show_key(path)} is set already")
    table[path[-1]] = value
    for at, addition in _places(text, cell, path, show(value)):
        with contextlib.suppress(tomli.TOMLDecodeError):
            if tomli.loads(text[:at] + addition + text[at:]) == wanted:
                return at, addition
    raise ValueError(f"there is no place for {show_key(path)}")


def _places(
    text: str, cell: tuple[str, ...], path: tuple[str, ...], value: str
) -> Iterator[tuple[int, str]]:
    extents = locate(text)

    def pair(depth: int) -> str:
        return f"{show_key(path[depth:])} = {value}"

    for depth in range(len(path) - 1, 0, -1):
        span = extents[path[:depth]].value if path[:depth] in extents else None
        if span:  # an inline table, which nothing outside can add to
            inner = _end_of_values(extents, path[:depth])
            yield (inner, f", {pair(depth)}") if inner else (span[0] + 1, f" {pair(depth)} ")
            return

    def after(table: KeyPath, depths: range) -> Iterator[tuple[int, str]]:
        ends = {e.value[1] for key, e in extents.items() if e.value and key[: len(table)] == table}
        if table in extents:
            ends.add(extents[table].key[1])
        for line_end in sorted({_line_end(text, end) for end in ends}, reverse=True):
            for depth in depths:
                yield line_end, f"\n{pair(depth)}"

    yield from after(cell, range(len(path) - 1, -1, -1))
    block = f"\n\n[{show_key(cell)}]\n{pair(len(cell))}"
    if end := _end_of_values(extents, cell[:2]):
        yield _line_end(text, end), block
    yield len(text.rstrip("\n")), block
    # Under a header of a table within the cell, such as [targets.T.models.M.paddle].
    for depth in range(len(cell) + 1, len(path)):
        yield from after(path[:depth], range(depth, depth + 1))


def _end_of_values(extents: Mapping[KeyPath, Extent], table: KeyPath) -> int | None:
    inside = (e for key, e in extents.items() if key[: len(table)] == table and key != table)
    return max((extent.value[1] for extent in inside if extent.value), default=None)


def _line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return len(text) if end < 0 else end


@contextlib.contextmanager
def draft(spec: Path, content: bytes) -> Iterator[Path]:
    """A file beside `spec`, where its relative paths hold; gone afterwards unless adopted."""
    descriptor, name = tempfile.mkstemp(".toml", f".{spec.name}.", spec.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)


def replace(spec: Path, content: bytes) -> None:
    """All at once, keeping the file's mode and any link to it."""
    real = Path(os.path.realpath(spec))
    with draft(real, content) as new:
        shutil.copymode(real, new)
        os.replace(new, real)
