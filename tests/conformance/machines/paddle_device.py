"""Paddle with the plug-in of paddle_device.cc. It proves the loader, and no vendor's kernels."""

from pathlib import Path

from tests.conformance.computer import Computer
from tests.harness import compile_cpp, environment
from tests.harness.cache import cached
from tests.harness.environments import RECIPES

_SOURCE = Path(__file__).with_suffix(".cc")


def plugin(name: str) -> dict[str, str]:
    """The variable by which the Paddle of this environment finds the device "fake"."""

    def make(folder: Path) -> None:
        folder.mkdir()
        headers = environment(name).site_packages / "paddle/include"
        compile_cpp(_SOURCE, folder / "libfake.so", "-shared", "-fPIC", "-isystem", headers)

    recipe = _SOURCE.read_text("utf-8"), RECIPES[name].pins
    return {"CUSTOM_DEVICE_ROOT": str(cached(f"{name}-device", recipe, make, witness="libfake.so"))}


class PaddleDevice(Computer):
    def variables(self, host):
        return plugin(host.environment)
