"""Reads a TOML table into the NamedTuple whose annotations describe it, or says what is wrong.

A field of the type `Annotated[T, check]` is read by `check(vocabulary, value)`, and a row with a
method `check(vocabulary)` is asked last about what its fields say together.
"""

from collections.abc import Callable, Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, cast, get_args, get_origin

import tomli

from confc.diagnostics import KeyPath, Problem
from confc.spec.toml import TomlText
from confc.words import brief, show_key, suggest

T = TypeVar("T")
_TYPES = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}
_TYPES |= {list: "a list", dict: "a table"}


class Mistake(Problem):
    """What is wrong with a value. `path` leads to it, and grows on the way out."""

    def __init__(self, message: str, help: str, *path: str | int, code: str = "bad-value") -> None:
        super().__init__(message, help)
        self.path, self.code = path, code


class TableError(Exception):
    """A mistake in one of confc's own tables."""


def read_table(file: Path, shape: type[T], vocabulary: object = None) -> T:
    try:
        data = dict(parse(file))
        if not data.pop("source", None):
            raise Mistake("source is missing", "say where the table's facts come from")
        return cast(T, convert(shape, data, vocabulary))
    except Mistake as mistake:
        span = TomlText.read(file).span(mistake.path, on_key=True)
        raise TableError(f"{file}:{span and span.line}: {_row(mistake.path)}: {mistake}") from None


def read_only_key(file: Path, key: str, shape: type[T]) -> T:
    """For a table that has just one."""
    found: Mapping[str, T] = read_table(file, Mapping[Literal[key], shape])  # type: ignore
    return found[key]


@cache
def parse(file: Path) -> dict[str, Any]:
    try:
        return tomli.loads(file.read_text("utf-8"))
    except tomli.TOMLDecodeError as error:
        raise TableError(f"{file}: {error}") from None


def _row(path: KeyPath) -> str:
    match path:
        case (kind, int(index), *inner):
            return f"[[{kind}]] number {index + 1}, {show_key(inner) or 'as a whole'}"
    return show_key(path) or "at the top"


def convert(kind: Any, value: Any, vocabulary: Any) -> Any:
    if type(value) is kind or kind is Any:
        return value
    origin, parts = get_origin(kind), get_args(kind)
    if origin is None and hasattr(kind, "_fields"):
        return _convert_row(kind, expect(dict, value), vocabulary)
    if origin is None:
        return expect(kind, value)
    if origin is Annotated:
        return parts[1](vocabulary, value)
    if origin is Literal:
        return one_of(parts, value, "value")
    if origin is tuple:
        items = enumerate(expect(list, value))
        return tuple(under(at, convert, parts[0], item, vocabulary) for at, item in items)
    if origin in (Mapping, dict):
        keys = (under(key, convert, parts[0], key, vocabulary) for key in expect(dict, value))
        values = (under(key, convert, parts[1], value[key], vocabulary) for key in value)
        return dict(zip(keys, values, strict=True))
    return convert(parts[0], value, vocabulary)  # T | None, and TOML has no None


def _convert_row(kind: Any, table: dict[str, Any], vocabulary: Any) -> Any:
    fields = {}
    for name, value in table.items():
        under(name, one_of, kind._fields, name, "key")
        fields[name] = under(name, convert, kind.__annotations__[name], value, vocabulary)
    for name in kind._fields:
        if name not in fields and name not in kind._field_defaults:
            raise Mistake(f"{name} is missing", "add it", code="missing-key")
    row = kind(**fields)
    if hasattr(row, "check"):
        row.check(vocabulary)
    return row


def under(step: str | int, read: Callable[..., T], *arguments: Any) -> T:
    """Reads the value under a key or an index."""
    try:
        return read(*arguments)
    except Mistake as mistake:
        mistake.path = (step, *mistake.path)
        raise


def expect(kind: type[T], value: Any) -> T:
    if type(value) is not kind:
        raise Mistake(f"{brief(value)} has the wrong type", f"write {_TYPES[kind]}")
    return value


def one_of(known: Collection[str], word: Any, noun: str) -> str:
    if expect(str, word) not in known:
        code = "unknown-key" if noun == "key" else "bad-value"
        raise Mistake(f"unknown {noun} {brief(word)}", suggest(word, known), code=code)
    return str(word)
