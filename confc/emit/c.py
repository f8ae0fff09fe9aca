"""How C spells a call's arguments. Lists become the arrays that Paddle's C API takes."""

from collections.abc import Iterable, Mapping

from confc.emit.literals import c_scalar
from confc.ir import Symbol, Variable


def c(value: object) -> str:
    if isinstance(value, Variable):
        return f"setup->{value.name}"
    if isinstance(value, Symbol):
        return value.spellings["c"]
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, Mapping):  # shapes by name
        return _array("int32_t*", (_array("int32_t", map(c, shape)) for shape in value.values()))
    if isinstance(value, list | tuple | frozenset):
        items = sorted(value) if isinstance(value, frozenset) else value
        texts = all(isinstance(item, str) for item in items)
        return _array("const char*" if texts else "size_t", map(c, items))
    return c_scalar(value)


def _array(element: str, items: Iterable[str]) -> str:
    text = ", ".join(items)
    return f"({element}[]){{{text}}}" if text else "NULL"
