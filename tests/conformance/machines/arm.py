"""Debian's Python for aarch64 with each runtime's wheel, under qemu."""

import os
from pathlib import Path

from tests.conformance.machines.emulated import Emulated
from tests.harness import conda, find_python, program, run
from tests.harness.cache import cached
from tests.harness.environments import RECIPES, install, uv
from tests.runtimes.paddle import support as paddle

_PYTHON = "3.11"
_SITE = f"lib/python{_PYTHON}/site-packages"
_PACKAGES = (f"python{_PYTHON}", f"libpython{_PYTHON}", "libstdc++6", "libgomp1", "libgfortran5")
# An apt of its own, which has this system's sources and changes nothing in it.
_APT = """
APT::Architecture "arm64"; APT::Architectures {{ "arm64"; }};
Dir::State::lists "{0}/lists"; Dir::State::status "{0}/status"; Dir::Cache "{0}/cache";
"""
# qemu would show this computer's own, on which ONNX Runtime crashes.
_CORE = """processor\t: {0}
Features\t: fp asimd aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm lrcpc asimddp
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x4
CPU part\t: 0xd0b
CPU revision\t: 1

"""


def _root() -> Path:
    def make(folder: Path) -> None:
        apt, root = folder / "apt", folder / "root"
        for one in apt / "lists/partial", apt / "cache/archives/partial", root / "proc":
            one.mkdir(parents=True)
        (apt / "status").touch()
        (apt / "conf").write_text(_APT.format(apt))
        get = [program("apt-get"), "-qq", "-c", apt / "conf"]
        install([*get, "update"])
        install([*get, "install", "-y", "--download-only", "--no-install-recommends", *_PACKAGES])
        for package in sorted(apt.glob("cache/archives/*.deb")):
            install(["dpkg", "--extract", package, root])
        (root / "proc/cpuinfo").write_text("".join(map(_CORE.format, range(cores))))
        # Bytecode is the same on every processor, and slow to make under qemu.
        run([find_python(_PYTHON), "-m", "compileall", "-q", root / f"usr/lib/python{_PYTHON}"])

    cores = os.cpu_count() or 1
    return cached("aarch64", [_PACKAGES, _CORE, cores], make) / "root"


def _prefix(name: str) -> Path:
    """A virtual environment in all but its interpreter."""
    pins = RECIPES[name].pins

    def make(folder: Path) -> None:
        kind = "--only-binary", ":all:", "--python-platform", "aarch64-manylinux_2_36"
        place = "--python", find_python(_PYTHON), "--target", folder / _SITE
        uv("pip", "install", *kind, *place, "--compile-bytecode", *pins)

    return cached(f"aarch64-{name}", pins, make)


class Arm(Emulated):
    compiler = "aarch64-linux-gnu-g++"

    def python(self, host):
        return _root() / f"usr/bin/python{_PYTHON}"

    def launcher(self, host):
        return [program("qemu-aarch64"), "-L", _root(), "-cpu", "cortex-a76"]

    def variables(self, host):
        python = {"PYTHONHOME": _root() / "usr", "PYTHONUSERBASE": _prefix(host.environment)}
        return super().variables(host) | python

    def flags(self, host, folder):
        runtime, _, version = host.runtime.partition("@")
        package = _prefix(host.environment) / _SITE / runtime
        if runtime == "onnxruntime":
            (library,) = package.glob("capi/libonnxruntime.so.*")
            (folder / "libonnxruntime.so.1").symlink_to(library)  # its name for the loader
            headers = conda("onnxruntime-cpp") / "include/onnxruntime/core/session"
            return ["-isystem", headers, library, f"-Wl,-rpath,{folder}"]
        if runtime == "openvino":
            (library,) = package.glob("libs/libopenvino.so.*")
            return ["-isystem", package / "include", library, f"-Wl,-rpath,{library.parent}"]
        # The wheel exports GCC 8's std::filesystem, whose paths have another layout.
        first = "-Wl,--no-as-needed", "-lstdc++"
        python = _root() / f"usr/lib/aarch64-linux-gnu/libpython{_PYTHON}.so.1.0"
        search = f"-Wl,--disable-new-dtags,-rpath,{package / 'base'}:{package / 'libs'}"
        libraries = package / "base/libpaddle.so", python, "-Wl,--allow-shlib-undefined", search
        return [f"-I{paddle.NATIVE}", paddle.series(version), *first, *libraries]
