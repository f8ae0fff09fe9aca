"""How C spells a call's arguments."""

from confc.emit.literals import c_scalar
from confc.ir import Symbol, Variable


def c(value: object) -> str:
    if isinstance(value, Variable):
        return f"setup->{value.name}"
    if isinstance(value, Symbol):
        return value.spellings["c"]
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, list | tuple | frozenset):
        return (
            "{" + ", ".join(map(c, sorted(value) if isinstance(value, frozenset) else value)) + "}"
        )
    return c_scalar(value)
