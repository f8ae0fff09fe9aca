"""Paddle Lite's tables other than rows."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from confc.rules.loader import read_table
from confc.runtimes.base import Release

FOLDER = Path(__file__).parent / "tables" / "registry"
Words = tuple[str, ...]


class ValidTarget(NamedTuple):
    places: Words
    fp16: Words = ()
    since: Mapping[str, Release] = {}


class Converter(NamedTuple):
    source: str
    targets: Mapping[str, ValidTarget]


class Driver(NamedTuple):
    device_id: str = ""
    precision: str = ""
    values: Mapping[Literal["stored", "fp32", "fp16"], str] = {}


class NnAdapter(NamedTuple):
    source: str
    drivers: Mapping[str, Driver]
    devices: Mapping[str, str]


class Member(NamedTuple):
    number: int
    cpp: str
    python: str = ""


class Places(NamedTuple):
    source: str
    any: Mapping[str, Words]
    target: Mapping[str, Member]
    precision: Mapping[str, Member]
    layout: Mapping[str, Member]
    implies: Mapping[str, Mapping[Literal["device", "platform"], str]]


class Absorbs(NamedTuple):
    ops: Words
    into: Words = ()
    always: bool = False


class Optimizer(NamedTuple):
    source: str
    required: Words
    preparing: Words
    single_block: Words
    appended: Mapping[str, str]
    int8_targets: Words
    absorbs: Mapping[str, Absorbs]


CONVERTER = read_table(FOLDER / "converter.toml", Converter)
NNADAPTER = read_table(FOLDER / "nnadapter.toml", NnAdapter)
PLACES = read_table(FOLDER / "places.toml", Places)
OPTIMIZER = read_table(FOLDER / "optimizer.toml", Optimizer)
