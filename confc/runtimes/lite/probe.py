"""What an installed Paddle Lite claims that it can do. Runs in its interpreter, without confc."""

from __future__ import annotations

import platform
from typing import Any


def claims(_: Any) -> dict[str, Any]:
    # Every wheel lists the kernels of all devices, for the converter's sake.
    others = ["gpu", "kunlunxin", "ascend", "timvx"] if platform.machine() == "aarch64" else []
    return {"settings": [{}] + [{"device": device} for device in others]}
