"""The targets that are worth trying for a model, best first."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from confc.diagnostics import BUILT_IN, Refusal, UsageError
from confc.ir import Setting
from confc.models import ModelInfo
from confc.models.paths import names_in
from confc.pipeline import runtime_named
from confc.runtimes import runtimes as known_runtimes
from confc.runtimes.versions import parse_runtime, runtime_name, version_parts
from confc.trial.machine import platform_setting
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
    known, present = known_runtimes(), _installed()
    names = sorted(known, key=lambda name: known[name].rank)
    runtimes = [RuntimeVersion(n, present[n], True, True) for n in names if n in present]
    runtimes += [RuntimeVersion(name, known[name].versions[-1], False, False) for name in names]
    if asked is None:
        return runtimes
    if runtime_name(asked) in names:
        return [runtime for runtime in runtimes if runtime.name == runtime_name(asked)]
    try:
        name, version = parse_runtime(Setting(asked, BUILT_IN))
    except Refusal as refusal:
        raise UsageError(f"--runtime: {refusal.message}", refusal.help) from None
    return [RuntimeVersion(name, version, present.get(name) == version, True)]


def package_folders() -> list[str]:
    """The active environment counts first, as confc itself often lives in one of its own."""
    folders: list[str | Path] = []
    for prefix in filter(None, map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX"))):
        folders += [*Path(prefix).glob("lib/python*/site-packages"), f"{prefix}/Lib/site-packages"]
    return [str(folder) or "." for folder in (*folders, *sys.path)]


def _installed() -> dict[str, tuple[int, ...]]:
    """Goes by the names of wheels' records, since importing a runtime takes seconds."""
    records = [name for folder in package_folders() for name in names_in(folder)]
    found: dict[str, tuple[int, ...]] = {}
    for name, about in known_runtimes().items():
        pattern = re.compile(about.wheels + r"-([0-9.]*[0-9]).*\.(dist|egg)-info", re.I)
        match = next(filter(None, map(pattern.fullmatch, records)), None)
        if match and (version := version_parts(match[1], name)):
            found[name] = version[: len(about.versions[-1])]
    return found


def choices_for(infos: Sequence[ModelInfo], runtimes: Sequence[RuntimeVersion]) -> list[Choice]:
    """Never empty: where no runtime loads the model, the compiler is left to say why."""
    found = []
    for runtime in runtimes:
        loaded = runtime_named(runtime.name)
        joins = loaded.joins(loaded.about.table_version(runtime.version))
        for info in infos:
            backends = set(joins.formats.get(info.format, ()))
            devices = [name for name, drivers in joins.devices.items() if backends & set(drivers)]
            if devices:
                found.append(_choice(info, runtime, "cpu" if "cpu" in devices else devices[0]))
    return list(dict.fromkeys(found)) or [Choice(runtimes[0], runtimes[0].version, "cpu", None)]


def _choice(info: ModelInfo, runtime: RuntimeVersion, device: str) -> Choice:
    """A converted file says which hardware and version it is for."""
    loaded, settings = runtime_named(runtime.name), {"device": device}
    for backend in loaded.backends:
        settings |= backend.implied_by(info)
    converter = version_parts(info.facts.converter, runtime.name)
    matches = not runtime.pinned and converter in loaded.about.versions
    if runtime.installed and settings["device"] == "cpu":
        settings = platform_setting() | settings
    platform = None if settings.get("platform") == "linux-x86_64" else settings.get("platform")
    return Choice(runtime, (matches and converter) or runtime.version, settings["device"], platform)
