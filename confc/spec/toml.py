"""One TOML text: decoded, parsed, and able to say where its values stand."""

import re
from bisect import bisect_right
from functools import cached_property
from pathlib import Path
from typing import Any

import tomli

from confc.diagnostics import KeyPath, Origin, Refusal, Span, in_file
from confc.spec import limits
from confc.spec.syntax import explain_syntax
from confc.text import decode


class TomlText:
    included = False

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text.replace("\r\n", "\n").replace("\r", "\n")
        self._lines: dict[int, str] = {}  # one copy of each, however many spans lie in it

    @classmethod
    def read(cls, path: Path) -> "TomlText":
        """Raises OSError for a file that can't be opened, and Refusal for one that isn't text."""
        with path.open("rb") as file:
            data = file.read(limits.MAX_BYTES + 1)
        if len(data) > limits.MAX_BYTES:
            message = f"the spec is larger than the limit of {limits.MAX_BYTES >> 20} MiB"
            help = "check that this is the spec and not a model; if it is, split it into several"
            raise Refusal("limit", message, help, in_file(path))
        try:
            return cls(str(path), decode(data))
        except UnicodeDecodeError as error:
            cause = "it is in a code page such as GBK or Latin-1, or is binary"
            help = "save the spec as UTF-8; if this is a model, confc init writes a spec for it"
            at = in_file(path, Span(data.count(b"\n", 0, error.start) + 1, 1))
            raise Refusal("encoding", f"the spec is not UTF-8: {cause}", help, at) from None

    def parse(self) -> dict[str, Any]:
        if limits.too_deep(self.text):
            raise self.too_deep(in_file(self.name))
        try:
            return tomli.loads(self.text)
        except tomli.TOMLDecodeError as error:
            span = self._span(error.pos, error.pos + 1)
            message, help = explain_syntax(error.msg, span.text, span.column)
            raise Refusal("syntax", message, help, in_file(self.name, span)) from None
        except RecursionError:
            raise self.too_deep(in_file(self.name)) from None
        except ValueError:  # Python's own limit on the digits of an integer
            digits = re.search(r"[0-9_]{640}", self.text)
            at = in_file(self.name, digits and self._span(*digits.span()))
            help = "integers must fit in 64 bits"
            raise Refusal("syntax", "a number has too many digits", help, at) from None

    @staticmethod
    def too_deep(at: Origin) -> Refusal:
        message = f"keys or values nest deeper than the limit of {limits.MAX_DEPTH} levels"
        help = "no key of a spec is that deep; check that this is the right file"
        return Refusal("limit", message, help, at)

    def span(self, path: KeyPath, on_key: bool) -> Span | None:
        """Where the value at `path` stands; failing that, the nearest table around it."""
        while path and path not in self._extents:
            path = path[:-1]
        if not path:
            return self._span(0, 1)
        extent = self._extents[path]
        return self._span(*(extent.key if on_key else extent.value or extent.key))

    @cached_property
    def _extents(self) -> dict[KeyPath, Any]:
        from confc.spec.locate import locate  # only a diagnostic needs it

        return locate(self.text)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def _span(self, start: int, end: int) -> Span:
        line = bisect_right(self._line_starts, start)
        first = self._line_starts[line - 1]
        last = self._line_starts[line] - 1 if line < len(self._line_starts) else len(self.text)
        width = max(min(end, last) - start, 1)
        if line not in self._lines:
            self._lines[line] = self.text[first:last]
        return Span(line, start - first + 1, width, self._lines[line])
