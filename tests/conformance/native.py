"""Compiles driver.cc and driver.c for a host, under sanitizers."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from tests.harness import compile_cpp, environment, onnxruntime_flags
from tests.runtimes.openvino.specs import openvino_flags
from tests.runtimes.paddle import support as paddle

if TYPE_CHECKING:
    from tests.conformance.hosts import Host

HERE = Path(__file__).parent
Command = tuple[list[object], dict[str, object]]


def _paddle(version: str, folder: Path) -> list[object]:
    return [f"-I{paddle.NATIVE}", paddle.series(version), *paddle.libraries(version)]


def _lite(version: str, folder: Path) -> list[object]:
    wheel = environment("lite")
    package = wheel.site_packages / "paddlelite"
    (folder / "libs").symlink_to(package / "libs")
    (folder / "liblite_pybind.so").symlink_to(package / "lite.so")  # its name for the loader
    search = f"-Wl,--disable-new-dtags,-rpath,{folder}"
    headers = os.environ[_SDKS["lite"]]
    return ["-isystem", headers, package / "lite.so", search, *wheel.libpython_flags()]


def _fastdeploy(version: str, folder: Path) -> list[object]:
    sdk = os.environ[_SDKS["fastdeploy"]]
    found = [path for top in ("", "lib") for path in Path(sdk, top).rglob("libmklml_intel.so")]
    if found:
        (folder / "libs").symlink_to(found[0].parent)
    library = [f"-L{sdk}/lib", "-lfastdeploy", f"-Wl,-rpath,{sdk}/lib"]
    return ["-isystem", f"{sdk}/include", *library, "-Wl,--allow-shlib-undefined"]


_FLAGS: dict[str, Callable[[str, Path], list]] = {
    "paddle": _paddle,
    "onnxruntime": lambda *_: onnxruntime_flags(),
    "openvino": lambda *_: openvino_flags(),
    "lite": _lite,
    "fastdeploy": _fastdeploy,
}
# No package has these runtimes' headers. Their test_cpp.py says what each variable names.
_SDKS = {"lite": "CONFC_LITE_HEADERS", "fastdeploy": "CONFC_FASTDEPLOY_SDK"}
# What the runtimes keep for ever, or lose. What generated code allocates is still watched.
_LEAKY = ("libpaddle", "libphi", "libdnnl", "libiomp", "libmklml", "libtbb", "libopenvino")
_LEAKY += ("libLLVM",)  # in the software GPU


def has_headers(host: "Host") -> bool:
    runtime = host.runtime.partition("@")[0]
    return runtime not in _SDKS or _SDKS[runtime] in os.environ


def flags(host: "Host", folder: Path) -> list[object]:
    runtime, _, version = host.runtime.partition("@")
    return _FLAGS[runtime](version, folder)


def cpp(host: "Host", folder: Path, sanitize: str = "address,undefined") -> Command:
    computer = host.computer
    program = compile_cpp(
        HERE / "driver.cc",
        folder / f"driver{computer.suffix}",
        *(_models(host), "-g1", "-fno-sanitize=vptr", *computer.flags(host, folder)),
        include=[host.build(folder, "cpp")],
        sanitize=sanitize if host.sanitize else None,
        compiler=computer.compiler,
    )
    return host.command(program, **_options(folder))


def cpp_threads(host: "Host", folder: Path) -> Command:
    command, variables = cpp(host, folder, "thread")
    # Without random addresses, of which newer kernels give more than ThreadSanitizer can map.
    return ["setarch", "-R", *command], variables


def c(host: "Host", folder: Path) -> Command:
    version, generated = host.runtime.partition("@")[2], host.build(folder, "c")
    program = paddle.link_c(HERE / "driver.c", generated, version, _models(host))
    return host.command(program, **_options(folder))


def _models(host: "Host") -> str:
    return "-DMODELS=" + " ".join(f"X({name})" for name in host.deployed)


def _options(folder: Path) -> dict[str, str]:
    (folder / "leaks.txt").write_text("".join(f"leak:{name}\n" for name in _LEAKY))
    return {
        "LD_LIBRARY_PATH": str(folder / "libs"),  # under a sanitizer, dlopen ignores the rpath
        "LSAN_OPTIONS": f"suppressions={folder / 'leaks.txt'}:print_suppressions=0",
        # Paddle's new IR mixes malloc with delete. And the sanitizer can crash in its own list of
        # a thread's variables, if that thread ends as the process does.
        "ASAN_OPTIONS": "alloc_dealloc_mismatch=0:intercept_tls_get_addr=0",
        # It can't see how the runtimes, which were built without it, order their own threads.
        "TSAN_OPTIONS": "ignore_noninstrumented_modules=1:halt_on_error=1",
        "TBB_ENABLE_SANITIZERS": "1",  # or it loads its parts in a way that they refuse
    }
