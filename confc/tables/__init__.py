"""The tables that hold for every runtime. `common.toml` has the rows."""

from collections.abc import Mapping
from typing import NamedTuple

from confc.rules.loader import shared_table

Words = tuple[str, ...]


class _Devices(NamedTuple):
    source: str
    platforms: Mapping[str, Words]


class _Dialect(NamedTuple):
    format: str
    title: str
    exported_as: Words = ()


class _Formats(NamedTuple):
    source: str
    dialects: Mapping[str, _Dialect]
    convert: Mapping[str, Mapping[str, str]]


class _Names(NamedTuple):
    source: str
    keywords: Mapping[str, str]
    macros: Mapping[str, str]
    reserved: Mapping[str, str]
    globals: Mapping[str, str]
    devices: Mapping[str, str]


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
    source: str
    read_at_launch: Words
    limits: Mapping[str, _Limit]
    refused: tuple[_Refused, ...]
    misread: tuple[_Misread, ...]


PLATFORMS = shared_table("devices.toml", _Devices).platforms  # of each device
FORMATS = shared_table("formats.toml", _Formats)
NAMES = shared_table("names.toml", _Names)
ENV = shared_table("env.toml", _Env)
