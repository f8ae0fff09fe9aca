"""The targets that are worth trying for a model, best first."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from confc.diagnostics import BUILT_IN, Refusal, UsageError
from confc.ir import Setting
from confc.models import ModelInfo
from confc.spec.runtimes import parse_runtime, runtime_name, version_parts
from confc.spec.schema import key_of
from confc.tables import load_table, runtime_names
from confc.tables.runtime import runtime_table
from confc.trial.machine import this_platform
from confc.trial.scripts.survey import PACKAGES
from confc.words import show_version


class RuntimeVersion(NamedTuple):
    name: str
    version: tuple[int, ...]
    installed: bool
    pinned: bool  # the version is the user's or the machine's, not just the newest


class Choice(NamedTuple):
    runtime: RuntimeVersion
    version: tuple[int, ...]
    device: str
    platform: str | None  # None where the default will do

    @property
    def label(self) -> str:
        return f"{self.runtime.name}@{show_version(self.version)}"


def runtimes_to_try(asked: str | None) -> list[RuntimeVersion]:
    preferred = load_table("init.toml")["runtimes"]
    names = sorted(runtime_names(), key=lambda name: [*preferred, name].index(name))
    present = _installed()
    runtimes = [
        RuntimeVersion(name, present[name], True, True) for name in names if name in present
    ]
    runtimes += [
        RuntimeVersion(name, runtime_table(name).versions[-1], False, False) for name in names
    ]
    if asked is None:
        return runtimes
    if runtime_name(asked) in names:
        return [runtime for runtime in runtimes if runtime.name == runtime_name(asked)]
    try:
        name, version = parse_runtime(Setting(asked, BUILT_IN))
    except Refusal as refusal:
        raise UsageError(f"--runtime: {refusal.message}", refusal.help) from None
    return [RuntimeVersion(name, version, present.get(name) == version, True)]


def _installed() -> dict[str, tuple[int, ...]]:
    """Goes by the names of wheels' records, since importing a runtime takes seconds.

    The active environment counts first, as confc itself often lives in one of its own.
    """
    folders: list[str | Path] = []
    for prefix in filter(None, map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX"))):
        folders += [*Path(prefix).glob("lib/python*/site-packages"), f"{prefix}/Lib/site-packages"]
    records = []
    for folder in (*folders, *sys.path):
        with suppress(OSError):
            records += sorted(os.listdir(folder or "."))
    found: dict[str, tuple[int, ...]] = {}
    for name in set(PACKAGES) & set(runtime_names()):
        pattern = re.compile(PACKAGES[name][1] + r"-([0-9.]*[0-9]).*\.(dist|egg)-info", re.I)
        match = next(filter(None, map(pattern.fullmatch, records)), None)
        if match and (version := version_parts(match[1], name)):
            found[name] = version[: len(runtime_table(name).versions[-1])]
    return found


def choices_for(infos: Sequence[ModelInfo], runtimes: Sequence[RuntimeVersion]) -> list[Choice]:
    """Never empty: where no runtime loads the model, the compiler is left to say why."""
    found = []
    for runtime in runtimes:
        table = runtime_table(runtime.name)
        joins = table.joins(table.table_version(runtime.version))
        for info in infos:
            backends = set(joins.formats.get(info.format, ()))
            devices = [name for name, drivers in joins.devices.items() if backends & set(drivers)]
            if devices:
                found.append(_choice(info, runtime, "cpu" if "cpu" in devices else devices[0]))
    return list(dict.fromkeys(found)) or [Choice(runtimes[0], runtimes[0].version, "cpu", None)]


def _choice(info: ModelInfo, runtime: RuntimeVersion, device: str) -> Choice:
    """A file that Lite has converted says which hardware and version it is for."""
    facts: Any = info.facts
    settings = {"device": device}
    hardware = {place.partition("/")[0] for place in facts.get("places", ())}
    for name, implied in load_table("init.toml")["places"].items():
        if name in hardware:
            settings |= implied
    version = runtime.version
    if hardware and runtime.name == "lite" and not runtime.pinned:
        converter = version_parts(facts["converter"], "lite")
        version = converter if converter in runtime_table("lite").versions else version
    device, platform = settings["device"], settings.get("platform")
    if runtime.installed and device == "cpu" and not platform:
        here, known = this_platform(), key_of("platform").schema["enum"]
        platform = here if here in known and here != "linux-x86_64" else None
    return Choice(runtime, version, device, platform)
