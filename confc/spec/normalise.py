"""Brings enum values to one spelling, and refuses values that a JSON Schema can't see."""

import math
import re
from typing import Any

from confc.diagnostics import KeyPath, Origin, Report
from confc.spec import limits
from confc.spec.schema import Schema, child_schema, choices
from confc.spec.syntax import BACKSLASH_HELP
from confc.spec.toml import TomlText
from confc.words import show, show_key

# Stands where a value was refused, so that its absence is not reported as a second mistake.
REFUSED: Any = type("Refused", (), {"__repr__": lambda self: "..."})()

_CONTROL = re.compile("[\x00-\x1f\x7f]")
# Free text may hold control characters, but not NUL, nor what "C:\new\table" turns into.
_NOT_TEXT = re.compile("\x00|(?:^|;)(?:[A-Za-z]:|\\.\\.?)[\x01-\x1f]")


def normalise(value: Any, schema: Schema, path: KeyPath, toml: TomlText, report: Report) -> Any:
    if len(path) > limits.MAX_DEPTH:
        raise toml.too_deep(Origin(toml, path))
    if isinstance(value, dict):
        table = {}
        for name, item in value.items():
            inner = (*path, name)
            if problem := _bad_text(name, _CONTROL):
                at = Origin(toml, inner).key
                report.error("bad-value", f"a key {problem[0]}", problem[1], at)
            else:
                table[name] = normalise(item, child_schema(schema, name), inner, toml, report)
        return table
    if isinstance(value, list):
        items = child_schema(schema, 0)
        return [normalise(item, items, (*path, i), toml, report) for i, item in enumerate(value)]
    if problem := value_problem(value, schema):
        name = show_key([part for part in path if isinstance(part, str)][-1:])
        report.error("bad-value", f"{name} {problem[0]}", problem[1], Origin(toml, path))
        return REFUSED
    return respell(value, schema) if isinstance(value, str) else value


def value_problem(value: object, schema: Schema) -> tuple[str, str] | None:
    if isinstance(value, str):
        return _bad_text(value, _NOT_TEXT if schema.get("x-kind") == "text" else _CONTROL)
    if isinstance(value, float) and not math.isfinite(value):
        return f"is {value}, which is not a finite number", "write an ordinary number"
    if isinstance(value, int) and not -(2**63) < value < 2**63:
        return "does not fit in 64 bits", "write a smaller number"
    return None


def _bad_text(text: str, forbidden: re.Pattern[str]) -> tuple[str, str] | None:
    if match := forbidden.search(text):
        return f"holds the control character {show(match[0][-1])}", BACKSLASH_HELP
    return None


def respell(text: str, schema: Schema) -> str:
    words = choices(schema)
    if not words or text in words:
        return text
    spellings = {word.lower(): word for word in words} | schema.get("x-spellings", {})
    if text.lower() in spellings:
        return spellings[text.lower()]  # type: ignore[no-any-return]
    # The NAME of "custom:NAME" belongs to a plug-in, and keeps its case.
    kind, colon, name = text.partition(":")
    return f"custom:{name}" if colon and kind.lower() == "custom" else text
