"""What is tried on Windows beside the scenarios: confc itself, and C++ that can't be linked."""

import json
import shutil
from pathlib import Path

import pytest
import tomli

from tests.conformance.hosts import HOSTS
from tests.conformance.machines import wine
from tests.harness import (
    MODELS,
    ROOT,
    TINY_OUTPUT,
    build,
    compile_cpp,
    conda,
    confc,
    environment,
    run,
    spec,
    write_spec,
)
from tests.harness.environments import RECIPES

WINDOWS = 'platform = "windows-x86_64"\n'
_TESTS = ROOT / "tests/runtimes"


def _there(*words: object, cwd: Path, check: bool = True, **variables: object):
    env = wine.variables() | variables
    return run([wine.wine(), *map(str, words)], cwd=cwd, env=env, check=check, timeout=900)


def _confc(folder: Path, *words: str, check: bool = True):
    needs = tomli.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    python = wine.python("confc", "3.11", [*needs, *RECIPES["onnxruntime"].pins])
    return _there(python, "-m", "confc", *words, cwd=folder, check=check, PYTHONPATH=ROOT)


def _project(top: Path, model: str = "tiny.onnx") -> Path:
    folder = top / wine.Wine.folder
    folder.mkdir()
    (shutil.copytree if (MODELS / model).is_dir() else shutil.copy)(MODELS / model, folder / model)
    return folder


def _builds(top: Path) -> None:
    folder = _project(top)
    path = write_spec(folder, spec("onnxruntime@1.32", WINDOWS + 'env.NAME = "é"', ["tiny.onnx"]))
    _confc(folder, "build")
    assert confc("build", path, "--check").returncode == 0, "Linux builds other files"
    _confc(folder, "build", "--check")
    _confc(folder, "pack", "--target", "t", "-o", "包")
    assert list((folder / "包").rglob("tiny.onnx"))


def _tries(top: Path) -> None:
    folder = _project(top)
    shape = "inputs.x = { shape = [1, 3, 8, 8] }"
    write_spec(folder, spec("onnxruntime@1.32", WINDOWS + shape, ["tiny.onnx"]))
    assert "onnxruntime" in _confc(folder, "probe").stdout
    said = _confc(folder, "verify").stdout
    assert "t/net" in said and "skip" not in said, said


def _starts_a_spec(top: Path) -> None:
    folder = _project(top)
    (folder / "tiny.onnx").rename(folder / "模型.onnx")
    _confc(folder, "init", "模型.onnx")
    assert "模型.onnx" in (folder / "confc.toml").read_text("utf-8")
    _confc(folder, "check")
    assert json.loads(_confc(folder, "inspect", "模型.onnx", "--json").stdout)


def _reports(top: Path) -> None:
    folder = _project(top)
    write_spec(folder, spec("onnxruntime@1.32", 'device = "模型"', ["tiny.onnx"]))
    done = _confc(folder, "check", check=False)
    lines = (done.stdout + done.stderr).splitlines()
    (place,) = (n for n, line in enumerate(lines) if line.endswith('| device = "模型"'))
    assert lines[place + 1].index("^" * 6) == lines[place].index('"'), lines


_RUN = """
import json, numpy as np, app
try:
    x = (np.arange(192).reshape(1, 3, 8, 8) / 192).astype("float32")
    print("@", json.dumps(app.net.load().run({"x": x})[0][0].tolist()))
except app.DeploymentError as error:
    print("@", json.dumps(str(error)))
"""


def _answer(folder: Path, host: str, settings: str, path: str):
    host = HOSTS[host]
    out = build(folder, spec(host.runtime, f"{host.settings}\n{settings}", [path])) / "t"
    (out / "main.py").write_text(_RUN)
    said = _there(wine.Wine().python(host), out / "main.py", cwd=folder).stdout
    return json.loads(said.rpartition("@ ")[2].splitlines()[0])


def _is_right(answer) -> bool:
    return answer == pytest.approx(TINY_OUTPUT, abs=1e-4)


def _runs_without_a_platform(top: Path) -> None:
    answer = _answer(_project(top, "tiny-pdmodel"), "fastdeploy-paddle", "", "tiny-pdmodel")
    assert _is_right(answer), answer


def _convolves(top: Path) -> None:
    """The scenarios' models have no convolution, on which Paddle 3.3's oneDNN fails here."""
    answer = _answer(_project(top, "tiny-pdmodel"), "paddle-3.3", WINDOWS, "tiny-pdmodel")
    assert _is_right(answer), answer


def _refuses_a_name(top: Path) -> None:
    folder = _project(top, "tiny-pdmodel")
    for path in list((folder / "tiny-pdmodel").iterdir()):
        path.rename(folder / f"模型{path.suffix}")
    assert "not ASCII" in _answer(folder, "lite", WINDOWS, "模型.pdmodel")
    answer = _answer(folder, "fastdeploy-paddle", "paddle.from_memory = true", "模型.pdmodel")
    assert _is_right(answer), answer


def _compiles(top: Path) -> None:
    ort = conda("onnxruntime-cpp") / "include/onnxruntime/core/session"
    openvino = environment("openvino").site_packages / "openvino/include"
    shape = "inputs.x = { shape = [1, 3, 8, 8] }\n"
    gpu = shape + 'device = "gpu"\n'
    cases = {
        "paddle@3.3": (
            {"cpu": 'cache_dir = "cache"', "gpu": gpu + 'engine = "tensorrt"'},
            [f"-I{_TESTS}/paddle/native", "-DPADDLE_SERIES=33"],
        ),
        "fastdeploy@1.0.7": (
            {"cpu": "", "gpu": gpu, "trt": gpu + 'backend = "tensorrt"'},
            [f"-I{_TESTS}/fastdeploy/include", "-DFD_PATCH=7"],
        ),
        "lite@2.13": ({"cpu": ""}, [f"-I{_TESTS}/lite/include"]),
        "openvino@2026.5": ({"cpu": 'cache_dir = "cache"'}, ["-isystem", openvino]),
        "onnxruntime@1.32": ({"cpu": "", "gpu": gpu}, ["-isystem", ort]),
    }
    for runtime, (targets, flags) in cases.items():
        targets = {name: f'{WINDOWS}emit = ["cpp"]\n{lines}' for name, lines in targets.items()}
        model = "tiny.onnx" if runtime.startswith("onnx") else "tiny-pdmodel"
        out = build(top / runtime, spec(runtime, targets, model))
        ours = "".join(f'#include "{name}/app.hpp"\n' for name in targets)
        # Alone, it must leave the application's names alone.
        alone = f"{ours}#if defined(min) || defined(CreateFile)\n#error\n#endif\n"
        for source in f"{alone}#include <windows.h>\n", f"#include <windows.h>\n{ours}":
            options = {"include": [out], "compiler": wine.COMPILER}
            compile_cpp(source, out / "main", "-fsyntax-only", *flags, **options)


# It opens the model as Paddle, FastDeploy and Lite do.
_NARROW = """
#include "app.hpp"
int main() try {
  const auto setup = app::detail::Prepared(app::net::internal::Describe, {});
  std::cout << (std::ifstream(setup.model) && std::ifstream(setup.params) ? "opened" : "lost");
} catch (const app::DeploymentError& error) { std::cout << error.what(); }
"""


def _spells_paths(top: Path) -> None:
    folder = _project(top, "tiny-pdmodel")
    for path in (folder / "tiny-pdmodel").iterdir():
        shutil.copy(path, folder / f"é{path.suffix}")

    def said(path: str, settings: str, cwd: Path) -> str:
        out = build(folder, spec("lite@2.13", f'{WINDOWS}emit = ["cpp"]\n{settings}', [path])) / "t"
        options = {"include": [out, _TESTS / "lite/include"], "compiler": wine.COMPILER}
        return _there(compile_cpp(_NARROW, top / "main.exe", "-static", **options), cwd=cwd).stdout

    assert said("tiny-pdmodel", f'env.CONFC_ROOT = "{folder.name}"', top) == "opened"
    assert "not ASCII" in said("é.pdmodel", "", folder)


CHECKS = {
    "confc builds what Linux builds, and packs": _builds,
    "confc probes and verifies": _tries,
    "confc starts a spec, and inspects": _starts_a_spec,
    "confc shows a value that is not ASCII through a pipe": _reports,
    "Python from a spec that names no platform": _runs_without_a_platform,
    "Paddle 3.3 runs a convolution": _convolves,
    "a file's name that the runtime would misread": _refuses_a_name,
    "C++ for each runtime compiles, before and after windows.h": _compiles,
    "C++ spells paths so that a narrow call opens them": _spells_paths,
}
