"""What an installed ONNX Runtime claims that it can do. Runs in its interpreter, without confc."""

from __future__ import annotations

import contextlib
import importlib
import pkgutil
from typing import Any

PROVIDERS = {
    "CPUExecutionProvider": {},
    "CUDAExecutionProvider": {"device": "gpu"},
    "TensorrtExecutionProvider": {"device": "gpu", "engine": "tensorrt"},
    "OpenVINOExecutionProvider": {"engine": "openvino"},
    "DmlExecutionProvider": {"device": "directml"},
    "CANNExecutionProvider": {"device": "ascend"},
    "WebGpuExecutionProvider": {"device": "webgpu"},
    "CoreMLExecutionProvider": {"device": "coreml"},
    "QNNExecutionProvider": {"device": "qnn", "precision": "fp16"},
    "MIGraphXExecutionProvider": {"device": "migraphx"},
}
_IDLE = "AzureExecutionProvider"  # in every wheel; it takes only ops that call a server


def claims(onnxruntime: Any) -> dict[str, Any]:
    listed = {*onnxruntime.get_available_providers(), *_plugins()}
    settings = [settings for name, settings in PROVIDERS.items() if name in listed]
    others = sorted(name for name in listed - {_IDLE, *PROVIDERS} if name.isidentifier())
    return {"settings": settings + [{"device": f"custom:{name}"} for name in others]}


def _plugins() -> list[str]:
    """The providers of the packages that generated code would find."""
    names = []
    for module in pkgutil.iter_modules():
        if module.name == "onnxruntime_qnn":
            names.append("QNNExecutionProvider")
        elif module.name.startswith("onnxruntime_ep_"):
            with contextlib.suppress(Exception):  # a broken one must not hide the others
                package = importlib.import_module(module.name)
                many = getattr(package, "get_ep_names", None)
                names += many() if many else [package.get_ep_name()]
    return names
