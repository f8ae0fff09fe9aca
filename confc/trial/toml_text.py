"""Changes one key of a TOML file, and keeps its other text, its encoding and its line ends."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from typing import Any

import tomli

from confc.diagnostics import KeyPath
from confc.spec.locate import Extent, locate
from confc.spec.toml import TomlText
from confc.text import decode, encode_like
from confc.words import show, show_key

_OLD_PAIR = re.compile(r"""[\s#]*(?:[\w.-]|"[^"]*"|'[^']*')+\s*=""")
_OLD_HEADER = re.compile(r"""[\s#]*\[+\s*[a-z][\w."' -]*\]+\s*(?:#.*)?""")


def insert(content: bytes, table: tuple[str, ...], key: tuple[str, ...], value: object) -> bytes:
    at, addition = _insertion(plain(content), table, (*table, *key), value)
    return _spliced(content, at, at, addition)


def assign(content: bytes, table: tuple[str, ...], key: tuple[str, ...], value: object) -> bytes:
    """As `insert`, or in the place of the value that is there."""
    extent = locate(plain(content)).get((*table, *key))
    if extent and extent.value:
        return _spliced(content, *extent.value, show(value))
    return insert(content, table, key, value)


def remove(content: bytes, path: KeyPath) -> bytes:
    """A pair on lines of its own becomes a comment. One in an inline table is cut out."""
    text = plain(content)
    extents = locate(text)
    key, value = extents.get(path, (None, None))
    if not (key and value):
        raise ValueError(f"{show_key(path)} is a table, which can't be taken out")
    start, end = key[0], value[1]
    if not any(extents[path[:depth]].value for depth in range(1, len(path))):
        return _spliced(content, start, end, "# " + text[start:end].replace("\n", "\n# "))
    if comma := re.match(r"\s*,[ \t]*", text[end:]):
        return _spliced(content, start, end + comma.end(), "")
    return _spliced(content, len(text[:start].rstrip(" \t").removesuffix(",")), end, "")


def comment(content: bytes, path: KeyPath, start: str, rest: str) -> bytes:
    """With a comment above a key's line, in the place of one that has the same start."""
    text = plain(content)
    line = text.rfind("\n", 0, locate(text)[path].key[0]) + 1
    above = text.rfind("\n", 0, max(line - 1, 0)) + 1
    first = above if text[above:line].lstrip().startswith(f"# {start}") else line
    indent = text[line : len(text) - len(text[line:].lstrip(" \t"))]
    words = "".join(filter(str.isprintable, start + rest))
    new = _spliced(content, first, line, f"{indent}# {words}\n")
    # The line may begin inside a string of several lines.
    return new if tomli.loads(plain(new)) == tomli.loads(text) else content


def appendix(content: bytes, lines: str) -> bytes:
    """The bytes that add these lines at the end, after a gap."""
    text = plain(content)
    gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
    return _spliced(content, len(text), len(text), f"{gap}{lines}\n")[len(content) :]


def plain(content: bytes) -> str:
    """With line ends as a build reads them."""
    return TomlText("", decode(content)).text


def _spliced(content: bytes, start: int, end: int, new: str) -> bytes:
    """The offsets are those of the plain text."""
    text = decode(content)
    for match in re.finditer("\r\n", text):
        start, end = start + (match.start() < start), end + (match.start() < end)
    newline = next((one for one in ("\r\n", "\n", "\r") if one in text), "\n")
    new = new.replace("\n", newline)
    return encode_like(text[:start] + new + text[end:], content)


def _insertion(
    text: str, cell: tuple[str, ...], path: tuple[str, ...], value: object
) -> tuple[int, str]:
    """TOML's rules on reopening tables are intricate, so each place is tried with the parser."""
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
        yield _past_comments(text, _line_end(text, end)), block
    yield len(text.rstrip("\n")), block
    # Under a header of a table within the cell, such as [targets.T.models.M.paddle].
    for depth in range(len(cell) + 1, len(path)):
        yield from after(path[:depth], range(depth, depth + 1))


def _end_of_values(extents: Mapping[KeyPath, Extent], table: KeyPath) -> int | None:
    inside = (e for key, e in extents.items() if key[: len(table)] == table and key != table)
    return max((extent.value[1] for extent in inside if extent.value), default=None)


def _past_comments(text: str, end: int) -> int:
    """The end of a table's own comments, so that a line which is put back lands in that table.

    They are the settings that are commented out, and any lines that have a gap only after them.
    """
    at, attached = end, True
    for line in text[end:].split("\n")[1:]:
        if not line.strip():
            end, attached = at if attached else end, False
        elif not line.lstrip().startswith("#") or _OLD_HEADER.fullmatch(line):
            return end
        at += 1 + len(line)
        if _OLD_PAIR.match(line):
            end, attached = at, True
    return at if attached else end


def _line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return len(text) if end < 0 else end
