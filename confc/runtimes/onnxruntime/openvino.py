"""What the OpenVINO provider is told, built in or as a plug-in."""

import json

from confc.ir import Deployment
from confc.runtimes.openvino.backend import OpenVinoFacts

_PRECISIONS = {"fp32": "f32", "fp16": "f16"}
_MOVING = {"Concat", "Expand", "Flatten", "Gather", "Identity", "Reshape", "Slice", "Split"}
_MOVING |= {"Squeeze", "Tile", "Transpose", "Unsqueeze", "Where"}


def _properties(deployment: Deployment) -> dict[str, str]:
    properties = dict(OpenVinoFacts.of(deployment).properties)
    if deployment.written("openvino.hint"):
        properties["PERFORMANCE_HINT"] = deployment["openvino.hint"].upper()
    return properties


def load_config(deployment: Deployment, **more: str) -> str | None:
    """OpenVINO's own properties, as the JSON that the built-in provider takes."""
    device = deployment["openvino.device"].partition(":")[0].partition(".")[0]
    return json.dumps({device: found}) if (found := _properties(deployment) | more) else None


def one_thread_config(deployment: Deployment) -> str | None:
    """With one stream of one thread, it hides an error inside the graph. With none, it does not."""
    hides = deployment["openvino.device"] == "CPU" and deployment.shared.version >= (1, 23)
    return load_config(deployment, NUM_STREAMS="0") if hides else None


def plugin_properties(deployment: Deployment) -> dict[str, str]:
    if precision := _PRECISIONS.get(deployment["precision"]):
        return _properties(deployment) | {"INFERENCE_PRECISION_HINT": precision}
    return _properties(deployment) | {"EXECUTION_MODE_HINT": "ACCURACY"}


def text_ops(deployment: Deployment) -> tuple[str, ...]:
    """The ops that the plug-in has for numbers, and that this model uses on text."""
    uses = info.graph.uses if (info := deployment.model.info) else ()
    shared = (use for use in uses if not use.domain and use.op in _MOVING)
    return tuple(sorted({use.op for use in shared if "object" in use.inputs}))
