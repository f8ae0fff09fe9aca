"""A runtime's folder of tables, with the rows of `common.toml`, as typed rows.

docs/architecture.md describes each kind of row.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from confc.diagnostics import Severity
from confc.resources import resource_folder
from confc.tables import load_table
from confc.tables.conditions import Condition, parse_version

LANGUAGES = ("python", "cpp", "c")
Version = tuple[int, ...]


class DefaultRow(NamedTuple):
    when: Condition
    set: Mapping[str, Any]
    why: str = "built-in"


class CallRow(NamedTuple):
    when: Condition
    spellings: Mapping[str, str]  # empty for a setting that takes effect without a call
    name: str = ""
    honours: tuple[str, ...] = ()
    args: tuple[Any, ...] = ()
    each: str = ""


class Rule(NamedTuple):
    when: Condition
    code: str
    message: str
    help: str
    severity: Severity = "error"
    at: tuple[str, ...] = ()
    source: str = ""


class Way(NamedTuple):
    """A way round a known fault."""

    when: Condition
    set: Mapping[str, Any]
    does: str
    cost: str = ""
    undoes: tuple[str, ...] = ()


class Fault(NamedTuple):
    when: Condition
    name: str
    effect: str
    source: str
    ways: tuple[Way, ...]
    help: str = ""
    at: tuple[str, ...] = ()


class Engine(NamedTuple):
    when: Condition
    name: str
    backend: str
    devices: tuple[str, ...]
    formats: tuple[str, ...]


class Passthrough(NamedTuple):
    """The keys that a runtime reads from an open table such as `ort.config`."""

    when: Condition
    table: str
    keys: tuple[str, ...]
    owned: Mapping[str, str] = {}  # keys that a setting of the spec already writes
    otherwise: str = "ignores it"


class Output(NamedTuple):
    """A further file of a target."""

    when: Condition
    template: str
    file: str
    executable: bool = False


class Joins(NamedTuple):
    """The backends of each format, in the order that `auto` tries them, and of each device."""

    formats: Mapping[str, list[str]]
    devices: Mapping[str, list[str]]
    engines: tuple[Engine, ...]
    only: Mapping[str, list[str]]  # the devices of a format that its backends run on fewer
    instead: Mapping[str, str]  # the fix for a device that the runtime reaches in another way

    @property
    def backends(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.formats.values() for name in names))

    def on(self, device: str) -> list[str]:
        return self.devices.get(device.partition(":")[0], [])


def _row(row: Mapping[str, Any]) -> dict[str, Any]:
    fields = {key: tuple(value) if isinstance(value, list) else value for key, value in row.items()}
    return fields | {"when": Condition(row.get("when", {}))}


def _call(row: Mapping[str, Any]) -> CallRow:
    fields = _row(row)
    spellings = {language: fields.pop(language) for language in LANGUAGES if language in row}
    return CallRow(spellings=spellings, **fields)


def _fault(row: Mapping[str, Any]) -> Fault:
    fields = _row(row)
    return Fault(ways=tuple(Way(**_row(way)) for way in fields.pop("way", ())), **fields)


class RuntimeTable:
    def __init__(self, name: str) -> None:
        about = load_table(f"{name}/runtime.toml")
        own = sorted(f"{name}/{p.name}" for p in (resource_folder("tables") / name).glob("*.toml"))
        files = ("common.toml", *own, *about.get("borrows", ()))
        self._parts = [load_table(file) for file in files]
        self._joins: dict[Version, Joins] = {}
        self.name = name
        self.title: str = about["title"]
        self.versions = [parse_version(version) for version in about["versions"]]
        self.languages: list[str] = about["languages"]
        self.checks: list[str] = about.get("checks", [])
        self.derived: list[str] = about.get("derived", [])
        self.read_on_import: list[str] = about.get("read_on_import", [])
        self.platforms: dict[str, list[str]] = about.get("platforms", {})
        self.reserved: dict[str, list[str]] = about.get("reserved", {})
        self.enums: dict[str, Any] = {
            key: enum for part in self._parts for key, enum in part.get("enum", {}).items()
        }
        self.defaults = [DefaultRow(**_row(row)) for row in self.rows("default")]
        self.calls = [_call(row) for row in self.rows("call")]
        self.rules = [Rule(**_row(row)) for row in self.rows("rule")]
        self.faults = [_fault(row) for row in self.rows("fault")]
        self.passthroughs = [Passthrough(**_row(row)) for row in self.rows("passthrough")]
        self.outputs = [Output(**_row(row)) for row in self.rows("output")]

    def rows(self, kind: str) -> list[dict[str, Any]]:
        return [row for part in self._parts for row in part.get(kind, ())]

    def errors(self, values: Mapping[str, Any]) -> set[Rule]:
        """The rules that these values break."""
        return {rule for rule in self.rules if rule.severity == "error" and rule.when.holds(values)}

    def table_version(self, version: Version) -> Version:
        """The version whose rows serve this one: the newest that is not newer."""
        older = [known for known in self.versions if known <= version]
        return older[-1] if older else self.versions[0]

    def joins(self, version: Version) -> Joins:
        if version not in self._joins:
            values = {"version": version}
            rows = [row for row in self.rows("join") if _row(row)["when"].holds(values)]
            engines = (Engine(**_row(row)) for row in self.rows("engine"))
            self._joins[version] = Joins(
                engines=tuple(engine for engine in engines if engine.when.holds(values)),
                **{
                    field: {key: one for row in rows for key, one in row.get(field, {}).items()}
                    for field in ("formats", "devices", "only", "instead")
                },
            )
        return self._joins[version]


@cache
def runtime_table(name: str) -> RuntimeTable:
    return RuntimeTable(name)
