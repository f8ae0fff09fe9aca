"""The machine as the interpreter that runs this sees it, which may be an emulated one."""

from __future__ import annotations

import os
import platform
import re
import sys
import sysconfig
from pathlib import Path
from typing import Any

# The features that decide which kernels and precisions a runtime uses.
FEATURES = re.compile(
    r"avx2?|fma|f16c|avx_vnni|avx512f|avx512_(vnni|bf16|fp16)|amx_(bf16|fp16|int8)"
    r"|asimd(hp|dp)?|bf16|i8mm|sve2?"
)


def describe() -> dict[str, Any]:
    """The fields of machine.Host."""
    name, features = cpu()
    found = {"platform": this_platform(), "cpu": name, "features": features}
    return {**found, "usable_cpus": usable_cpus(), "mask": mask()}


def this_platform() -> str:
    """In the words of a spec."""
    system = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
    if hasattr(sys, "getandroidapilevel"):  # before 3.13 it calls itself linux
        system = "android"
    # Windows on ARM runs x86 interpreters too, and tells them of the real processor.
    built_for = sysconfig.get_platform().rpartition("-")[2]
    machine = built_for if system == "windows" else platform.machine().lower()
    if machine in ("aarch64", "arm64"):
        return f"{system}-{'aarch64' if system == 'linux' else 'arm64'}"
    return f"{system}-{'x86_64' if machine == 'amd64' else machine}"


def cpu(root: Path = Path("/")) -> tuple[str, list[str]]:
    """The processor's name and features; only Linux tells of the features."""
    text = text_of(root / "proc/cpuinfo")
    name = re.search(r"^(?:model name|Hardware|Model)\s*: (.+)", text, re.MULTILINE)
    flags = re.search(r"^(?:flags|Features)\s*: (.+)", text, re.MULTILINE)
    features = [flag for flag in flags[1].split() if FEATURES.fullmatch(flag)] if flags else []
    return name[1] if name else platform.processor() or platform.machine(), features


def mask() -> list[int]:
    """The CPUs that this process may run on, where the system tells."""
    return sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []


def usable_cpus(root: Path = Path("/")) -> int:
    """The CPUs of the affinity mask, or fewer under the quota of any enclosing cgroup."""
    limits = [len(mask()) or os.cpu_count() or 1]
    for line in text_of(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents):
            folder = root / "sys/fs/cgroup" / ("cpu" if controllers else "") / level
            files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            words = " ".join(text_of(folder / file) for file in files).split()
            if len(words) == 2 and all(word.isdigit() for word in words):
                limits.append(int(words[0]) // int(words[1]))
    return max(1, min(limits))


def text_of(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
