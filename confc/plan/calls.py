"""Turns the `[[call]]` rows that apply to a deployment into its ordered calls."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from confc.ir import Call, Deployment, FilePath, Variable, as_text
from confc.rules.conditions import Values
from confc.rules.rows import Argument, CallRow
from confc.runtimes.base import Runtime
from confc.spec.sizes import UNITS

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
    spellings: Mapping[str, str]
    needs: frozenset[str]  # settings without which it can't apply
    subjects: tuple[str, ...]
    honours: tuple[str, ...]


@cache
def _rows(runtime: Runtime) -> list[_Row]:
    rows = []
    for row in runtime.own_rows.call:
        named = (row.each, *("cache_dir" if arg.key == "$cache" else arg.key for arg in row.args))
        keys = tuple(name for name in named if name in runtime.schema.keys)
        subjects, needs = row.honours or keys, frozenset(keys) - {"params"}
        rows.append(_Row(row, row.spellings, needs, subjects, (*subjects, *keys)))
    return rows


@cache
def _asked(runtime: Runtime) -> tuple[list[str], list[str], dict[str, list[Call]]]:
    """The names and the open tables that the rows read, and the calls for each set of answers."""
    rows = runtime.own_rows.call
    names = {row.each for row in rows} | {arg.key for row in rows for arg in row.args}
    names.update(*(row.when.reads for row in rows))
    tables = [name for name in names if runtime.schema.key(name).table]
    return ["cache_dir", *names], tables, {}


def calls_of(deployment: Deployment, values: Values, runtime: Runtime) -> list[Call]:
    """One call for each row that applies; a row without spellings gives one that prints nothing."""
    # The deployments of a large spec give the same few answers, and then share their calls.
    names, tables, known = _asked(runtime)
    key = repr([values.get(name, ...) for name in names] + [*map(deployment.entries, tables)])
    if key not in known:
        known[key] = list(_make_calls(deployment, values, runtime))
    return known[key]


def _make_calls(deployment: Deployment, values: Values, runtime: Runtime) -> Iterator[Call]:
    concerned = frozenset(deployment.values)
    for row, spellings, needs, subjects, honours in _rows(runtime):
        if not (needs <= concerned and row.when.holds(values)):
            continue
        for local in _repeats(row.each, deployment, values, runtime) if row.each else [{}]:
            try:
                args = tuple([_argument(arg, local, values, runtime) for arg in row.args])
            except _Absent:
                continue
            yield Call(row.name, args, spellings, subjects, honours)


def keys_behind(key: str, runtime: Runtime) -> set[str]:
    """The keys on which it depends whether some row honours this one."""
    rows = (row for row in _rows(runtime) if key in row.honours)
    return {name for row in rows for name in (*row.needs, *row.row.when.keys)}


def _repeats(name: str, deployment: Deployment, values: Values, runtime: Runtime) -> list[Values]:
    items = deployment.entries(name) if runtime.schema.key(name).table else values.get(name) or ()
    if isinstance(items, Mapping):
        return [{"name": name, "item": item} for name, item in items.items()]
    return [{"item": item} for item in items]


def _argument(arg: Argument, local: Values, values: Values, runtime: Runtime) -> object:
    value = _lookup(arg.key, local, values, runtime) if arg.key else arg.value
    if arg.unit:
        value = -(-value // UNITS[arg.unit])
    if arg.enum:
        name = str(value).lower() if isinstance(value, bool) else str(value)
        if (value := runtime.own_rows.enum[arg.enum].get(name)) is None:
            raise _Absent
    if arg.text:
        value = value._replace(text=True) if isinstance(value, Variable) else as_text(value)
    return value


def _lookup(name: str, local: Values, values: Values, runtime: Runtime) -> Any:
    if name in _VARIABLES:
        variable, key = _VARIABLES[name]
        if key not in values:
            raise _Absent
        # A cache that the spec does not ask for can still be handed to load().
        return Variable(variable, optional=values[key] is None)
    head, _, part = name.partition(".")
    if head in local and part:
        item = local[head]
        return item[part] if isinstance(item, Mapping) else getattr(item, part)
    if head in local:
        return local[head]
    if (value := values.get(name)) is None:
        raise _Absent
    return FilePath(value) if runtime.schema.key(name).kind == "path" else value
