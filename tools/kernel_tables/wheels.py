"""The wheel of each release, and the worker that runs in it."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx

from tests.harness.environments import RECIPES, Recipe, environment


class Probe(NamedTuple):
    """A model to load, and with `arrays` to run: its inputs, and its first output as `expected`."""

    model: onnx.ModelProto
    arrays: Mapping[str, Any] | None = None


def ask(runtime: str, release: str, *words: object) -> Any:
    pins = (f"{runtime}=={release}.*", "numpy<2")
    if runtime == "fastdeploy":
        pins = (f"fastdeploy-python=={release}", *RECIPES[runtime].pins[1:])
    old = runtime == "fastdeploy" or release in ("1.12", "1.13", "1.14")
    RECIPES[name := f"{runtime}-{release}"] = Recipe(("3.10" if old else "3.11",), runtime, pins)
    worker = Path(__file__).with_name("worker.py")
    return environment(name).json(worker, *map(str, words), timeout=3000)


def try_all(runtime: str, release: str, probes: Sequence[Probe]) -> list[str]:
    """The outcome of each: "right", "wrong", "died", or "raised: " and the error."""
    with tempfile.TemporaryDirectory() as folder:
        for number, (model, arrays) in enumerate(probes):
            Path(folder, f"{number}.onnx").write_bytes(model.SerializeToString())
            if arrays:
                np.savez(Path(folder, str(number)), **arrays)
        print(f"{runtime} {release}: {len(probes):,} models", flush=True)
        return ask(runtime, release, runtime, folder)
