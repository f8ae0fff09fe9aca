"""ONNX Runtime with a plug-in provider. Python is left to find it, and C++ is told where it is."""

import json

from tests.conformance.computer import Computer
from tests.harness.plugins import ENVIRONMENT, on_intel, plugin, software_gpu


class Plugged(Computer):
    maker = ""

    def settings(self, host):
        named = "cpp" in host.languages
        return f"ort.plugin = {json.dumps(str(plugin(self.maker)))}" if named else ""


class WebGpu(Plugged):
    maker = "webgpu"

    def variables(self, host):
        return software_gpu()


class OpenVino(Plugged):
    maker = "openvino"
    patience = 900

    def launcher(self, host):
        return on_intel() if host.environment == ENVIRONMENT else []

    def settings(self, host):
        # Under qemu 7.2, OpenVINO's fused kernels give zeros.
        unfused = 'openvino.properties.SNIPPETS_MODE = "DISABLE"' if self.launcher(host) else ""
        return f"{super().settings(host)}\n{unfused}"
