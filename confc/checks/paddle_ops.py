"""Lists of op types that name one that the model lacks. Paddle would ignore it."""

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.words import brief, listing, suggest

_LISTS = (
    "onednn.ops",
    "onednn.bf16_ops",
    "onednn.int8_ops",
    "gpu.fp32_ops",
    "tensorrt.disable_ops",
)
# Passes make these out of other ops before the lists are read.
_MADE = ("fc", "mul", "matmul", "matrix_multiply", "conv2d", "conv2d_fusion")


def check_deployment(deployment: Deployment, report: Report) -> None:
    ops = deployment.get("ops")
    for key in _LISTS if ops and deployment["backend"] == "paddle" else ():
        for item in deployment[key] if deployment.written(key) else ():
            op = item.removeprefix("pd_op.") if deployment["dialect"] == "pir" else item
            if op not in ops and op not in _MADE and not op.startswith(("fused_", "fusion_")):
                help = suggest(op, sorted(ops), f"its ops are {listing(sorted(ops), most=24)}")
                message = f"{key} names {brief(item)}, but the model has no such op"
                at = deployment.at_item(key, item)
                report.warning(f"unknown-op/{item}", message, help, at, deployment)
