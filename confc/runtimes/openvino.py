"""OpenVINO: its devices, shapes and properties in the form that it takes them.

FastDeploy's backend shares `devices_of` and `static_shapes`, and ONNX Runtime's `properties_of`.
"""

from fnmatch import fnmatchcase
from typing import Any

from confc.ir import Deployment


def derive(deployment: Deployment) -> dict[str, Any]:
    properties = properties_of(deployment)
    lacks = deployment.get("device_lacks") or ()
    foreign = tuple(name for name in properties if any(fnmatchcase(name, one) for one in lacks))
    return {
        "properties": properties,
        "foreign_properties": foreign,
        **devices_of(deployment),
        **static_shapes(deployment),
    }


def properties_of(deployment: Deployment) -> dict[str, str]:
    """`openvino.properties`, as the text that OpenVINO reads."""
    return {
        name: ("YES" if value else "NO") if isinstance(value, bool) else str(value)
        for name, value in deployment.entries("openvino.properties").items()
    }


def devices_of(deployment: Deployment) -> dict[str, Any]:
    """The devices that "HETERO:GPU.1,CPU" names, and their kinds. A bare AUTO names none."""
    device = deployment["openvino.device"]
    names = () if device == "AUTO" else tuple(device.rpartition(":")[2].split(","))
    kinds = tuple(name.partition(".")[0] for name in names)
    return {"ov_device": device, "ov_devices": names, "ov_kinds": kinds}


def static_shapes(deployment: Deployment) -> dict[str, Any]:
    """The shapes to compile for, and the inputs that lack the one shape that this takes."""
    if not deployment["openvino.static_shapes"]:
        return {}
    inputs, info = deployment.inputs, deployment.model.info
    names = [tensor.name for tensor in info.inputs] if info else list(inputs)
    shapes = {name: inputs[name].min for name in names if name in inputs and inputs[name].fixed}
    refused = deployment.inputs_refused
    unfixed = () if refused else tuple(name for name in names if name not in shapes)
    return {"ov_shapes": shapes or None, "unfixed_inputs": unfixed}
