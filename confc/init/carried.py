"""What a spec takes over from a pipeline's own file."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from confc.resources import TABLES
from confc.rules.loader import read_table
from confc.words import brief, show_key

Path = tuple[str, ...]  # of a value in the file


class _Table(NamedTuple):
    engines: Mapping[str, str]
    keys: Mapping[str, str]
    values: Mapping[str, Mapping[str, Mapping[str, Any]]]


TABLE = read_table(TABLES / "carried.toml", _Table)


class Carried(NamedTuple):
    value: Any
    source: str


@dataclass
class Part:
    """A model of the pipeline."""

    name: str
    role: str
    path: str
    characters: str | None = None
    settings: dict[str, Carried] = field(default_factory=dict)  # by the key as TOML spells it


@dataclass
class Source:
    emit: str
    runtime: str | None = None
    parts: list[Part] = field(default_factory=list)
    dropped: dict[str, str] = field(default_factory=dict)  # by its name in the file, why
    own: list[str] = field(default_factory=list)  # the keys of pre- and post-processing
    idle: list[str] = field(default_factory=list)  # those that the pipeline does not read either

    def use_engine(self, engine: Any, name: str) -> None:
        runtime = TABLE.engines.get(str(engine))
        self.runtime = self.runtime or runtime
        if runtime is None:
            self.dropped[name] = f"confc has no runtime {brief(str(engine))}"
        elif runtime != self.runtime:
            self.dropped[name] = f"a target has one runtime, which is {self.runtime} here"

    def carry(self, part: Part, path: Path, value: Any) -> None:
        if value is None or value == -1:  # the engine's own choice
            return
        if (settings := _settings(path, value)) is None:
            self.dropped[".".join(path)] = "confc has no such setting, or no such value"
        for key, item in (settings or {}).items():
            part.settings[key] = Carried(item, ".".join(path))


def _settings(path: Path, value: Any) -> Mapping[str, Any] | None:
    items = value if isinstance(value, list) else [value]
    if path[-2:-1] == ("trt_dynamic_shapes",) and len(items) == 3 and all(map(_is_shape, items)):
        shapes = dict(zip(("min", "opt", "max"), items, strict=True))
        return {show_key(("inputs", path[-1])): shapes}
    if not all(isinstance(item, str | int | float) for item in items):
        return None
    if path[-2:-1] == ("provider_options",):
        return {show_key(("ort", "provider", path[-1])): value}
    if path[-1] == "device" and isinstance(value, str):
        kind, _, index = value.partition(":")
        device = TABLE.values["device_type"].get(kind)
        if device and index.isdecimal():
            return {**device, "device_id": int(index[:9])}
        return None if index else device
    for end in ".".join(path[-2:]), path[-1]:
        if end in TABLE.keys:
            return {} if value == [] else {TABLE.keys[end]: value}
        if end in TABLE.values and items:
            return TABLE.values[end].get(str(items[0]).lower())
    return None


def _is_shape(value: Any) -> bool:
    return isinstance(value, list) and all(type(size) is int for size in value)


def leaves(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    if not isinstance(value, dict):
        yield path, value
    for key, item in table(value).items():
        yield from leaves(item, (*path, key))


def table(value: Any) -> dict[str, Any]:
    return {str(key): item for key, item in value.items()} if isinstance(value, dict) else {}
