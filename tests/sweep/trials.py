"""Runs or compiles the specs of a sweep, and says how each ended."""

import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tests.harness import (
    ROOT,
    TINY_OUTPUT,
    assert_ruff_passes,
    compile_c,
    compile_cpp,
    environment,
    onnxruntime_flags,
)
from tests.harness.environments import RECIPES
from tests.sweep.specs import Judged, as_toml

# The runtime that each test environment holds.
RUNTIMES = {
    **{f"paddle-{v}": f"paddle@{v}" for v in ("2.6", "3.0", "3.1", "3.2", "3.3")},
    "onnxruntime": "onnxruntime@1.32",
    "onnxruntime-openvino": "onnxruntime@1.24",
    "openvino": "openvino@2026.5",
    "fastdeploy": "fastdeploy@1.0.7",
    "lite": "lite@2.13",
    "lite-2.12": "lite@2.12",
}
GOOD = ("right", "lacks")
# check() finds what the machine lacks, but for these, which show only once the model is compiled.
_LACKS_ON_LOAD = r"DeploymentError: \S+ OpenVINO would compute in \w+ on this CPU"


class Ending(NamedTuple):
    kind: str  # right, lacks, wrong, raised or crashed
    spec: str
    detail: str = ""


def write(one: Judged, folder: Path, *emit) -> list[Path]:
    folder.mkdir(parents=True)
    paths = []
    for file in one.files(*emit):
        paths.append(folder / Path(file.path).name)
        paths[-1].write_bytes(file.content)
    return paths


def launch(
    name: str, specs: list[Judged], scratch: Path, models: Sequence[Path] = ()
) -> list[Path]:
    """Runs each in a folder of its own, on the `in.npz` of its model if those are given.

    Specs that share their variables share one import of the runtime.
    """
    groups, folders = {}, [scratch / str(index) for index in range(len(specs))]
    for one, folder in zip(specs, folders, strict=True):
        write(one, folder, "python")
        groups.setdefault(json.dumps(one.target.env), []).append(folder)
    for model, folder in zip(models, folders, strict=False):
        shutil.copy(model / "in.npz", folder)
    for env, group in groups.items():
        worker = Path(__file__).with_name("worker.py")
        environment(name).run(
            worker, RECIPES[name].module, *group, env=json.loads(env), timeout=3000
        )
    return folders


def result(folder: Path) -> tuple[str, Any]:
    """The outputs of each run; or that it lacks, raised or crashed, and with what words."""
    if not (folder / "result.json").exists():
        return "crashed", (folder / "log").read_text(errors="replace")[-600:]
    [(kind, found)] = json.loads((folder / "result.json").read_text()).items()
    return kind, found


def execute(name: str, specs: list[Judged], folder: Path) -> list[Ending]:
    return list(map(_ending, specs, launch(name, specs, folder)))


def _ending(one: Judged, folder: Path) -> Ending:
    spec, (kind, found) = as_toml(one.settings), result(folder)
    if kind == "raised" and re.match(_LACKS_ON_LOAD, found):
        kind = "lacks"
    if kind != "outputs":
        return Ending(kind, spec, found[:300] + found[300:][-500:])
    deployment, found = one.target.deployments[0], [run[0] for run in found]
    exact = deployment["precision"] in ("stored", "fp32") and not deployment.shared.quantized
    tolerance = 1e-3 if exact else 3e-2
    right = all(len(o) == 2 and np.allclose(o, TINY_OUTPUT, atol=tolerance, rtol=0) for o in found)
    return Ending("right" if right else "wrong", spec, str(found))


def headers(runtime: str) -> list[str]:
    """Compiler flags for the runtime's real headers where a package has them, else for ours."""
    name, version = runtime.split("@")
    if name == "onnxruntime":
        return onnxruntime_flags()[:2]
    if name == "openvino":
        return ["-isystem", str(environment("openvino").site_packages / "openvino/include")]
    ours = ROOT / "tests" / "runtimes" / name
    if name == "paddle":
        return [f"-I{ours}/native", f"-DPADDLE_SERIES={version.replace('.', '')}"]
    patch = [f"-DFD_PATCH={version[-1]}"] if name == "fastdeploy" else []
    return [f"-I{ours}/include", *patch]


def compile_all(runtime: str, specs: list[Judged], folder: Path) -> int:
    """Python must pass ruff, and C++ and C must compile without warnings. Gives the file count."""
    files = [path for i, one in enumerate(specs) for path in write(one, folder / str(i))]
    if any(path.suffix == ".py" for path in files):
        assert_ruff_passes(folder)
    # Each target has its own namespace, unless two batches gave the same name.
    units = []
    for one, header in ((one, folder / str(i) / "deployment.hpp") for i, one in enumerate(specs)):
        if header.exists():
            unit = next((u for u in units if one.target.name not in u and len(u) < 40), None)
            if unit is None:
                units.append(unit := {})
            unit[one.target.name] = f'#include "{header}"\n'
    for unit in units:
        compile_cpp("".join(unit.values()), folder / "unit", "-fsyntax-only", *headers(runtime))
    for header in (path for path in files if path.suffix == ".h"):
        compile_c(f'#include "{header}"\n', folder / "unit", "-fsyntax-only", *headers(runtime))
    return sum(path.suffix in (".py", ".hpp", ".h") for path in files)
