"""Finds the keys and values in TOML text, since tomli keeps no positions.

The scanner relies on tomli having accepted the text, and so checks nothing.
"""

import re
from typing import NamedTuple

import tomli

from confc.diagnostics import KeyPath

_STRING = (
    r'"""[^"\\]*(?:(?:\\[\s\S]|"(?!""))[^"\\]*)*"{3,5}'
    r"|'''[\s\S]*?'{3,5}"
    r'|"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
    r"|'[^'\n]*'"
)
_GAP = re.compile(r"[ \t\n,]*(?:#[^\n]*[ \t\n,]*)*")
_KEY_PART = re.compile(rf"[ \t]*([\w-]+|{_STRING})[ \t]*(\.?)")
_SCALAR = re.compile(rf"{_STRING}|[^,\]}}#\n]*[^,\]}}#\s]")


class Extent(NamedTuple):
    """Offsets into the text. A table that is made by a header or a dotted key has no value."""

    key: tuple[int, int]
    value: tuple[int, int] | None


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.found: dict[KeyPath, Extent] = {}
        self.last_item: dict[KeyPath, int] = {}  # of each array of tables

    def take(self, pattern: re.Pattern[str]) -> re.Match[str]:
        match = pattern.match(self.text, self.at)
        assert match, "tomli accepted text that the scanner can't follow"
        self.at = match.end()
        return match

    def peek(self) -> str:
        self.take(_GAP)
        return self.text[self.at : self.at + 1]

    def header(self) -> KeyPath:
        brackets = 2 if self.text.startswith("[[", self.at) else 1
        self.at += brackets
        start = self.at
        path = self.key(())
        end = self.at
        self.at += brackets
        if brackets == 2:
            self.last_item[path] = index = self.last_item.get(path, -1) + 1
            self.found[(*path, index)] = Extent((start, end), None)
            path = (*path, index)
        return path

    def key(self, path: KeyPath) -> KeyPath:
        while True:
            match = self.take(_KEY_PART)
            part = match[1]
            path = (*path, tomli.loads(f"k = {part}")["k"] if part[0] in "\"'" else part)
            self.found.setdefault(path, Extent(match.span(1), None))
            if not match[2]:
                return path
            if path in self.last_item:
                path = (*path, self.last_item[path])

    def pair(self, table: KeyPath) -> None:
        start = self.at
        path = self.key(table)
        end = self.found[path].key[1]
        self.at += 1  # the "="
        self.found[path] = Extent((start, end), self.value(path))

    def value(self, path: KeyPath) -> tuple[int, int]:
        opening = self.peek()
        start = self.at
        if opening not in "[{":
            return self.take(_SCALAR).span()
        self.at += 1
        index = 0
        while self.peek() not in "]}":
            if opening == "{":
                self.pair(path)
            else:
                item = self.value((*path, index))
                self.found[(*path, index)] = Extent(item, item)
                index += 1
        self.at += 1
        return start, self.at


def locate(text: str) -> dict[KeyPath, Extent]:
    scanner = _Scanner(text)
    table: KeyPath = ()
    while char := scanner.peek():
        if char == "[":
            table = scanner.header()
        else:
            scanner.pair(table)
    return scanner.found
