"""The interpreters, with their runtimes and their machines, and the load on this one."""

import os
import re
import shutil
import sys
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from confc.diagnostics import UsageError
from confc.runtimes import runtimes
from confc.tables import PLATFORM_TESTS
from confc.trial.process import Failure, Worker
from confc.trial.scripts.host import text_of, this_platform
from confc.words import count, show_version

_PYTHON_HELP = "name the interpreter that has the runtime, or its virtual environment"


class Host(NamedTuple):
    """The machine that an interpreter sees. An emulator or a wrapper makes it differ from ours."""

    platform: str
    cpu: str
    features: Sequence[str]
    usable_cpus: int
    mask: Sequence[int]  # the numbers of its CPUs, where the system tells

    def __str__(self) -> str:
        return f"{self.platform}, {self.cpu}, {count(self.usable_cpus, 'usable CPU')}"


class Interpreter(NamedTuple):
    path: str
    version: str
    runtimes: Mapping[str, str]  # each with its version, or "" where that is not known
    host: Host


def default_pythons() -> list[str]:
    """That of the active environment first, as confc itself often lives in one of its own."""
    prefixes = filter(None, map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX")))
    active = next((prefix for prefix in prefixes if _program(prefix)), sys.prefix)
    own = os.path.realpath(active) == os.path.realpath(sys.prefix)
    return [sys.executable] if own else [active, sys.executable]


def _program(python: str) -> str | None:
    inside = ("bin/python", "Scripts/python", "python.exe")
    choices = [python, *(os.path.join(python, name) for name in inside)]
    return next(filter(None, map(shutil.which, choices)), None)


def examine(python: str, scratch: Path) -> Interpreter:
    """`python` is an interpreter, its name on PATH, or a virtual environment's folder."""
    python = os.path.expanduser(python)  # a shell leaves the ~ of TARGET=~/... alone
    if (found := _program(python)) is None:
        raise UsageError(f"--python: {python} is not a program", _PYTHON_HELP)
    # Not resolved: a virtual environment's interpreter is a link to one that lacks its packages.
    path = os.path.abspath(found)
    packages = {name: (it.module, it.marker, it.wheels) for name, it in runtimes().items()}
    try:
        with Worker(path, scratch, 60) as worker:
            answer = worker.ask("installed", "listing its packages", packages=packages)
    except Failure as failure:
        cause = " ".join([failure.message, *(f"({x})" for x in failure.log.splitlines()[-1:])])
        message = f"--python: {python} is not Python 3.7 or later: it {cause}"
        raise UsageError(message, _PYTHON_HELP) from None
    return Interpreter(path, answer["python"], answer["runtimes"], Host(**answer["host"]))


def runtime_name(runtime: str, installed: str) -> str:
    """The spec's word for an installed version: paddle@3.3 for 3.3.1, lite@2.13 for 2.13rc0."""
    newest = runtimes()[runtime].versions[-1]
    numbers = re.match(r"\d+(?:\.\d+)+", installed)
    version = tuple(map(int, numbers[0].split(".")))[: len(newest)] if numbers else ()
    # A build from source calls itself 0.0.0.
    return f"{runtime}@{show_version(version if any(version) else newest)}"


def platform_setting(platform: str = "") -> dict[str, str]:
    """By default for confc's own. Nothing on a platform that specs have no word for."""
    platform = platform or this_platform()
    return {"platform": platform} if platform in PLATFORM_TESTS else {}


def free_memory(root: Path = Path("/")) -> int | None:
    """In bytes, where Linux tells. A container's limit counts too."""
    found = re.search(r"^MemAvailable:\s*(\d+) kB", text_of(root / "proc/meminfo"), re.MULTILINE)
    limit = text_of(root / "sys/fs/cgroup/memory.max").strip()
    sizes = ([int(found[1]) * 1024] if found else []) + ([int(limit)] if limit.isdigit() else [])
    return min(sizes, default=None)


def cpu_use(mask: Collection[int], root: Path = Path("/")) -> tuple[int, float]:
    """How many of these CPUs there are, and the seconds that they have worked. Only Linux tells."""
    lines = re.findall(r"^cpu(\d+) (.+)", text_of(root / "proc/stat"), re.MULTILINE)
    rows = [list(map(int, ticks.split())) for number, ticks in lines if int(number) in mask]
    # All but idle and iowait; the last is what a hypervisor gave to others.
    ticks = sum(sum(row[:3] + row[5:8]) for row in rows)
    return len(rows), ticks / os.sysconf("SC_CLK_TCK") if rows else 0
