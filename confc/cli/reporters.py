"""Prints diagnostics, as text for people, as JSON, or as annotations for GitHub Actions."""

import json
import os
import sys
import unicodedata
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TextIO

from confc.diagnostics import Diagnostic, Refusal, Report, Span, UsageError
from confc.words import count, listing

_COLOURS = {"error": "1;31", "warning": "1;33", "note": "1;36", "margin": "1;34", "bold": "1"}
_EXCERPT_WIDTH = 120
_JSON_FIELDS = ("severity", "code", "message", "help", "file", "line", "column", "deployments")


def paint(style: str, text: str, stream: TextIO | None = None) -> str:
    """Colours text if its stream (by default stdout) is a terminal, and NO_COLOR is not set."""
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    if plain or not (stream or sys.stdout).isatty():
        return text
    return f"\x1b[{_COLOURS.get(style, style)}m{text}\x1b[0m"


def finish(args: Namespace, report: Report, text: str = "", **fields: Any) -> int:
    """Print the diagnostics and a command's result (`text`, or `fields` as JSON). Gives 0 or 1."""
    passes = report.passes(args.strict)
    conclude(args, report.diagnostics(), passes, text, fields)
    return 0 if passes else 1


def conclude(
    args: Namespace, diagnostics: Sequence[Diagnostic], passes: bool, text: str, fields: Any
) -> None:
    _print(args, diagnostics, fields)
    if not passes and not args.json:
        tally = Counter(diagnostic.severity for diagnostic in diagnostics)
        found = [count(tally[kind], kind) for kind in ("error", "warning") if tally[kind]]
        why = "" if tally["error"] else ", and --strict is on"
        print(f"confc: {listing(found)}{why}", file=sys.stderr)
    if text and not args.json:
        print(text)


def fail(args: Namespace, diagnostic: Diagnostic) -> int:
    """Report a wrong call, or a file that can't be opened or written. Gives 2."""
    _print(args, [diagnostic], {})
    return 2


def failure(error: UsageError | Refusal | OSError) -> Diagnostic:
    if not isinstance(error, OSError):
        code = error.code if isinstance(error, Refusal) else "usage"
        return Diagnostic("error", code, error.message, error.help)
    reason = error.strerror or str(error)
    message = f"{error.filename}: {reason}" if error.filename else reason
    return Diagnostic("error", "io", message, _help_for(error))


def _help_for(error: OSError) -> str:
    if isinstance(error, FileNotFoundError) and str(error.filename) == "confc.toml":
        return "name a spec, or write one with: confc init MODEL"
    wrong_path = FileNotFoundError, FileExistsError, IsADirectoryError, NotADirectoryError
    if isinstance(error, wrong_path):
        return "check the path"
    return "check the permissions and the free space; no file was changed"


def _print(args: Namespace, diagnostics: Sequence[Diagnostic], fields: Any) -> None:
    if args.github:
        for diagnostic in diagnostics:
            print(as_annotation(diagnostic), file=sys.stderr)
    if args.json:
        found = [{name: getattr(d, name) for name in _JSON_FIELDS} for d in diagnostics]
        print(json.dumps({"diagnostics": found, **fields}, indent=2))
        return
    for diagnostic in diagnostics:
        print(as_text(diagnostic, partial(paint, stream=sys.stderr)), end="\n\n", file=sys.stderr)


def as_text(diagnostic: Diagnostic, paint: Callable[[str, str], str]) -> str:
    severity, span = diagnostic.severity, diagnostic._span
    head = paint(severity, printable(f"{severity}[{diagnostic.code}]"))
    lines = [head + paint("bold", f": {printable(diagnostic.message)}")]
    number = str(diagnostic.line or "")
    margin = " " * len(number)
    touched = f"in {listing(diagnostic.deployments, most=4)}" if diagnostic.deployments else ""
    if diagnostic.file:
        position = f":{diagnostic.line}:{diagnostic.column}" if diagnostic.line else ""
        lines.append(f"{margin}{paint('margin', '-->')} {printable(diagnostic.file)}{position}")
    if span and span.text:
        excerpt, marks = _excerpt(span)
        bar = paint("margin", f"{margin} |")
        lines += [bar, f"{paint('margin', f'{number} |')} {excerpt}"]
        lines.append(f"{bar} {paint(severity, f'{marks} {touched}'.rstrip())}")
    elif touched:
        lines.append(f"{margin} {paint('margin', '=')} {touched}")
    if diagnostic.help:
        lines.append(f"{margin} {paint('margin', '=')} help: {printable(diagnostic.help)}")
    return "\n".join(lines)


def as_annotation(diagnostic: Diagnostic) -> str:
    """A workflow command, which GitHub shows at the line in a pull request."""
    properties: dict[str, object] = {}
    if diagnostic.file and os.path.exists(diagnostic.file):  # else it came from --set
        # GitHub wants the path from the repository's root, whatever the step's own folder is.
        root = os.path.realpath(os.environ.get("GITHUB_WORKSPACE", "."))
        file = os.path.realpath(diagnostic.file).removeprefix(os.path.join(root, ""))
        properties["file"] = file.replace(os.sep, "/")
        if span := diagnostic._span:
            properties |= {"line": span.line, "col": span.column}
            properties["endColumn"] = span.column + max(span.width, 1) - 1
    properties["title"] = f"confc: {diagnostic.code}"
    lines = [diagnostic.message]
    if diagnostic.deployments:
        lines.append(f"in {listing(diagnostic.deployments, most=4)}")
    if diagnostic.help:
        lines.append(f"help: {diagnostic.help}")
    level = "notice" if diagnostic.severity == "note" else diagnostic.severity
    listed = ",".join(f"{key}={_percent(value, ':,')}" for key, value in properties.items())
    return f"::{level} {listed}::{'%0A'.join(_percent(printable(line)) for line in lines)}"


def _percent(value: object, also: str = "") -> str:
    return str(value).translate({ord(char): f"%{ord(char):02X}" for char in "%\r\n" + also})


def _excerpt(span: Span) -> tuple[str, str]:
    """The line, cut to a width that can be read, and the marks that go under it."""
    start = span.column - 1
    first = max(start - _EXCERPT_WIDTH // 2, 0) if len(span.text) > _EXCERPT_WIDTH else 0
    last = first + _EXCERPT_WIDTH
    end = min(start + span.width, last)
    before = ("..." if first else "") + printable(span.text[first:start])
    marked = printable(span.text[start:end])
    after = printable(span.text[end:last]) + ("..." if last < len(span.text) else "")
    return before + marked + after, " " * _width(before) + "^" * max(_width(marked), 1)


def printable(text: str) -> str:
    """Text from a file can't move the cursor or change the terminal's colours."""
    text = text.replace("\t", "    ")
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF")
        for char in text
    )


def columns(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    """Rows of cells as aligned lines."""
    cells = [[printable(cell) for cell in row] for row in rows]
    # One very long cell should not push the others' neighbours off the screen.
    widths = [min(max(map(_width, column)), 48) for column in zip(*cells, strict=True)]
    padded = ([c + " " * (w - _width(c)) for c, w in zip(r, widths, strict=True)] for r in cells)
    return [indent + "  ".join(row).rstrip() for row in padded]
