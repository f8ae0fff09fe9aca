"""ONNX Runtime's own API: its limits, and what its providers want in a syntax of their own."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from confc.diagnostics import Report
from confc.ir import Deployment, Facts, Shapes, Target, as_text
from confc.runtimes.base import Runtime
from confc.runtimes.kernels import Kernels
from confc.runtimes.onnxruntime.backend import OrtBackend, newest_model, ort_kernels
from confc.runtimes.openvino.backend import OpenVinoBackend, OpenVinoFacts
from confc.runtimes.tensorrt.backend import TensorRt, TensorRtFacts
from confc.words import show_version

_DEVICE_PROVIDERS = {"gpu": "CUDA", "directml": "Dml", "ascend": "CANN"}
_DENORMALS = "ort.config.session.set_denormal_as_zero"
_ENGINE_PROVIDERS = {"tensorrt": "Tensorrt", "openvino": "OpenVINO"}


@dataclass(frozen=True)
class OrtFacts(Facts):
    newest_ir: int
    newest_opset: int
    newest_ml_opset: int
    providers: tuple[str, ...]
    trt_ranges: Mapping[str, str]
    trt_excluded: str | None
    openvino_config: str | None
    may_saturate: bool  # on some CPUs, and generated code can prevent it


class OnnxRuntime(Runtime):
    backends = (OrtBackend(own=True), TensorRt(), OpenVinoBackend())
    tables = ("runtime.toml", "calls.toml", "rules.toml", "trial.toml")

    def derive(self, deployment: Deployment) -> OrtFacts:
        engine = deployment["engine"]
        newest = newest_model(deployment.shared.version)
        names = _ENGINE_PROVIDERS.get(engine), _DEVICE_PROVIDERS.get(deployment["device"])
        return OrtFacts(
            newest_ir=newest.ir,
            newest_opset=newest.opset,
            newest_ml_opset=newest.ml_opset,
            providers=tuple(f"{name}ExecutionProvider" for name in names if name),
            trt_ranges=_trt_ranges(deployment) if "tensorrt" in deployment.backends else {},
            trt_excluded=",".join(deployment.get("tensorrt.disable_ops") or ()) or None,
            openvino_config=_config(deployment) if "openvino" in deployment.backends else None,
            may_saturate=_may_saturate(deployment),
        )

    def check_target(self, target: Target, report: Report) -> None:
        flushing = [d for d in target.deployments if _flushes(d)]
        if flushing and (exact := [d for d in target.deployments if d not in flushing]):
            message = f"{flushing[0].name} flushes denormal numbers to zero and {exact[0].name} "
            message += "does not, but a process's first session decides that for the calling thread"
            help = "set it for the whole target, or give these models a target of their own"
            at = flushing[0].at(_DENORMALS)
            report.warning("known-fault/denormals", message, help, at, flushing[0])

    def kernels(self, deployment: Deployment) -> Kernels | None:
        version = deployment.shared.version
        return ort_kernels(deployment, version, f"ONNX Runtime {show_version(version)}")


def _flushes(deployment: Deployment) -> bool:
    setting = deployment.settings.get(_DENORMALS)
    return bool(setting and as_text(setting.value) == "1")


def _may_saturate(deployment: Deployment) -> bool:
    return (
        bool(deployment.shared.quantized or deployment["precision"] == "int8")
        and deployment.model.dialect == "onnx"
        and (deployment["device"], deployment["engine"]) == ("cpu", "none")
        and deployment["platform"].endswith("x86_64")
        and deployment["ort.optimization"] not in ("none", "basic")
        and "session.x64quantprecision" not in deployment.entries("ort.config")
    )


def _trt_ranges(deployment: Deployment) -> dict[str, str]:
    """Such as "x:1x3x64x64,y:1x8", for the dynamic inputs; the provider refuses the others."""
    ranges = TensorRtFacts.of(deployment).free_ranges
    return {
        f"trt_profile_{part}_shapes": ",".join(
            f"{name}:{'x'.join(map(str, shapes[index]))}" for name, shapes in ranges.items()
        )
        for index, part in enumerate(Shapes._fields)
        if ranges
    }


def _config(deployment: Deployment) -> str | None:
    """OpenVINO's own properties, as the JSON that the provider's `load_config` takes."""
    properties = dict(OpenVinoFacts.of(deployment).properties)
    if deployment.written("openvino.hint"):
        properties["PERFORMANCE_HINT"] = deployment["openvino.hint"].upper()
    device = deployment["openvino.device"].partition(":")[0].partition(".")[0]
    return json.dumps({device: properties}) if properties else None
