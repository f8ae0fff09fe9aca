"""ONNX Runtime: the values that its providers want in a syntax of their own."""

import json
from typing import Any

from confc.ir import Deployment, Shapes
from confc.runtimes.openvino import properties_of

_DEVICE_PROVIDERS = {"gpu": "CUDA", "directml": "Dml", "ascend": "CANN"}
_ENGINE_PROVIDERS = {"tensorrt": "Tensorrt", "openvino": "OpenVINO"}


def derive(deployment: Deployment) -> dict[str, Any]:
    engine = deployment["engine"]
    names = _ENGINE_PROVIDERS.get(engine), _DEVICE_PROVIDERS.get(deployment["device"])
    derived: dict[str, Any] = {"providers": [f"{name}ExecutionProvider" for name in names if name]}
    if engine == "tensorrt":
        derived["trt_ranges"] = _trt_ranges(deployment)
        derived["trt_excluded"] = ",".join(deployment["tensorrt.disable_ops"] or ()) or None
    if engine == "openvino":
        derived["openvino_config"] = _openvino_config(deployment)
    return derived


def _trt_ranges(deployment: Deployment) -> dict[str, str]:
    """Such as "x:1x3x64x64,y:1x8", for the dynamic inputs; the provider refuses the others."""
    info = deployment.model.info
    static = (
        {t.name for t in info.inputs if t.shape is not None and -1 not in t.shape} if info else ()
    )
    ranges = {name: shapes for name, shapes in deployment.inputs.items() if name not in static}
    return {
        f"trt_profile_{part}_shapes": ",".join(
            f"{name}:{'x'.join(map(str, shapes[index]))}" for name, shapes in ranges.items()
        )
        for index, part in enumerate(Shapes._fields)
        if ranges
    }


def _openvino_config(deployment: Deployment) -> str | None:
    """OpenVINO's own properties, as the JSON that the provider's `load_config` takes."""
    properties = properties_of(deployment)
    if deployment.written("openvino.hint"):
        properties["PERFORMANCE_HINT"] = deployment["openvino.hint"].upper()
    device = deployment["openvino.device"].partition(":")[0].partition(".")[0]
    return json.dumps({device: properties}) if properties else None
