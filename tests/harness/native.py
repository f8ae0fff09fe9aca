"""Compiling generated C and C++ as strictly as its users would."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from tests.harness.cache import cached, unavailable
from tests.harness.environments import RECIPES, conda, environment
from tests.harness.processes import Arg, run

_WARNINGS = ("-Wall", "-Wextra", "-Werror")


def program(name: str) -> Path:
    """A program on PATH, without which the test can't run."""
    found = shutil.which(name)
    if found is None:
        unavailable(f"{name} is not on PATH")
    return Path(found)


def compile_cpp(
    source: str | Path | Sequence[Path],
    output: Path,
    *flags: Arg,
    include: Sequence[Arg] = (),
    sanitize: str | None = None,
    compiler: str | None = None,
) -> Path:
    """Compile source text or files to `output`. `flags` come last, so libraries go there."""
    __tracebackhide__ = True
    command = [program(compiler or os.environ.get("CXX", "c++")), "-std=c++17", "-pthread"]
    return _compile(command, ".cc", source, output, flags, include, sanitize)


def compile_c(
    source: str | Path | Sequence[Path],
    output: Path,
    *flags: Arg,
    include: Sequence[Arg] = (),
    sanitize: str | None = None,
) -> Path:
    __tracebackhide__ = True
    compiler = [program(os.environ.get("CC", "cc")), "-std=c99", "-pedantic"]
    return _compile(compiler, ".c", source, output, flags, include, sanitize)


def _compile(
    compiler: Sequence[Arg],
    suffix: str,
    source: str | Path | Sequence[Path],
    output: Path,
    flags: Sequence[Arg],
    include: Sequence[Arg],
    sanitize: str | None,
) -> Path:
    __tracebackhide__ = True
    if isinstance(source, str):
        text, source = source, output.with_name(output.name + suffix)
        source.write_text(text, encoding="utf-8")
    sources = [source] if isinstance(source, Path) else source
    options = [*_WARNINGS, *(f"-I{os.fspath(folder)}" for folder in include)]
    if sanitize:
        options += ["-g", f"-fsanitize={sanitize}", "-fno-sanitize-recover=all"]
    run([*compiler, *options, *sources, "-o", output, *flags], cwd=output.parent)
    return output


def onnxruntime_headers() -> Path:
    return conda("onnxruntime-cpp") / "include" / "onnxruntime" / "core" / "session"


def onnxruntime_flags() -> list[str]:
    """conda-forge's headers with the wheel's newer library, since the wheel has no headers."""
    headers = onnxruntime_headers()
    libraries = environment("onnxruntime").site_packages / "onnxruntime" / "capi"
    (library,) = libraries.glob("libonnxruntime.*")

    def make(folder: Path) -> None:
        folder.mkdir()
        for name in ("libonnxruntime.so", "libonnxruntime.so.1"):
            (folder / name).symlink_to(library)

    links = cached("onnxruntime-lib", RECIPES["onnxruntime"], make, witness="libonnxruntime.so")
    return ["-isystem", str(headers), f"-L{links}", "-lonnxruntime", f"-Wl,-rpath,{links}"]


def onnxruntime_options() -> list[str]:
    """The same, as options for CMake."""
    _, headers, library, *_ = onnxruntime_flags()
    return [f"-DONNXRUNTIME_INCLUDE_DIR={headers}", f"-DONNXRUNTIME_ROOT={library[2:]}"]
