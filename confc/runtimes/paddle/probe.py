"""What an installed Paddle claims that it can do. Runs in its interpreter, without confc."""

from __future__ import annotations

import importlib
import os
from typing import Any


def claims(paddle: Any) -> dict[str, Any]:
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
