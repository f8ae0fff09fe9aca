"""One TOML text: decoded, parsed, and able to say where its values stand."""

import codecs
import re
from bisect import bisect_right
from functools import cached_property
from pathlib import Path
from typing import Any

import tomli

from confc.diagnostics import KeyPath, Origin, Place, Refusal, Span
from confc.spec import limits
from confc.spec.locate import Extent, locate
from confc.spec.syntax import explain_syntax

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class Source:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text.replace("\r\n", "\n").replace("\r", "\n")

    @classmethod
    def read(cls, path: Path) -> "Source":
        """Raises OSError for a file that can't be opened, and Refusal for one that isn't text."""
        with path.open("rb") as file:
            data = file.read(limits.MAX_BYTES + 1)
        if len(data) > limits.MAX_BYTES:
            raise Refusal(
                "limit",
                f"the spec is larger than the limit of {limits.MAX_BYTES >> 20} MiB",
                "check that this is the spec and not a model; if it is, split it into several",
                Origin(Place(str(path))),
            )
        return cls(str(path), _decode(data, str(path)))

    def parse(self) -> dict[str, Any]:
        if limits.too_deep(self.text):
            raise self.too_deep(Origin(Place(self.name)))
        try:
            return tomli.loads(self.text)
        except tomli.TOMLDecodeError as error:
            span = self._span(error.pos, error.pos + 1)
            message, help = explain_syntax(error.msg, span.text, span.column)
            raise Refusal("syntax", message, help, Origin(Place(self.name, span))) from None
        except RecursionError:
            raise self.too_deep(Origin(Place(self.name))) from None
        except ValueError:  # Python's own limit on the digits of an integer
            digits = re.search(r"[0-9_]{640}", self.text)
            at = Origin(Place(self.name, digits and self._span(*digits.span())))
            raise Refusal(
                "syntax", "a number has too many digits", "integers must fit in 64 bits", at
            ) from None

    @staticmethod
    def too_deep(at: Origin) -> Refusal:
        return Refusal(
            "limit",
            f"keys or values nest deeper than the limit of {limits.MAX_DEPTH} levels",
            "no key of a spec is that deep; check that this is the right file",
            at,
        )

    def span(self, path: KeyPath, on_key: bool) -> Span | None:
        """Where the value at `path` stands; failing that, the nearest table around it."""
        while path and path not in self._extents:
            path = path[:-1]
        if not path:
            return self._span(0, 1)
        extent = self._extents[path]
        return self._span(*(extent.key if on_key else extent.value or extent.key))

    @cached_property
    def _extents(self) -> dict[KeyPath, Extent]:
        return locate(self.text)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def _span(self, start: int, end: int) -> Span:
        line = bisect_right(self._line_starts, start)
        first = self._line_starts[line - 1]
        last = self._line_starts[line] - 1 if line < len(self._line_starts) else len(self.text)
        width = max(min(end, last) - start, 1)
        return Span(line, start - first + 1, width, self.text[first:last])


def _decode(data: bytes, name: str) -> str:
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and b"\0" in data[:2]:
        message, line = "the spec is not UTF-8: it looks like UTF-16 without a byte-order mark", 1
    else:
        try:
            return data.decode(encoding)
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            message = f"the spec is not UTF-8: {_guess_encoding(data, encoding)}"
    at = Origin(Place(name, Span(line, 1)))
    raise Refusal("encoding", message, "save the spec as UTF-8", at)


def _guess_encoding(data: bytes, marked: str) -> str:
    if marked != "utf-8-sig":
        return f"it is damaged {marked.upper()}"
    if b"\0" in data:
        return "it holds binary data, as a model does"
    try:
        data.decode("gbk")
    except UnicodeDecodeError:
        return "it looks like a Windows code page, such as Latin-1"
    return "it looks like GBK, or another Windows code page"
