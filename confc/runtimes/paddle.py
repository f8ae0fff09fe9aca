"""Paddle Inference: the values that its rows and templates need beside the settings."""

import zlib
from typing import Any

from confc.checks.cinn import whitelist
from confc.ir import Deployment, Shapes, Target
from confc.tables import load_table
from confc.words import show

_OP_SETS = {
    "onednn_op_set": "onednn.ops",
    "bf16_op_set": "onednn.bf16_ops",
    "int8_op_set": "onednn.int8_ops",
    "fp32_op_set": "gpu.fp32_ops",
}
# Paddle reads the list for bf16 after its passes have renamed these.
_FUSED = {"conv2d": "fused_conv2d", "matmul": "fused_matmul", "matmul_v2": "fused_matmul"}


def derive(deployment: Deployment) -> dict[str, Any]:
    device, ops = deployment["device"], deployment.get("ops")
    values = {
        "model_form": _model_form(deployment),
        "caches": deployment.get("paddle.keep_optimized")
        or deployment["engine"] in ("tensorrt", "openvino"),
        "plugin": "npu" if device == "ascend" else device.partition(":")[2],
        "may_attend": ops is None or {"slice", "softmax", "transpose2"} <= ops,
        "clones": _clones(deployment),
        "onednn": bool(deployment.get("onednn.enabled")),
        "shape_file": deployment.get("tensorrt.shape_file"),
        "autotune_file": deployment.get("kunlunxin.autotune_file"),
        # A Summary holds the model's bytes where they come from memory.
        "prints_summary": deployment["verbose"] and not deployment.get("paddle.from_memory"),
        **{name: frozenset(deployment.get(key) or ()) for name, key in _OP_SETS.items()},
        **_cinn(deployment),
    }
    values["bf16_op_set"] |= {_FUSED[op] for op in values["bf16_op_set"] & _FUSED.keys()}
    return values | _tensorrt(deployment) if deployment["engine"] == "tensorrt" else values


def environment(target: Target) -> dict[str, str]:
    """CINN's flags hold for a whole process, so they are set only if every model wants them."""
    if target.deployments and all(one["cinn"] for one in target.deployments):
        return dict.fromkeys(target.deployments[0]["cinn_flags"], "1")
    return {}


def _model_form(deployment: Deployment) -> str:
    if deployment["engine"] == "tensorrt" and deployment["dialect"] == "pir":
        return "converted"
    if deployment.model.weights_folder:
        return "folder"
    if not deployment.model.params:
        return "weightless"
    if deployment.get("paddle.from_memory"):
        return "memory"
    return "apart" if deployment.written("params") else "files"


def _clones(deployment: Deployment) -> str:
    """How to get round what Paddle 3 does to the clones of a .pdmodel.

    On the new IR a clone lacks the weights, so it is "reloaded". On the old IR, freeing any one
    predictor frees the weights that it shares, so all are "kept" until the last one goes.
    """
    if deployment["version"] < (3,) or deployment["dialect"] != "pdmodel":
        return "plain"
    return "reloaded" if deployment.get("paddle.new_ir") else "kept"


def _cinn(deployment: Deployment) -> dict[str, Any]:
    compiler = deployment.get("paddle.compiler")
    if compiler not in ("auto", "cinn"):
        return {"cinn": False, "tries_cinn": False}
    table, listed = (
        load_table("paddle/cinn.toml"),
        deployment.get("architecture") in whitelist(),
    )
    possible = (
        deployment["version"] >= (3,)
        and deployment["engine"] == "none"
        and deployment["optimize"]
        and deployment["paddle.new_ir"]
    )
    return {
        "whitelisted": listed,
        "cinn": bool(possible and (listed or compiler == "cinn")),
        "tries_cinn": bool(possible and listed and compiler == "auto"),
        "cinn_flags": table["flags"] + table["native_flags"] * (deployment["version"] >= (3, 1)),
    }


def _tensorrt(deployment: Deployment) -> dict[str, Any]:
    declared = deployment.model.info.inputs if deployment.model.info else ()
    ranges = {
        tensor.name: Shapes(tensor.shape, tensor.shape, tensor.shape)
        for tensor in declared
        if tensor.shape is not None and -1 not in tensor.shape
    } | deployment.inputs
    types = {tensor.name: tensor.dtype for tensor in declared}
    written = sorted(item for item in ranges.items() if deployment.written(f"inputs.{item[0]}"))
    batches = [shapes.max[0] for shapes in ranges.values() if shapes.max]
    precision = deployment["precision"]
    if precision == "stored":
        half = deployment.get("model.float_type") == "fp16"
        precision = "int8" if deployment.get("quantized") else "fp16" if half else "fp32"
    return {
        "ranges": ranges,
        "dynamic": not all(shapes.fixed for shapes in ranges.values()),
        **{
            f"{part}_shapes": {name: getattr(shapes, part) for name, shapes in ranges.items()}
            for part in Shapes._fields
        },
        "range_names": tuple(ranges),
        "range_ranks": tuple(len(shapes.min) for shapes in ranges.values()),
        "typed_ranges": {
            name: (types.get(name) or "float32", *shapes) for name, shapes in ranges.items()
        },
        "shapes_key": zlib.crc32(show(written).encode()),
        "max_batch": deployment["tensorrt.max_batch"] or max(batches, default=1),
        "engine_precision": precision,
        "conversion": _conversion(deployment, precision),
    }


def _conversion(deployment: Deployment, precision: str) -> dict[str, Any]:
    """The options of paddle.tensorrt.export.TensorRTConfig."""
    ops = deployment["tensorrt.disable_ops"] or ()
    options = {
        "precision_mode": precision.upper(),
        "workspace_size": deployment["tensorrt.workspace"],
        "min_subgraph_size": deployment["tensorrt.min_subgraph"],
        "disable_ops": [op if "." in op else f"pd_op.{op}" for op in ops] or None,
        "optimization_level": deployment["tensorrt.optimization_level"],
        "use_cuda_graph": deployment["tensorrt.cuda_graph"] or None,
    }
    return {name: value for name, value in options.items() if value is not None}
