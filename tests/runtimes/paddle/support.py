"""Building Paddle specs, and running what they generate on the real wheels."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from tests.harness import (
    build,
    compile_c,
    compile_cpp,
    environment,
    run,
    spec,
)
from tests.harness.cache import cached

NATIVE = Path(__file__).parent / "native"
EVERY = ["2.6", "3.0", "3.1", "3.2", "3.3"]
# CONFC_TEST_ALL_VERSIONS=1 tries each release, where the default keeps to the first and the last.
VERSIONS = EVERY if os.environ.get("CONFC_TEST_ALL_VERSIONS") else ["2.6", "3.3"]
ALL_LANGUAGES = 'emit = ["python", "cpp", "c"]\n'
RANGE = "inputs.x = { min = [1, 3, 8, 8], opt = [1, 3, 32, 32], max = [4, 3, 64, 64] }\n"
TENSORRT = 'device = "gpu"\nengine = "tensorrt"\n'


def generate(folder: Path, version: str, models: Mapping, target: str = "") -> Path:
    folder.mkdir(exist_ok=True)
    return build(folder, spec(f"paddle@{version}", target, models)) / "t"


def wheel(version: str):
    return environment(f"paddle-{version}")


def has_avx512() -> bool:
    with open("/proc/cpuinfo", encoding="utf-8") as cpu:
        return "avx512bw" in cpu.read()


def series(version: str) -> str:
    return f"-DPADDLE_SERIES={version.replace('.', '')}"


def libraries(version: str) -> list[str]:
    paddle = wheel(version).site_packages / "paddle"
    search = f"-Wl,--disable-new-dtags,-rpath,{paddle / 'base'}:{paddle / 'libs'}"
    return [str(paddle / "base" / "libpaddle.so"), search, *wheel(version).libpython_flags()]


def link_cpp(source: str, generated: Path, version: str, *more: str) -> Path:
    flags = [*more, series(version), *libraries(version)]
    return compile_cpp(source, generated.parent / "cpp", *flags, include=[generated, NATIVE])


def link_c(source: str | Path, generated: Path, version: str, *more: str) -> Path:
    """A C99 program on the bridge, under AddressSanitizer."""
    options = {"include": [generated, NATIVE], "sanitize": "address,undefined"}

    def make(folder: Path) -> None:
        folder.mkdir()
        flags = "-c", series(version), "-fno-sanitize=vptr"
        compile_cpp(NATIVE / "bridge.cc", folder / "bridge.o", *flags, **options)

    recipe = "".join(path.read_text("utf-8") for path in sorted(NATIVE.iterdir()))
    bridge = cached(f"paddle-bridge-{version}", recipe, make, witness="bridge.o") / "bridge.o"
    flags = [*more, series(version), bridge, *libraries(version), "-lstdc++"]
    return compile_c(source, generated.parent / "c", *flags, **options)


def run_native(program: Path, *argv: object, env: Mapping | None = None, **options):
    # Paddle's registries live for ever. What C code or the bridge allocates is still watched.
    leaks = program.with_name("leaks.txt")
    leaks.write_text("leak:libpaddle.so\nleak:libphi\nleak:libdnnl\nleak:libiomp\nleak:libmklml\n")
    sanitizer = {"LSAN_OPTIONS": f"suppressions={leaks}:print_suppressions=0"}
    sanitizer["ASAN_OPTIONS"] = "alloc_dealloc_mismatch=0"  # the new IR mixes malloc with delete
    options.setdefault("cwd", program.parent)
    return run([program, *map(str, argv)], env={**sanitizer, **(env or {})}, **options)


def sections(text: str) -> dict[str, str]:
    """What a program printed after each line `@@ name`."""
    parts = re.split(r"^@@ (.+)\n", text, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def numbers(text: str) -> np.ndarray:
    return np.array(re.findall(r"^= (.*)", text, re.MULTILINE)[0].split(), dtype=float)


def ranges(path: Path) -> dict[str, dict[str, list[int]]]:
    """The shapes of each tensor in a file, as {name: {"min": [...], ...}}."""
    return {
        re.search('name: "(.*)"', block)[1]: {
            part: [int(size) for size in re.findall(rf"{part}_shape: (\d+)", block)]
            for part in ("min", "opt", "max")
        }
        for block in path.read_text().split("shape_range_info {")[1:]
    }
