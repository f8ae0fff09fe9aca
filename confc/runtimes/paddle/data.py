"""Paddle's tables other than rows."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from confc.ir import Version
from confc.rules.loader import read_table
from confc.runtimes import runtimes
from confc.words import show_version

TABLES = Path(__file__).parent / "tables"


class Cinn(NamedTuple):
    flags: tuple[str, ...]
    native_flags: tuple[str, ...]
    whitelist: tuple[str, ...]


class Lists(NamedTuple):
    new_ir_blocklist: tuple[str, ...]


class Passes(NamedTuple):
    always: str
    bound: Mapping[str, str]


class BuildFlags(NamedTuple):
    versions: tuple[str, ...]
    types: Mapping[str, tuple[str, ...]]
    devices: tuple[str, ...] = ()


class Flags(NamedTuple):
    choices: Mapping[str, tuple[str, ...]]
    ranges: Mapping[str, tuple[int, ...]]
    overwritten_on_gpu: Mapping[str, str]
    build: tuple[BuildFlags, ...]
    python: Mapping[str, str]


CINN = read_table(TABLES / "cinn.toml", Cinn)
LISTS = read_table(TABLES / "lists.toml", Lists)
PASSES = read_table(TABLES / "passes.toml", Passes)
FLAGS = read_table(TABLES / "flags.toml", Flags)


@cache
def tsv(name: str) -> list[list[str]]:
    lines = (TABLES / name).read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


def release(version: Version, own: bool) -> str:
    """Another runtime holds a Paddle older than the oldest table, which then serves it."""
    return show_version(runtimes()["paddle"].table_version(version if own else ()))
