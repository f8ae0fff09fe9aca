"""The sweep that varies the model: each small model on each way that a CPU has to run it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx

from tests.harness import environment
from tests.harness.cache import cached
from tests.harness.environments import RECIPES
from tests.sweep import graphs, specs, trials

GRAPHS = 120
BUGS = ("raised", "crashed", "wrong")
_EXPORTERS = {"pdmodel": "paddle-2.6", "pir": "paddle-3.3"}
_MAY_BE_WRONG = "known-fault/wrong-"
_PLAIN = {"onednn.enabled": False}
_LEAN = {"onednn.fc_passes": False, "paddle.memory_optim": True}
_LAYERS = Path(__file__).with_name("layers.py")


class Route(NamedTuple):
    environment: str
    settings: dict[str, object]
    dialects: tuple[str, ...]


ROUTES = {
    "paddle-2.6": Route("paddle-2.6", {}, ("pdmodel",)),
    "paddle-2.6/plain": Route("paddle-2.6", _PLAIN, ("pdmodel",)),
    "paddle-2.6/lean": Route("paddle-2.6", _LEAN, ("pdmodel",)),
    "paddle-3.3": Route("paddle-3.3", {}, ("pdmodel", "pir")),
    "paddle-3.3/plain": Route("paddle-3.3", _PLAIN, ("pdmodel", "pir")),
    "paddle-3.3/new-ir": Route("paddle-3.3", {"paddle.new_ir": True}, ("pdmodel",)),
    "paddle-3.3/openvino": Route("paddle-3.3", {"engine": "openvino"}, ("pdmodel",)),
    "fastdeploy/paddle": Route("fastdeploy", {"backend": "paddle"}, ("pdmodel",)),
    "fastdeploy/ort": Route("fastdeploy", {"backend": "ort"}, ("pdmodel", "onnx")),
    "fastdeploy/openvino": Route("fastdeploy", {"backend": "openvino"}, ("pdmodel", "onnx")),
    "openvino": Route("openvino", {}, ("pdmodel", "onnx")),
    "onnxruntime": Route("onnxruntime", {}, ("onnx",)),
    "lite": Route("lite", {}, ("pdmodel",)),
}


class Outcome(NamedTuple):
    model: str
    kind: str  # refused, right, warned, raised, crashed or wrong
    detail: str = ""
    codes: tuple[str, ...] = ()  # of the errors that refused it
    forced: str = ""  # how a refused one ended under `allow`; empty if that lifts nothing


def names(dialect: str) -> list[str]:
    if dialect == "onnx":
        return [f"graph{seed:03}" for seed in range(GRAPHS)]
    return environment(_EXPORTERS[dialect]).json(_LAYERS)


def samples(dialect: str, chosen: Sequence[str]) -> list[Path]:
    """The folders of these models, each made once. It holds `in.npz` and `out.npz`."""
    script = Path(graphs.__file__) if dialect == "onnx" else _LAYERS
    source = onnx.__version__ if dialect == "onnx" else RECIPES[_EXPORTERS[dialect]]

    def make(folder: Path) -> None:
        if dialect == "onnx":
            for name in chosen:
                graphs.export(int(name.removeprefix("graph")), folder / name)
        else:
            environment(_EXPORTERS[dialect]).run(script, folder, *chosen, timeout=900)

    recipe = [script.read_text("utf-8"), source, list(chosen)]
    folder = cached(f"sweep-{dialect}-{len(chosen)}", recipe, make)
    return [folder / name for name in chosen]


def outcomes(route: Route, models: list[Path], scratch: Path, force: bool = True) -> list[Outcome]:
    """How each model ends. With `force`, a refused one is run all the same."""
    base = {("runtime",): trials.RUNTIMES[route.environment], ("emit",): ["python"]}
    base |= {tuple(key.split(".")): value for key, value in route.settings.items()}
    judged = specs.judge([base | {("path",): str(model)} for model in models])
    refused = {i: one for i, one in enumerate(judged) if force and not one.accepted}
    allowed = specs.judge([one.settings | {("allow",): one.errors} for one in refused.values()])
    every = dict(enumerate(judged)) | dict(zip(refused, allowed, strict=True))
    running = {index: one for index, one in every.items() if one.accepted}
    folders = trials.launch(
        route.environment, list(running.values()), scratch, [models[i] for i in running]
    )
    endings = {i: _ending(folder, models[i]) for i, folder in zip(running, folders, strict=True)}
    found = []
    for index, (model, one) in enumerate(zip(models, judged, strict=True)):
        kind, detail = endings.get(index, ("", ""))
        if kind == "wrong" and any(code.startswith(_MAY_BE_WRONG) for code in one.faults):
            kind = "warned" if one.accepted else kind
        if one.accepted:
            found.append(Outcome(model.name, kind, detail))
        else:
            found.append(Outcome(model.name, "refused", detail, tuple(one.errors), kind))
    return found


def _ending(folder: Path, model: Path) -> tuple[str, str]:
    kind, found = trials.result(folder)
    if kind != "outputs":
        return "crashed" if kind == "crashed" else "raised", re.sub(r"\s+", " ", found)
    with np.load(model / "out.npz") as file:
        wanted = list(file.values())
    # Half precision anywhere inside shows in every result after it.
    tolerance = 2e-2 if (model / "model.onnx").exists() and graphs.has_half(model) else 2e-3
    differences = [text for run in found for text in _differences(run, wanted, tolerance)]
    return ("wrong", differences[0]) if differences else ("right", "")


def _differences(run: list[list[float]], wanted: list[np.ndarray], most: float) -> Iterator[str]:
    if len(run) != len(wanted):
        yield f"{len(run)} outputs instead of {len(wanted)}"
    for index, (got, right) in enumerate(zip(run, wanted, strict=False)):
        right = right.astype("float64").ravel()
        if len(got) != len(right) or not np.allclose(got, right, atol=most, rtol=most):
            yield f"output {index} is {np.round(got[:6], 3)} instead of {right[:6].round(3)}"
