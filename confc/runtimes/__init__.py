"""The registry. Each library has a package here, whose code is imported when a spec uses it."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pathlib import Path

from confc.rules.loader import read_table
from confc.runtimes.base import About, Manifest, Runtime
from confc.spec.schema import SpecSchema

# Each package, and the class in its runtime.py. None: it is only a backend that others host.
LIBRARIES = {
    "paddle": "Paddle",
    "onnxruntime": "OnnxRuntime",
    "tensorrt": None,
    "openvino": "OpenVino",
    "lite": "Lite",
    "fastdeploy": "FastDeploy",
    "rknn": None,
}
FOLDER = Path(__file__).parent


@cache
def manifests() -> Mapping[str, Manifest]:
    return {name: read_table(FOLDER / name / "library.toml", Manifest) for name in LIBRARIES}


@cache
def runtimes() -> Mapping[str, About]:
    """What can be said of each runtime without its code, in the order of their names."""
    return {name: entry.runtime for name, entry in sorted(manifests().items()) if entry.runtime}


@cache
def load_runtime(name: str, schema: SpecSchema) -> Runtime:
    module = import_module(f"{__name__}.{name}.runtime")
    kind: type[Runtime] = getattr(module, LIBRARIES[name] or "")
    return kind(name, runtimes()[name], schema)
