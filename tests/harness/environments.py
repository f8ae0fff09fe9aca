"""One virtual environment for each real runtime, and programs from conda-forge."""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tests.harness.cache import CannotMake, cached, unavailable
from tests.harness.processes import Arg, Variables, run


class Recipe(NamedTuple):
    pythons: tuple[str, ...]
    module: str
    pins: tuple[str, ...]


def _paddle(version: str) -> Recipe:
    # Paddle imports setuptools without declaring it.
    return Recipe(("3.11", "3.12", "3.10"), "paddle", (f"paddlepaddle=={version}", "setuptools"))


_CUDA = "onnxruntime-gpu[cuda,cudnn]==1.32.0"
RECIPES = {
    "paddle-2.6": _paddle("2.6.2"),
    "paddle-3.0": _paddle("3.0.0"),
    "paddle-3.1": _paddle("3.1.1"),
    "paddle-3.2": _paddle("3.2.2"),
    "paddle-3.3": _paddle("3.3.1"),
    "onnxruntime": Recipe(("3.11", "3.12", "3.13"), "onnxruntime", ("onnxruntime==1.32.0",)),
    # The release that can't load some fp16 models with optimisation off.
    "onnxruntime-1.27": Recipe(("3.11", "3.12", "3.13"), "onnxruntime", ("onnxruntime==1.27.0",)),
    "onnxruntime-gpu": Recipe(
        ("3.11", "3.12", "3.13"), "onnxruntime", ("onnxruntime-gpu==1.32.0",)
    ),
    # For a machine with NVIDIA's driver, and nothing else of CUDA.
    "onnxruntime-cuda": Recipe(("3.12", "3.11", "3.13"), "onnxruntime", (_CUDA,)),
    "onnxruntime-tensorrt": Recipe(
        ("3.12", "3.11", "3.13"), "onnxruntime", (_CUDA, "tensorrt-cu13-libs==10.*")
    ),
    "onnxruntime-openvino": Recipe(
        ("3.11", "3.12", "3.13"), "onnxruntime", ("onnxruntime-openvino==1.24.1",)
    ),
    # Providers that their makers ship as plug-ins.
    "onnxruntime-plugins": Recipe(
        ("3.11", "3.12", "3.13"),
        "onnxruntime",
        ("onnxruntime==1.32.0", "onnxruntime-ep-webgpu==0.4.0", "onnxruntime-ep-openvino==1.8.1"),
    ),
    "openvino": Recipe(("3.11", "3.12", "3.13"), "openvino", ("openvino==2026.5.1",)),
    "fastdeploy": Recipe(
        ("3.10",),
        "fastdeploy",
        ("fastdeploy-python==1.0.7", "numpy<2", "opencv-python<4.11", "setuptools"),
    ),
    "lite": Recipe(("3.10",), "paddlelite.lite", ("paddlelite==2.13rc0", "numpy<2", "setuptools")),
    "lite-2.12": Recipe(("3.7",), "paddlelite.lite", ("paddlelite==2.12", "numpy", "setuptools")),
    # The wheel of PyTriton holds the server and its Python backend, and brings tritonclient.
    "triton": Recipe(
        ("3.11", "3.12"),
        "tritonclient.http",
        ("nvidia-pytriton==0.7.0", "onnxruntime==1.32.0", "openvino==2026.5.1"),
    ),
    # The newest pipelines, with each runtime that they can share a Python with.
    "pipelines": Recipe(
        ("3.11", "3.12"),
        "cv2",
        (
            *("paddleocr==3.7.0", "paddlex[cv]==3.7.2", "rapidocr==3.10.0", "setuptools"),
            *("paddlepaddle==3.3.1", "onnxruntime==1.32.0", "openvino==2026.5.1"),
        ),
    ),
    "pipelines-oldest": Recipe(
        ("3.11", "3.12"),
        "cv2",
        ("paddleocr==3.5.0", "paddlex==3.5.0", "rapidocr==3.4.0", "onnxruntime==1.32.0"),
    ),
    "hub": Recipe(("3.11", "3.12", "3.13"), "huggingface_hub", ("huggingface-hub==2.8.0",)),
    "two-paddles": Recipe(
        ("3.10",),
        "fastdeploy",
        ("fastdeploy-python==1.0.7", "numpy<2", "opencv-python<4.11", *_paddle("2.6.2").pins),
    ),
    # The oldest Python that generated code promises to run on, with no runtime.
    "python-3.7": Recipe(("3.7",), "numpy", ("numpy",)),
}
PADDLES = tuple(name for name in RECIPES if name.startswith("paddle-"))

_DESCRIBE = """
import glob, json, os, sys, sysconfig
pattern = "libpython%d.%d*.so*" % sys.version_info[:2]
folders = [sysconfig.get_config_var("LIBDIR") or "", os.path.join(sys.base_prefix, "lib")]
folders.append(os.path.join(folders[0], sysconfig.get_config_var("MULTIARCH") or ""))
found = [path for folder in folders for path in sorted(glob.glob(os.path.join(folder, pattern)))]
print(json.dumps({"version": "%d.%d" % sys.version_info[:2],
                  "site_packages": sysconfig.get_path("platlib"),
                  "libpython": found[0] if found else None}))
"""


@dataclass(frozen=True)
class Environment:
    """An interpreter that has one runtime, and no confc."""

    name: str
    python: Path
    site_packages: Path
    libpython: Path | None

    def libpython_flags(self) -> list[str]:
        """Linker flags for wheels whose libraries need Python's symbols."""
        if self.libpython is None:
            unavailable(f"the Python of {self.name} has no shared libpython to link")
        return ["-Wl,--no-as-needed", str(self.libpython), f"-Wl,-rpath,{self.libpython.parent}"]

    def run(
        self,
        script: str | Path,
        *args: Arg,
        path: Arg | Sequence[Arg] = (),
        env: Variables | None = None,
        **options: Any,
    ) -> subprocess.CompletedProcess[str]:
        """Run source text or a file, with the folders of `path` importable."""
        __tracebackhide__ = True
        folders = [path] if isinstance(path, str | os.PathLike) else path
        source = [script] if isinstance(script, Path) else ["-c", textwrap.dedent(script)]
        variables = {"PYTHONPATH": os.pathsep.join(map(os.fspath, folders)) or None, **(env or {})}
        return run([self.python, *source, *args], env=variables, **options)

    def json(self, script: str | Path, *args: Arg, **options: Any) -> Any:
        """The last line of JSON that the script prints; runtimes print to stdout too."""
        __tracebackhide__ = True
        done = self.run(script, *args, **options)
        for line in reversed(done.stdout.splitlines()):
            try:
                return json.loads(line)
            except ValueError:
                continue
        raise AssertionError(f"no line of JSON in:\n{done.stdout}\n{done.stderr}")


def environment(name: str) -> Environment:
    """The environment of that name in RECIPES, made on first use."""
    recipe = RECIPES[name]

    def make(folder: Path) -> None:
        python = folder / "bin" / "python"
        uv("venv", "--no-project", "--python", find_python(*recipe.pythons), folder)
        uv("pip", "install", "--python", python, *recipe.pins)
        imported = run([python, "-c", f"import {recipe.module}"], check=False)
        if imported.returncode:
            raise CannotMake(f"`import {recipe.module}` fails: {imported.stderr[-500:]}")
        (folder / "about.json").write_text(run([python, "-c", _DESCRIBE]).stdout)

    folder = cached(name, recipe, make, witness="bin/python")
    about = json.loads((folder / "about.json").read_text())
    libpython = Path(about["libpython"]) if about["libpython"] else None
    return Environment(name, folder / "bin" / "python", Path(about["site_packages"]), libpython)


def conda(package: str) -> Path:
    """The prefix that holds a conda-forge package, such as `cue` or `python=3.10`."""
    wanted = "onnxruntime-cpp=*=*cpu*" if package == "onnxruntime-cpp" else package

    def make(folder: Path) -> None:
        micromamba = shutil.which("micromamba")
        if micromamba is None:
            raise CannotMake("it comes from conda-forge, and micromamba is not on PATH")
        channel = ["--override-channels", "-c", "conda-forge"]
        install([micromamba, "create", "-q", "-y", "-p", folder, *channel, wanted])

    return cached("conda-" + re.sub(r"[^\w.]+", "-", package), wanted, make)


def find_python(*versions: str) -> Path:
    """An interpreter of one of these versions: an installed one, or else conda-forge's."""
    without_library = []
    for version in versions:
        for candidate in _candidates(version):
            # A pyenv shim is on PATH even when it refuses to run.
            done = subprocess.run([candidate, "-c", _DESCRIBE], capture_output=True, text=True)
            if done.returncode == 0 and (about := json.loads(done.stdout))["version"] == version:
                if about["libpython"]:
                    return candidate
                without_library.append(candidate)
    if without_library:
        return without_library[0]
    return conda(f"python={versions[0]}") / "bin" / "python"


def _candidates(version: str) -> Iterator[Path]:
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    yield from sorted(pyenv.glob(f"versions/{version}.*/bin/python"), reverse=True)
    for folder in os.get_exec_path():
        if found := shutil.which(f"python{version}", path=folder):
            yield Path(found).resolve()
    if version == "{}.{}".format(*sys.version_info):
        yield Path(sys.executable).resolve()


def uv(*args: Arg) -> None:
    install([sys.executable, "-m", "uv", "--quiet", "--no-python-downloads", *args])


def install(command: Sequence[Arg]) -> None:
    # Installers keep the developer's own environment, which names their mirrors and caches.
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise CannotMake((done.stderr or done.stdout).strip()[-1000:])
