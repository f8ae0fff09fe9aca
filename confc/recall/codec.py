"""What the readers return, as JSON and back. It follows their types, so a new fact needs no code.

A fact is stored as [CHECKSUM, VALUE]. Generated code is made from it, so one that was changed by
hand, or whose types are not those of this confc, counts as lost.
"""

import dataclasses
import json
import zlib
from collections.abc import Mapping
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

_hints = cache(get_type_hints)


def seal(value: object) -> list[object]:
    plain = _encode(value)
    return [_checksum(plain), plain]


def unseal(stored: object, kind: Any) -> Any:
    """Raises ValueError."""
    try:
        if isinstance(stored, list) and len(stored) == 2 and stored[0] == _checksum(stored[1]):
            return _decode(stored[1], kind)
    except (TypeError, RecursionError):
        pass
    raise ValueError("not what confc recorded")


def _checksum(plain: object) -> str:
    return f"{zlib.crc32(json.dumps(plain, sort_keys=True).encode()):08x}"


def _encode(value: Any) -> object:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, set | frozenset):
        return [_encode(item) for item in sorted(value)]
    if isinstance(value, Mapping):
        # JSON's tables lose their order, which decides what a diagnostic or a file names first.
        if all(isinstance(key, str) for key in value) and list(value) == sorted(value):
            return {key: _encode(item) for key, item in value.items()}
        return [_encode(pair) for pair in value.items()]
    if isinstance(value, tuple | list):
        items, names = list(value), getattr(value, "_fields", ())
        defaults = getattr(value, "_field_defaults", {})
        while names and items and items[-1] == defaults.get(names[len(items) - 1], ...):
            items.pop()
        return [_encode(item) for item in items]
    kind: Any = type(value)
    usual = _usual(kind)
    # What is not compared is too large to keep, and serves only diagnostics.
    names = [field.name for field in dataclasses.fields(value) if field.compare]
    return {n: _encode(getattr(value, n)) for n in names if getattr(value, n) != usual.get(n, ...)}


@cache
def _usual(kind: Any) -> dict[str, object]:
    """The defaults of a dataclass."""
    return {
        field.name: field.default_factory() if callable(field.default_factory) else field.default
        for field in dataclasses.fields(kind)
    }


def _decode(plain: Any, kind: Any) -> Any:
    """Raises TypeError or ValueError. Fields that only a later confc has are left out."""
    origin, inner = get_origin(kind), get_args(kind)
    if kind in (object, Any) or type(plain) is kind or (origin is Literal and plain in inner):
        return plain
    if origin in (Union, UnionType):
        for option in inner[:-1]:
            try:
                return _decode(plain, option)
            except (TypeError, ValueError):
                continue
        return _decode(plain, inner[-1])
    if origin is Mapping or origin is dict:
        pairs = plain.items() if isinstance(plain, dict) else plain
        return {_decode(key, inner[0]): _decode(item, inner[1]) for key, item in pairs}
    if isinstance(plain, list):
        if origin is tuple and inner[-1] is not ...:
            return tuple(_decode(*pair) for pair in zip(plain, inner, strict=True))
        if origin in (tuple, list, set, frozenset):
            return origin(_decode(item, inner[0]) for item in plain)
        if hasattr(kind, "_fields"):
            return kind(*map(_decode, plain, _hints(kind).values()))
    if isinstance(plain, dict) and isinstance(kind, type) and dataclasses.is_dataclass(kind):
        hints = _hints(kind)
        return kind(**{name: _decode(plain[name], hints[name]) for name in hints if name in plain})
    raise TypeError(f"not of the type {kind}")
