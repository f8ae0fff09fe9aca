"""Paddle Lite's tables other than rows."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from confc.rules.loader import read_only_key, read_table
from confc.runtimes.base import Release

FOLDER = Path(__file__).parent / "tables" / "registry"
Words = tuple[str, ...]


class ValidTarget(NamedTuple):
    places: Words
    fp16: Words = ()
    since: Mapping[str, Release] = {}


class Driver(NamedTuple):
    device_id: str = ""
    precision: str = ""
    values: Mapping[Literal["stored", "fp32", "fp16"], str] = {}


class NnAdapter(NamedTuple):
    drivers: Mapping[str, Driver]
    devices: Mapping[str, str]


class Member(NamedTuple):
    number: int
    cpp: str
    python: str = ""


class Places(NamedTuple):
    any: Mapping[str, Words]
    target: Mapping[str, Member]
    precision: Mapping[str, Member]
    layout: Mapping[str, Member]
    implies: Mapping[str, Mapping[Literal["device", "platform"], str]]
    reached_by: Mapping[str, str]


class Absorbs(NamedTuple):
    ops: Words
    into: Words = ()
    always: bool = False


class Optimizer(NamedTuple):
    required: Words
    preparing: Words
    single_block: Words
    appended: Mapping[str, str]
    int8_targets: Words
    absorbs: Mapping[str, Absorbs]


VALID_TARGETS = read_only_key(FOLDER / "converter.toml", "targets", dict[str, ValidTarget])
NNADAPTER = read_table(FOLDER / "nnadapter.toml", NnAdapter)
PLACES = read_table(FOLDER / "places.toml", Places)
OPTIMIZER = read_table(FOLDER / "optimizer.toml", Optimizer)
