"""conda-forge's Python for Windows with each runtime's wheel, under Wine."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tests.conformance.computer import Computer
from tests.harness import clean_env, conda, find_python, program, run
from tests.harness.cache import cache_dir, cached
from tests.harness.environments import RECIPES, install, uv

COMPILER = "x86_64-w64-mingw32-g++-posix"
_PROGRAMS = Path("/usr/lib/wine")  # Debian's, whose wrappers ask for a 32-bit Wine too
_REAL = ("ucrtbase", "msvcp140", "msvcp140_1", "msvcp140_2", "msvcp140_atomic_wait")
_REAL += ("vcruntime140", "vcruntime140_1", "concrt140", "vcomp140")
# Nothing that opens a window or downloads; and Microsoft's C library, since Wine's lacks calls.
_LIBRARIES = f"mscoree,mshtml=;winemenubuilder.exe,winedbg.exe=d;{','.join(_REAL)}=n,b"
# Wine 8 lacks the call from which Rust's modules take random numbers.
_RANDOM = """
#include <windows.h>
#include <ntsecapi.h>
extern "C" __declspec(dllexport) BOOL ProcessPrng(void* bytes, SIZE_T size) {
  return RtlGenRandom(bytes, static_cast<ULONG>(size));
}
"""


def _variables(prefix: Path) -> dict[str, object]:
    return {
        "WINEPREFIX": prefix,
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": _LIBRARIES,
        "LC_ALL": "C.UTF-8",  # for the names of files here; the code page there is 1252
        "PYTHONUTF8": None,
        "DISPLAY": None,
    }


def variables() -> dict[str, object]:
    def make(folder: Path) -> None:
        # Its services outlive it, and would hold a pipe open.
        quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
        boot = [wine(), "wineboot", "--init"]
        assert not subprocess.call(boot, env=clean_env(_variables(folder)), **quiet), boot

    return _variables(cached("wine", _LIBRARIES, make))


def wine() -> Path:
    return program(str(_PROGRAMS / "wine64"))


def python(name: str, version: str, pins: Sequence[str]) -> Path:
    def make(folder: Path) -> None:
        source = "--platform", "win-64", "--override-channels", "-c", "conda-forge"
        create = program("micromamba"), "create", "-q", "-y", "-p", folder
        install([*create, *source, f"python={version}"])
        shutil.rmtree(folder / "lib", ignore_errors=True)  # which Python would take for Lib
        kind = "--only-binary", ":all:", "--python-platform", "x86_64-pc-windows-msvc"
        place = "--python", find_python(version), "--target", folder / "Lib/site-packages"
        uv("pip", "install", *kind, *place, *pins)
        library = "-shared", "-static", "-o", folder / "bcryptprimitives.dll"
        run([program(COMPILER), "-x", "c++", "-", *library], input=_RANDOM)

    return cached(f"windows-{name}", [version, pins, _RANDOM], make) / "python.exe"


class Wine(Computer):
    compiler = COMPILER
    suffix = ".exe"
    folder = "模型 é"  # the code page has only its last letter
    patience = 900

    def python(self, host):
        recipe = RECIPES[host.environment]
        return python(host.environment, recipe.pythons[0], recipe.pins)

    def launcher(self, host):
        return [wine()]

    def variables(self, host):
        return variables() | {"PYTHONIOENCODING": "utf-8"}  # for the driver's commands

    def flags(self, host, folder):
        top = self.python(host).parent
        library = top / "Lib/site-packages/onnxruntime/capi/onnxruntime.dll"
        for one in library, *top.glob("*.dll"):
            (folder / one.name).symlink_to(one)
        headers = conda("onnxruntime-cpp") / "include/onnxruntime/core/session"
        return ["-isystem", headers, library, "-static"]

    def checks(self):
        from tests.conformance.machines.windows_checks import CHECKS

        return CHECKS

    def close(self):
        if (prefix := cache_dir() / "wine").exists():  # its server ends soon after the last program
            wait = [_PROGRAMS / "wineserver", "--wait"]
            subprocess.call(wait, env=os.environ | {"WINEPREFIX": str(prefix)})
