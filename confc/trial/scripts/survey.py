"""What an interpreter has installed, and what each runtime claims that it can do.

A claim is a table of settings. None is believed until a model has run with it.
"""

from __future__ import annotations

import importlib
import importlib.util
import os
import platform
import re
from typing import Any

# A runtime's import name, and the names of its wheels. PyPI's `fastdeploy` is something else.
PACKAGES = {
    "paddle": ("paddle", r"paddlepaddle\w*"),
    "fastdeploy": ("fastdeploy", r"fastdeploy_\w*python\w*"),
    "lite": ("paddlelite", r"paddlelite\w*"),
    "onnxruntime": ("onnxruntime", r"onnxruntime(?:_(?!extensions|genai|tools|ep_)\w+)?"),
    "openvino": ("openvino", r"openvino"),
}
ORT_PROVIDERS = {
    "CPUExecutionProvider": {},
    "CUDAExecutionProvider": {"device": "gpu"},
    "TensorrtExecutionProvider": {"device": "gpu", "engine": "tensorrt"},
    "OpenVINOExecutionProvider": {"engine": "openvino"},
    "DmlExecutionProvider": {"device": "directml"},
    "CANNExecutionProvider": {"device": "ascend"},
}
# By number, since Python's enum lacks some names. Each with the devices that it may drive.
FASTDEPLOY_BACKENDS = {
    1: ("ort", ["cpu", "gpu"]),
    2: ("tensorrt", ["gpu"]),
    3: ("paddle", ["cpu", "gpu"]),
    4: ("poros", []),
    5: ("openvino", ["cpu"]),
    6: ("lite", ["cpu", "kunlunxin", "ascend"]),
    7: ("rknpu2", []),
    8: ("sophgo", []),
    9: ("horizon", []),
}


def installed() -> dict[str, Any]:
    """The runtimes and their versions, without importing any; "" where no wheel says."""
    runtimes = {}
    for runtime, (module, wheel) in PACKAGES.items():
        spec = importlib.util.find_spec(module)
        if spec is None or not spec.origin or spec.origin == "namespace":
            continue
        package = os.path.dirname(spec.origin)
        if runtime == "fastdeploy" and not os.path.exists(os.path.join(package, "c_lib_wrap.py")):
            continue
        beside = sorted(os.listdir(os.path.dirname(package)))
        pattern = re.compile(wheel + r"-(\d[^-]*)(?:-.*)?\.(?:dist|egg)-info", re.IGNORECASE)
        matches = [match for match in map(pattern.fullmatch, beside) if match]
        runtimes[runtime] = matches[0].group(1) if matches else ""
    return {"python": platform.python_version(), "runtimes": runtimes}


def claims(runtime: str) -> dict[str, Any]:
    module = importlib.import_module(PACKAGES[runtime][0])
    ask = {
        "paddle": paddle_claims,
        "fastdeploy": fastdeploy_claims,
        "lite": lite_claims,
        "onnxruntime": onnxruntime_claims,
        "openvino": openvino_claims,
    }[runtime]
    return {"version": getattr(module, "__version__", ""), **ask(module)}


def paddle_claims(paddle: Any) -> dict[str, Any]:
    inference = importlib.import_module("paddle.inference")
    cinn = bool(paddle.is_compiled_with_cinn())
    found: list[dict[str, Any]] = [{}]
    if paddle.is_compiled_with_cuda() or paddle.is_compiled_with_rocm():
        found.append({"device": "gpu"})
        if any(inference.get_trt_compile_version()):
            found.append({"device": "gpu", "engine": "tensorrt"})
    if cinn:
        found.append({**found[:2][-1], "paddle.compiler": "cinn"})
    if paddle.is_compiled_with_xpu():
        found.append({"device": "kunlunxin"})
    if paddle.device.is_compiled_with_ipu():
        found.append({"device": "ipu"})
    for name in paddle.device.get_all_custom_device_type() or []:
        found.append({"device": "ascend" if name == "npu" else "custom:" + name})
    # No flag tells of these engines; a build leaves their libraries among its own.
    folder = os.path.join(os.path.dirname(paddle.__file__), "libs")
    libraries = " ".join(os.listdir(folder)) if os.path.isdir(folder) else ""
    engines = {"openvino": "openvino", "ort": "onnxruntime", "lite": "paddle_full_api"}
    found += [{"engine": engine} for engine, library in engines.items() if library in libraries]
    return {"settings": found, "cinn": cinn}


def fastdeploy_claims(fastdeploy: Any) -> dict[str, Any]:
    numbers = [int(backend) for backend in fastdeploy.C.get_available_backends()]
    backends = dict(FASTDEPLOY_BACKENDS[n] for n in numbers if n in FASTDEPLOY_BACKENDS)
    found = [
        {"device": device, "backend": backend}
        for backend, devices in backends.items()
        for device in devices
        if device != "gpu" or fastdeploy.is_built_with_gpu()
    ]
    if fastdeploy.is_built_with_gpu() and "paddle" in backends and "tensorrt" in backends:
        found.append({"device": "gpu", "backend": "paddle", "engine": "tensorrt"})
    untried = [backend for backend, devices in backends.items() if not devices]
    return {"settings": found, "available": list(backends), "untried": untried}


def lite_claims(_: Any) -> dict[str, Any]:
    # Every wheel lists the kernels of all devices, for the converter's sake.
    others = ["gpu", "kunlunxin", "ascend", "timvx"] if platform.machine() == "aarch64" else []
    return {"settings": [{}] + [{"device": device} for device in others]}


def onnxruntime_claims(onnxruntime: Any) -> dict[str, Any]:
    listed = onnxruntime.get_available_providers()
    return {"settings": [settings for name, settings in ORT_PROVIDERS.items() if name in listed]}


def openvino_claims(openvino: Any) -> dict[str, Any]:
    devices = openvino.Core().available_devices
    return {"settings": [{} if name == "CPU" else {"openvino.device": name} for name in devices]}
