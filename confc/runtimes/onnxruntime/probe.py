"""What an installed ONNX Runtime claims that it can do. Runs in its interpreter, without confc."""

from __future__ import annotations

from typing import Any

PROVIDERS = {
    "CPUExecutionProvider": {},
    "CUDAExecutionProvider": {"device": "gpu"},
    "TensorrtExecutionProvider": {"device": "gpu", "engine": "tensorrt"},
    "OpenVINOExecutionProvider": {"engine": "openvino"},
    "DmlExecutionProvider": {"device": "directml"},
    "CANNExecutionProvider": {"device": "ascend"},
}


def claims(onnxruntime: Any) -> dict[str, Any]:
    listed = onnxruntime.get_available_providers()
    return {"settings": [settings for name, settings in PROVIDERS.items() if name in listed]}
