"""ONNX Runtime's own API: its limits, and what its providers want in a syntax of their own."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from confc.ir import Deployment, Facts, Shapes
from confc.rules.loader import read_only_key
from confc.runtimes.base import Release, Runtime
from confc.runtimes.onnxruntime.backend import OrtBackend
from confc.runtimes.openvino.backend import OpenVinoBackend, OpenVinoFacts
from confc.runtimes.tensorrt.backend import TensorRt, TensorRtFacts

_DEVICE_PROVIDERS = {"gpu": "CUDA", "directml": "Dml", "ascend": "CANN"}
_ENGINE_PROVIDERS = {"tensorrt": "Tensorrt", "openvino": "OpenVINO"}


class _Newest(NamedTuple):
    since: Release
    ir: int
    opset: int
    ml_opset: int


_LIMITS = read_only_key(Path(__file__).parent / "tables/limits.toml", "newest", tuple[_Newest, ...])


@dataclass(frozen=True)
class OrtFacts(Facts):
    newest_ir: int
    newest_opset: int
    newest_ml_opset: int
    providers: tuple[str, ...]
    trt_ranges: Mapping[str, str]
    trt_excluded: str | None
    openvino_config: str | None


class OnnxRuntime(Runtime):
    backends = (OrtBackend(own=True), TensorRt(), OpenVinoBackend())
    tables = ("runtime.toml", "calls.toml", "rules.toml", "trial.toml")

    def derive(self, deployment: Deployment) -> OrtFacts:
        engine = deployment["engine"]
        newest = max(row for row in _LIMITS if row.since <= deployment.shared.version)
        names = _ENGINE_PROVIDERS.get(engine), _DEVICE_PROVIDERS.get(deployment["device"])
        return OrtFacts(
            newest_ir=newest.ir,
            newest_opset=newest.opset,
            newest_ml_opset=newest.ml_opset,
            providers=tuple(f"{name}ExecutionProvider" for name in names if name),
            trt_ranges=_trt_ranges(deployment) if "tensorrt" in deployment.backends else {},
            trt_excluded=",".join(deployment.get("tensorrt.disable_ops") or ()) or None,
            openvino_config=_config(deployment) if "openvino" in deployment.backends else None,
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
