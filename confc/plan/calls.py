"""Turns the `[[call]]` rows that apply to a deployment into its ordered calls."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from confc.ir import Call, Deployment, FilePath, Variable, as_text
from confc.rules.conditions import Values
from confc.rules.rows import Argument, CallRow
from confc.runtimes.base import Runtime
from confc.spec.sizes import UNITS

# What `load()` settles at start-up, and the setting behind each.
_VARIABLES = {name: (name, name) for name in ("threads", "device_id")}
_VARIABLES |= {"path": ("model", "path"), "params": ("params", "path")}
_VARIABLES["$cache"] = ("cache", "cache_dir")


class _Absent(Exception):
    """An argument has no value here, so its row does not apply."""


@cache
class Calls:
    """A runtime's `[[call]]` rows."""

    def __init__(self, runtime: Runtime) -> None:
        self._schema, self._enums = runtime.schema, runtime.own_rows.enum
        self._rows = [(row, self._settings_in(row)) for row in runtime.own_rows.call]
        self._names = {"cache_dir"}  # all that the rows read
        for row, _ in self._rows:
            self._names.update(row.when.reads, [row.each], (arg.key for arg in row.args))
        self._tables = [name for name in self._names if self._schema.key(name).table]
        self._known: dict[str, list[Call]] = {}

    def of(self, deployment: Deployment, values: Values) -> list[Call]:
        """One for each row that applies; a row without spellings gives one that prints nothing."""
        # The deployments of a large spec give the same few answers, and then share their calls.
        given = [values.get(name, ...) for name in self._names]
        if (key := repr([given, *map(deployment.entries, self._tables)])) not in self._known:
            self._known[key] = list(self._make(deployment, values))
        return self._known[key]

    def keys_behind(self, key: str) -> set[str]:
        """The keys on which it depends whether some row honours this one."""
        rows = ((row, keys) for row, keys in self._rows if key in (*row.honours, *keys))
        return {name for row, keys in rows for name in (*keys, *row.when.keys)}

    def _settings_in(self, row: CallRow) -> tuple[str, ...]:
        named = (row.each, *("cache_dir" if arg.key == "$cache" else arg.key for arg in row.args))
        return tuple(name for name in named if name in self._schema.keys)

    def _make(self, deployment: Deployment, values: Values) -> Iterator[Call]:
        concerned = {"params", *deployment.values}
        for row, keys in self._rows:
            if concerned.issuperset(keys) and row.when.holds(values):
                for local in self._repeats(row.each, deployment, values) if row.each else [{}]:
                    with suppress(_Absent):
                        args = tuple(self._argument(arg, local, values) for arg in row.args)
                        subjects = row.honours or keys
                        yield Call(row.name, args, row.spellings, subjects, (*subjects, *keys))

    def _repeats(self, name: str, deployment: Deployment, values: Values) -> list[Values]:
        items = deployment.entries(name) if name in self._tables else values.get(name) or ()
        if isinstance(items, Mapping):
            return [{"name": name, "item": item} for name, item in items.items()]
        paths = self._schema.key(name).kind == "path"
        return [{"item": FilePath(item) if paths else item} for item in items]

    def _argument(self, arg: Argument, local: Values, values: Values) -> object:
        value = self._lookup(arg.key, local, values) if arg.key else arg.value
        if arg.unit:
            value = -(-value // UNITS[arg.unit])
        if arg.enum:
            name = str(value).lower() if isinstance(value, bool) else str(value)
            if (value := self._enums[arg.enum].get(name)) is None:
                raise _Absent
        if arg.text:
            value = value._replace(text=True) if isinstance(value, Variable) else as_text(value)
        return value

    def _lookup(self, name: str, local: Values, values: Values) -> Any:
        if name in _VARIABLES and (key := _VARIABLES[name][1]) in values:
            # load() can be handed a cache that the spec lacks, or find the spec's unwritable.
            return Variable(_VARIABLES[name][0], optional=name == "$cache" or values[key] is None)
        head, _, part = name.partition(".")
        if (item := local.get(head)) is not None and part:
            return item[part] if isinstance(item, Mapping) else getattr(item, part)
        if (value := local.get(name, values.get(name))) is None:
            raise _Absent
        return FilePath(value) if self._schema.key(name).kind == "path" else value
