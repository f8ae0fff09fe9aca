"""ONNX Runtime's plug-in providers, and a Vulkan device in software for WebGPU."""

from pathlib import Path

from tests.harness.environments import conda, environment
from tests.harness.native import program

ENVIRONMENT = "onnxruntime-plugins"


def plugin(maker: str) -> Path:
    """The library of "webgpu" or "openvino"."""
    package = environment(ENVIRONMENT).site_packages / f"onnxruntime_ep_{maker}"
    (library,) = package.glob(f"libonnxruntime_providers_{maker}*.so")
    return library


def software_gpu() -> dict[str, object]:
    """The variables with which WebGPU finds Mesa's lavapipe, and no other device."""
    driver, loader = conda("mesa-lavapipe"), conda("libvulkan-loader")
    (manifest,) = driver.glob("share/vulkan/icd.d/lvp_icd*.json")
    return {
        "VK_DRIVER_FILES": manifest,
        "LD_LIBRARY_PATH": loader / "lib",
        "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER": "1",
    }


def on_intel() -> list[object]:
    """The words before a program that uses OpenVINO's plug-in, which lists no other maker's CPU."""
    if "GenuineIntel" in Path("/proc/cpuinfo").read_text():
        return []
    return [program("qemu-x86_64"), "-cpu", "max,vendor=GenuineIntel"]
