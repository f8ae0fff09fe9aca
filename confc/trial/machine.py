"""This machine: its platform in the spec's words, its CPU, and its interpreters' runtimes."""

import os
import platform
import re
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from confc.diagnostics import UsageError
from confc.runtimes import runtimes
from confc.tables import PLATFORM_TESTS
from confc.trial.process import Failure, Worker
from confc.words import show_version

# The features that decide which kernels and precisions a runtime uses.
_FEATURES = re.compile(
    r"avx2?|fma|f16c|avx_vnni|avx512f|avx512_(vnni|bf16|fp16)|amx_(bf16|fp16|int8)"
    r"|asimd(hp|dp)?|bf16|i8mm|sve2?"
)
_PYTHON_HELP = "name the interpreter that has the runtime, or its virtual environment"


class Interpreter(NamedTuple):
    path: str
    version: str
    runtimes: Mapping[str, str]  # each with its version, or "" where that is not known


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
    return Interpreter(path, answer["python"], answer["runtimes"])


def runtime_name(runtime: str, installed: str) -> str:
    """The spec's word for an installed version: paddle@3.3 for 3.3.1, lite@2.13 for 2.13rc0."""
    newest = runtimes()[runtime].versions[-1]
    numbers = re.match(r"\d+(?:\.\d+)+", installed)
    version = tuple(map(int, numbers[0].split(".")))[: len(newest)] if numbers else ()
    # A build from source calls itself 0.0.0.
    return f"{runtime}@{show_version(version if any(version) else newest)}"


def this_platform() -> str:
    system = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
    machine = platform.machine().lower()
    if machine in ("aarch64", "arm64"):
        return f"{system}-{'aarch64' if system == 'linux' else 'arm64'}"
    return f"{system}-{'x86_64' if machine == 'amd64' else machine}"


def platform_setting() -> dict[str, str]:
    """Nothing on a platform that specs have no word for."""
    known = PLATFORM_TESTS
    return {"platform": this_platform()} if this_platform() in known else {}


def cpu(root: Path = Path("/")) -> tuple[str, list[str]]:
    """The processor's name and features; only Linux tells of the features."""
    text = _text(root / "proc/cpuinfo")
    name = re.search(r"^(?:model name|Hardware|Model)\s*: (.+)", text, re.MULTILINE)
    flags = re.search(r"^(?:flags|Features)\s*: (.+)", text, re.MULTILINE)
    features = [flag for flag in flags[1].split() if _FEATURES.fullmatch(flag)] if flags else []
    return name[1] if name else platform.processor() or platform.machine(), features


def usable_cpus(root: Path = Path("/")) -> int:
    """The CPUs of the affinity mask, or fewer under the quota of any enclosing cgroup."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [count or 1]
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents):
            folder = root / "sys/fs/cgroup" / ("cpu" if controllers else "") / level
            files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            words = " ".join(_text(folder / file) for file in files).split()
            if len(words) == 2 and all(word.isdigit() for word in words):
                limits.append(int(words[0]) // int(words[1]))
    return max(1, min(limits))


def free_memory(root: Path = Path("/")) -> int | None:
    """In bytes, where Linux tells. A container's limit counts too."""
    found = re.search(r"^MemAvailable:\s*(\d+) kB", _text(root / "proc/meminfo"), re.MULTILINE)
    limit = _text(root / "sys/fs/cgroup/memory.max").strip()
    sizes = ([int(found[1]) * 1024] if found else []) + ([int(limit)] if limit.isdigit() else [])
    return min(sizes, default=None)


def cpu_use(root: Path = Path("/")) -> tuple[int, float]:
    """The CPUs of the affinity mask, and the seconds that they have worked. Only Linux tells."""
    mask = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()
    lines = re.findall(r"^cpu(\d+) (.+)", _text(root / "proc/stat"), re.MULTILINE)
    rows = [list(map(int, ticks.split())) for number, ticks in lines if int(number) in mask]
    # All but idle and iowait; the last is what a hypervisor gave to others.
    ticks = sum(sum(row[:3] + row[5:8]) for row in rows)
    return len(rows), ticks / os.sysconf("SC_CLK_TCK") if rows else 0


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
