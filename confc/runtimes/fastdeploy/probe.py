"""What an installed FastDeploy claims that it can do. Runs in its interpreter, without confc."""

from __future__ import annotations

from typing import Any

# In the order of their numbers, from 1, since Python's enum lacks some names.
BACKENDS = ["ort", "tensorrt", "paddle", "poros", "openvino", "lite", "rknpu2", "sophgo", "horizon"]
# What each may drive. The others need a model file of their vendor's.
DEVICES = {"ort": ["cpu", "gpu"], "tensorrt": ["gpu"], "paddle": ["cpu", "gpu"]}
DEVICES.update(openvino=["cpu"], lite=["cpu", "kunlunxin", "ascend"])


def claims(fastdeploy: Any) -> dict[str, Any]:
    numbers = [int(backend) for backend in fastdeploy.C.get_available_backends()]
    names = [BACKENDS[number - 1] for number in numbers if 0 < number <= len(BACKENDS)]
    backends = {name: DEVICES.get(name, []) for name in names}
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
