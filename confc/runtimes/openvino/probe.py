"""What an installed OpenVINO claims that it can do. Runs in its interpreter, without confc."""

from __future__ import annotations

from typing import Any


def claims(openvino: Any) -> dict[str, Any]:
    devices = openvino.Core().available_devices
    return {"settings": [{} if name == "CPU" else {"openvino.device": name} for name in devices]}
