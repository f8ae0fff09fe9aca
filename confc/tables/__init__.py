"""The tables that hold for every runtime. `common.toml` has the rows."""

from collections.abc import Mapping
from typing import Annotated, NamedTuple

from confc.resources import TABLES
from confc.rules.loader import expect, read_only_key, read_table

Words = tuple[str, ...]
_Spaced = Annotated[frozenset[str], lambda _, text: frozenset(expect(str, text).split())]


class _Dialect(NamedTuple):
    format: str
    title: str
    exported_as: Words = ()


class _Formats(NamedTuple):
    dialects: Mapping[str, _Dialect]
    convert: Mapping[str, Mapping[str, str]]


class _Limit(NamedTuple):
    longest: int
    total: int = 0


class _Refused(NamedTuple):
    file: str
    because: str
    name: str = ""
    value: str = ""


class _Misread(NamedTuple):
    reader: str
    value: str
    file: str = ""


class _Env(NamedTuple):
    read_at_launch: Words
    bring_libraries: Words
    limits: Mapping[str, _Limit]
    refused: tuple[_Refused, ...]
    misread: tuple[_Misread, ...]


class _Pipelines(NamedTuple):
    inner: Words
    short: Mapping[str, str]
    kinds: Mapping[str, Words]
    architectures: Mapping[str, Words]
    needs: Mapping[str, Words]
    outputs: Mapping[str, tuple[int, ...]]
    switches: Mapping[str, Mapping[str, str]]
    settled: Mapping[str, Mapping[str, str]]
    unread: Mapping[str, str]


class _PlatformTests(NamedTuple):
    system: str
    processor: str
    cmake: Words
    pip: str


PLATFORM_TESTS = read_table(TABLES / "platforms.toml", dict[str, _PlatformTests])
PLATFORMS = read_only_key(TABLES / "devices.toml", "platforms", dict[str, Words])  # of each device
FORMATS = read_table(TABLES / "formats.toml", _Formats)
NAMES = read_table(TABLES / "names.toml", dict[str, dict[str, _Spaced]])
ENV = read_table(TABLES / "env.toml", _Env)
PIPELINES = read_table(TABLES / "pipelines.toml", _Pipelines)
