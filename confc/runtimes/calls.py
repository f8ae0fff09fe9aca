"""Turns the `[[call]]` rows that apply to a deployment into its ordered calls."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from confc.ir import Call, Deployment, FilePath, Symbol, Variable, as_text
from confc.spec.schema import all_keys
from confc.spec.sizes import UNITS
from confc.tables.runtime import CallRow, RuntimeTable

# What `load()` settles at start-up, and the setting behind each.
_VARIABLES = {
    "path": ("model", "path"),
    "params": ("params", "path"),
    "threads": ("threads", "threads"),
    "device_id": ("device_id", "device_id"),
    "cache_dir": ("cache_dir", "cache_dir"),
    "$cache": ("cache", "cache_dir"),
}


class _Absent(Exception):
    """An argument has no value here, so its row does not apply."""


class _Row(NamedTuple):
    """A row, and what can be worked out about it once."""

    row: CallRow
    needs: frozenset[str]  # settings without which it can't apply
    subjects: tuple[str, ...]
    honours: tuple[str, ...]


@cache
def _rows(table: RuntimeTable) -> list[_Row]:
    rows = []
    for row in table.calls:
        named = [arg.get("key") if isinstance(arg, dict) else arg for arg in (row.each, *row.args)]
        named = ["cache_dir" if name == "$cache" else name for name in named]
        keys = tuple(name for name in named if isinstance(name, str) and name in all_keys())
        subjects = row.honours or keys
        rows.append(_Row(row, frozenset(keys) - {"params"}, subjects, (*subjects, *keys)))
    return rows


def calls_of(deployment: Deployment, table: RuntimeTable) -> Iterator[Call]:
    """One call for each row that applies; a row without spellings gives one that prints nothing."""
    values = deployment.values
    concerned = frozenset(values)
    for row, needs, subjects, honours in _rows(table):
        if not (needs <= concerned and row.when.holds(values)):
            continue
        for local in _repeats(row, deployment):
            try:
                args = tuple([_argument(arg, local, deployment, table) for arg in row.args])
            except _Absent:
                continue
            yield Call(row.name, args, row.spellings, subjects, honours)


def keys_behind(key: str, table: RuntimeTable) -> set[str]:
    """The keys on which it depends whether some row honours this one."""
    rows = (one for one in _rows(table) if key in one.honours)
    return {name for one in rows for name in (*one.needs, *one.row.when.keys)}


def _repeats(row: CallRow, deployment: Deployment) -> list[Mapping[str, Any]]:
    if not row.each:
        return [{}]
    key = all_keys().get(row.each)
    items = deployment.entries(row.each) if key and key.table else deployment.get(row.each) or ()
    if isinstance(items, Mapping):
        return [{"name": name, "item": item} for name, item in items.items()]
    return [{"item": item} for item in items]


def _argument(
    arg: Any, local: Mapping[str, Any], deployment: Deployment, table: RuntimeTable
) -> object:
    if isinstance(arg, str):
        return _lookup(arg, local, deployment)
    if not isinstance(arg, dict):
        return arg
    value = arg["value"] if "value" in arg else _lookup(arg["key"], local, deployment)
    if "unit" in arg:
        value = -(-value // UNITS[arg["unit"]])
    if "enum" in arg:
        name = str(value).lower() if isinstance(value, bool) else str(value)
        if name not in table.enums[arg["enum"]]:
            raise _Absent
        member = table.enums[arg["enum"]][name]
        value = Symbol(name, member) if isinstance(member, dict) else member
    if arg.get("text"):
        value = value._replace(text=True) if isinstance(value, Variable) else as_text(value)
    return value


def _lookup(name: str, local: Mapping[str, Any], deployment: Deployment) -> Any:
    if name in _VARIABLES:
        variable, key = _VARIABLES[name]
        if key not in deployment.values:
            raise _Absent
        # A cache that the spec does not ask for can still be handed to load().
        return Variable(variable, optional=deployment[key] is None)
    head, _, part = name.partition(".")
    if head in local:
        item = local[head]
        if part:
            return item[part] if isinstance(item, Mapping) else getattr(item, part)
        return item
    value = deployment.get(name)
    if value is None:
        raise _Absent
    key_ = all_keys().get(name)
    return FilePath(value) if key_ and key_.kind == "path" else value
