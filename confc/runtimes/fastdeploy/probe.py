"""What an installed FastDeploy claims that it can do. Runs in its interpreter, without confc."""

from __future__ import annotations

from typing import Any

# By number, since Python's enum lacks some names. Each with the devices that it may drive.
BACKENDS = {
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


def claims(fastdeploy: Any) -> dict[str, Any]:
    numbers = [int(backend) for backend in fastdeploy.C.get_available_backends()]
    backends = dict(BACKENDS[n] for n in numbers if n in BACKENDS)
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
