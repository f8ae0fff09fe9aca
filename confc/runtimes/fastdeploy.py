"""FastDeploy: what each of its backends needs to know of the spec and the model."""

import re
from collections.abc import Callable
from typing import Any

from confc.ir import Deployment, Target, as_text
from confc.runtimes.lite import hosted, xpu_environment
from confc.runtimes.openvino import devices_of, static_shapes

Derived = dict[str, Any]

# The same NPU, so a model for one of them runs on the other.
_TWINS = {"rk3566": "rk3568"}
_FILES = ("lite.nnadapter.partition_file", "lite.nnadapter.mixed_precision_file")


def derive(deployment: Deployment) -> Derived:
    info = deployment.model.info
    types = {tensor.dtype for tensor in info.inputs if tensor.dtype} if info else set()
    derived = {
        "has_params": deployment.model.params is not None,
        "external_data": bool(deployment.get("model.external_data")),
        "other_types": tuple(sorted(types.difference(deployment["input_types"]))),
        "dynamic": any(not shapes.fixed for shapes in deployment.inputs.values()),
        "collects": deployment["engine"] == "tensorrt" and bool(deployment.inputs),
        "needed_files": tuple(filter(None, map(deployment.get, _FILES))),
    }
    for name in deployment["uses"]:
        if name in _BACKENDS:
            derived |= _BACKENDS[name](deployment)
    return derived


def environment(target: Target) -> dict[str, str]:
    return xpu_environment(target)


def _tensorrt(deployment: Deployment) -> Derived:
    batches = [shapes.max[0] for shapes in deployment.inputs.values() if shapes.max]
    derived: Derived = {
        "largest_batch": deployment["tensorrt.max_batch"] or max(batches, default=1)
    }
    # Where a range is missing, by allow, FastDeploy builds and rebuilds its engine in the runs.
    info, inputs = deployment.model.info, deployment.inputs
    declared = info.inputs if info else ()
    if deployment["backend"] == "tensorrt" and all(t.name in inputs for t in declared):
        derived["trt_ranges"] = {name: (one.min, one.max) for name, one in inputs.items()}
    return derived


def _openvino(deployment: Deployment) -> Derived:
    derived = devices_of(deployment) | static_shapes(deployment)
    derived["intel_gpu"] = "GPU" in derived["ov_kinds"]
    # FastDeploy then drops the count, so `info` must not claim it.
    if deployment["openvino.hint"] or deployment["openvino.device"] != "CPU":
        derived["threads"] = None
    return derived


def _lite(deployment: Deployment) -> Derived:
    properties = deployment.entries("lite.nnadapter.properties").items()
    return {
        **hosted(deployment),
        "nnadapter_devices": ",".join(deployment.get("lite.nnadapter.devices") or ()),
        "nnadapter_properties": "".join(f"{k}={as_text(v)};" for k, v in properties) or None,
        "nnadapter_shapes": deployment.entries("lite.nnadapter.shapes") or None,
    }


def _poros(deployment: Deployment) -> Derived:
    """The type and the shapes of each sample input: the largest, the smallest, then the usual."""
    inputs = deployment.inputs
    dynamic = any(not one.fixed for one in inputs.values())
    shapes: dict[str, tuple[object, ...]] = {
        name: (one.max, one.min, one.opt) if dynamic else (one.opt,) for name, one in inputs.items()
    } or {"x": ()}  # generated code then takes its first run for the sample
    types = deployment["poros.input_types"] or ("float32",) * len(shapes)
    refused = deployment.inputs_refused
    return {
        "poros_samples": dict(zip(shapes, zip(types, shapes.values(), strict=False), strict=False)),
        "poros_unshaped": not (inputs or refused),
        "poros_mismatch": not refused and len(types) != len(shapes),
    }


def _rknpu2(deployment: Deployment) -> Derived:
    chip, cores = deployment.get("rknpu.chip"), deployment.get("rknpu.cores") or "auto"
    made_for = [_TWINS.get(name, name) for name in deployment.get("model.chips") or ()]
    converter = _release(deployment.get("model.converter") or "")
    return {
        "wrong_chip": bool(chip and made_for) and _TWINS.get(chip, chip) not in made_for,
        "rknn_chip": chip or ("rk3588" if "rk3588" in made_for else "rk3568"),
        "rknn_cores": cores if cores == "auto" else "_".join(map(str, sorted(set(cores)))),
        "rknn_too_new": converter > _release(deployment["rknn_runtime"]),
    }


def _release(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"[0-9]{1,9}", version)[:2]]


def _sophgo(deployment: Deployment) -> Derived:
    chip, made_for = deployment.get("sophgo.chip"), deployment.get("model.chip")
    return {"wrong_chip": bool(chip and made_for and chip.lower() != made_for)}


_BACKENDS: dict[str, Callable[[Deployment], Derived]] = {
    "tensorrt": _tensorrt,
    "openvino": _openvino,
    "lite": _lite,
    "poros": _poros,
    "rknpu2": _rknpu2,
    "sophgo": _sophgo,
}
