"""Prints calls as statements, and breaks long lines as a formatter would."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from confc.ir import Call, Variable
from confc.outputs import literals

_TOKENS = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[][(){},]""")
_COUNT = re.compile(r"\{(\d+):count\}")


class Style(NamedTuple):
    literal: Callable[[object], str]
    width: int
    step: str  # one level of indentation
    end: str  # of a statement
    last_comma: str
    guard: tuple[str, str]  # the lines around a call whose argument may have no value


_STYLES = {
    "python": Style(literals.python, 88, "    ", "", ",", ("if setup.cache_dir:", "")),
    "cpp": Style(literals.cpp, 100, "  ", ";", "", ("if (!setup.cache_dir.empty()) {", "}")),
    "c": Style(literals.c, 100, "  ", ";", "", ("if (setup->cache_dir) {", "}")),
}


def spell(call: Call, language: str) -> str:
    """A call on one line, without the end of its statement. Empty if the language needs none."""
    spelling, literal = call.spellings[language], _STYLES[language].literal
    if ":count}" in spelling:
        spelling = _COUNT.sub(lambda found: str(len(call.args[int(found[1])])), spelling)
    return spelling.format(*map(literal, call.args))


@lru_cache(maxsize=1024)
def statements(calls: tuple[Call, ...], language: str, depth: int = 1) -> str:
    """The calls as lines of code, each with its line break."""
    style, lines = _STYLES[language], []
    indent = style.step * depth
    for call in (call for call in calls if call.spellings[language]):
        text = spell(call, language) + style.end
        if any(isinstance(arg, Variable) and arg.optional for arg in call.args):
            opening, closing = style.guard
            lines += [indent + opening, wrap(text, language, depth + 1)]
            if closing:
                lines.append(indent + closing)
        else:
            lines.append(wrap(text, language, depth))
    return "".join(line + "\n" for line in lines)


@lru_cache(maxsize=1024)
def wrap(text: str, language: str, depth: int = 0) -> str:
    """An indented line; if too long, with each item of its last brackets on its own line."""
    style = _STYLES[language]
    indent = style.step * depth
    if len(indent) + len(text) <= style.width:
        return indent + text
    if not (parts := _split(text)):
        target, equals, value = text.partition("] = " if "] = " in text else " = ")
        helps = equals == "] = " or len(indent) + 4 + len(value) <= style.width
        if language == "python" and equals and helps:
            return f"{indent}{target}{equals}(\n{indent}    {value}\n{indent})"
        return indent + text
    head, items, tail = parts
    deeper = depth + (1 if language == "python" else 2)
    lines = [wrap(item + ",", language, deeper) for item in items[:-1]]
    lines.append(wrap(items[-1] + style.last_comma, language, deeper))
    if language == "python":
        return "\n".join([indent + head, *lines, indent + tail])
    return "\n".join([indent + head, *lines]) + tail


def _split(text: str) -> tuple[str, list[str], str] | None:
    """What precedes the brackets that end a statement, the items in them, and what follows."""
    depth = 0
    cuts: list[int] = []
    for token in _TOKENS.finditer(text):
        char = token[0]
        if char in "([{":
            depth += 1
            cuts = [token.start()] if depth == 1 else cuts
        elif char in ")]}":
            depth -= 1
        if (char in ")]}" and depth == 0) or (char == "," and depth == 1):
            cuts.append(token.start())
    if not cuts or text[cuts[-1] + 1 :] not in ("", ",", ";") or cuts[-1] == cuts[0] + 1:
        return None
    items = [text[start + 1 : end].strip() for start, end in pairwise(cuts)]
    return text[: cuts[0] + 1], items, text[cuts[-1] :]
