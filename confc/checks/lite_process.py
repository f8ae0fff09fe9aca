"""Models of one target that differ in what Paddle Lite keeps once for the whole process."""

from collections.abc import Callable

from confc.diagnostics import Report
from confc.ir import Deployment, Target

# The accelerator or device, the setting, and what of it must agree.
_SHARED: list[tuple[str, str, Callable[[Deployment], object]]] = [
    ("opencl", "precision", lambda one: one["precision"] == "fp16"),
    ("opencl", "lite.opencl.tune", lambda one: one["lite.opencl.tune"]),
    ("kunlunxin", "precision", lambda one: one["xpu_in_fp32"]),
]


def check_target(target: Target, report: Report) -> None:
    for where, key, value_of in _SHARED:
        models = [d for d in target.deployments if where in (d.get("accelerator"), d["device"])]
        if other := next((one for one in models if value_of(one) != value_of(models[0])), None):
            message = (
                f"{models[0].name} and {other.name} differ in {key}, "
                f"but on {where} Lite keeps one for the whole process"
            )
            help = "give them the same, or deploy them as two targets"
            at = (other if other.written(key) else models[0]).at(key)
            report.error("conflict", message, help, at, target)
