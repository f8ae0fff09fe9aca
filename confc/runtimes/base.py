"""What a library's package fills in."""

import inspect
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from confc.diagnostics import Report
from confc.ir import Deployment, Facts, Target, Version
from confc.models import ModelInfo
from confc.resources import TABLES
from confc.rules.loader import parse
from confc.rules.rows import Engine, Rows, join_rows, load_rows
from confc.rules.vocabulary import Vocabulary, version
from confc.runtimes.kernels import Kernels
from confc.spec.schema import Extension, SpecSchema
from confc.words import show_version

Release = Annotated[Version, version]


class About(NamedTuple):
    """The table `[runtime]` of a library.toml."""

    title: str
    versions: tuple[Release, ...]  # those that have rows, oldest first
    languages: tuple[Literal["python", "cpp", "c"], ...]
    module: str  # what Python imports
    wheels: str  # a pattern for the names of the wheels that hold it
    rank: int  # `init` takes the lowest that loads a model
    marker: str = ""  # a file of the module, where another project has the same name
    spellings: tuple[str, ...] = ()
    read_on_import: tuple[str, ...] = ()  # patterns of the variables that it reads only once
    no_telemetry: Mapping[str, str] = {}  # the variables that trials run it with
    variables_follow: tuple[str, ...] = ()  # the settings for which confc may add variables
    unreadable: tuple[str, ...] = ()  # from its errors on a damaged model that confc lets through
    config_follows_format: bool = False  # in C++, each format has a config class of its own
    platforms: Mapping[str, tuple[str, ...]] = {}  # `available`, where some backend is lacking
    reserved: Mapping[str, tuple[str, ...]] = {}

    def table_version(self, version: Version) -> Version:
        """The version whose rows serve this one: the newest that is not newer."""
        return self.versions[max(bisect_right(self.versions, version) - 1, 0)]


class Manifest(NamedTuple):
    """A library.toml."""

    spec: Extension
    reads: tuple[str, ...] = ()  # patterns of the variables that no other library reads
    runtime: About | None = None


class Joins(NamedTuple):
    """The backends of each dialect, in the order that `auto` tries them, and of each device."""

    formats: Mapping[str, Sequence[str]]
    devices: Mapping[str, Sequence[str]]
    only: Mapping[str, Sequence[str]]  # the dialects that run on only some devices, and on which
    instead: Mapping[str, str]  # the fix for a device that the runtime reaches in another way
    engines: Sequence[Engine]

    @property
    def backends(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.formats.values() for name in names))

    def on(self, device: str) -> Sequence[str]:
        return self.devices.get(device.partition(":")[0], ())


class Library:
    """What a backend and a runtime both have."""

    tables: ClassVar[Sequence[str]] = ()  # its files of rows, in order

    def __init_subclass__(cls) -> None:
        for name in vars(cls) if Library not in cls.__bases__ else ():
            if name[0] != "_" and not hasattr(cls.__base__, name):
                raise TypeError(f"{cls.__name__}.{name} is no hook, so nothing would use it")

    def derive(self, deployment: Deployment) -> Facts:
        """Its annotation names the class of facts, whose fields the rows can then ask about."""
        return Facts()

    def check(self, deployment: Deployment, report: Report) -> None:
        """Reports the mistakes that no row can state."""

    def check_target(self, target: Target, report: Report) -> None:
        """Reports what is wrong for the process, which holds the library even if it is unused."""

    def environment(self, target: Target) -> Mapping[str, str]:
        """The variables that it adds to the target's."""
        return {}

    def table_files(self) -> list[Path]:
        return [Path(inspect.getfile(type(self))).parent / "tables" / name for name in self.tables]


class Backend(Library):
    """What is true of a library whichever runtime hosts it.

    Its rows, facts and `check` apply to the deployments whose `backend` or `engine` is `name`.
    """

    name: ClassVar[str] = ""
    tables: ClassVar[Sequence[str]] = ("backend.toml",)
    can_calibrate: ClassVar[bool] = False

    def __init__(self, *, own: bool = False) -> None:
        self.own = own  # the runtime is the library's own, so their versions are the same

    def implied_by(self, info: ModelInfo) -> Mapping[str, str]:
        """The device and the platform that a converted model is for."""
        return {}


class Runtime(Library):
    """An API that generated code calls. Its templates are in `templates/NAME/`."""

    tables: ClassVar[Sequence[str]] = ("runtime.toml", "calls.toml", "rules.toml")
    backends: ClassVar[Sequence[Backend]] = ()  # its own, and those that it hosts

    def __init__(self, name: str, about: About, schema: SpecSchema) -> None:
        self.name, self.about, self.schema = name, about, schema
        self.rows, self.joins = cache(self._rows), cache(self._joins)
        self._backend_rows = cache(self._load_backend)
        files = self.table_files()
        enums = {name: enum for file in files for name, enum in parse(file).get("enum", {}).items()}
        facts = [library.derive.__annotations__["return"] for library in (*self.backends, self)]
        self.vocabulary = Vocabulary(schema, facts, about.versions, self.lists(), enums)
        self.own_rows = load_rows(files, self.vocabulary)
        self._common = load_rows([TABLES / "common.toml"], Vocabulary(schema))

    def lists(self) -> Mapping[str, Sequence[str]]:
        """The lists of words that its rows can name with `in`."""
        return {}

    def settled_by_facts(self, deployment: Deployment) -> Mapping[str, Any]:
        """The values of the settings that no default can give, since they follow from facts."""
        return {}

    def kernels(self, deployment: Deployment) -> Kernels | None:
        """The ONNX ops that it can run; None without a table, or for a model that is too new.

        It may ask only about the model, the version, `device`, `backend` and `engine`.
        """
        return None

    def explain(self, deployment: Deployment) -> Mapping[str, list[str]]:
        """Further sections of `confc explain`, by their headings."""
        return {}

    def used(self, uses: Sequence[str]) -> list[Backend]:
        return [backend for backend in self.backends if backend.name in uses]

    def use_version(self, works: Callable[[Version], bool]) -> list[str]:
        """The fix that names the versions that would do, if there are any."""
        found = [show_version(version) for version in self.about.versions if works(version)]
        span = " to ".join(dict.fromkeys(found[:1] + found[-1:]))
        return [f"use {self.name} {span}"] if found else []

    def all_rows(self) -> Rows:
        return self.rows(tuple(backend.name for backend in self.backends))

    def _rows(self, uses: tuple[str, ...]) -> Rows:
        """The rows for a deployment that uses this backend and engine."""
        return join_rows([self._common, *map(self._backend_rows, self.used(uses)), self.own_rows])

    def _load_backend(self, backend: Backend) -> Rows:
        facts = backend.derive.__annotations__["return"]
        return load_rows(backend.table_files(), Vocabulary(self.schema, [facts]))

    def _joins(self, version: Version) -> Joins:
        rows = [row for row in self.own_rows.join if row.when.holds({"version": version})]
        parts = {
            field: {key: value for row in rows for key, value in getattr(row, field).items()}
            for field in ("formats", "devices", "only", "instead")
        }
        engines = [row for row in self.own_rows.engine if row.when.holds({"version": version})]
        return Joins(**parts, engines=engines)
