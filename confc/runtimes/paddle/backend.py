"""Paddle Inference, whoever calls it: its lists of ops, and the state that a process shares."""

from confc.diagnostics import Report
from confc.ir import Deployment, Target
from confc.runtimes.base import Backend
from confc.runtimes.paddle.data import release
from confc.runtimes.paddle.flags import FALSE, TRUE, check_flags, known_flags
from confc.runtimes.paddle.passes import check_passes
from confc.words import brief, listing, suggest

_OP_LISTS = (
    "onednn.ops", "onednn.bf16_ops", "onednn.int8_ops", "gpu.fp32_ops", "tensorrt.disable_ops",
)  # fmt: skip
# Passes make these out of other ops before the lists are read.
_MADE = ("fc", "mul", "matmul", "matrix_multiply", "conv2d", "conv2d_fusion")
_ONE_ALLOCATOR = "gpu.multi_stream changes the allocator of the process, so all models must agree"
_ONE_LOG = "Paddle has one log, which falls silent once a model without verbose is loaded"


class PaddleBackend(Backend):
    name = "paddle"
    tables = ("backend.toml", "backend_faults.toml")

    def check(self, deployment: Deployment, report: Report) -> None:
        check_passes(deployment, self.own, report)
        if ops := deployment.shared.ops:
            for key in filter(deployment.written, _OP_LISTS):
                _check_op_list(key, sorted(ops), deployment, report)

    def check_target(self, target: Target, report: Report) -> None:
        version = release(target.version, self.own)
        check_flags(target, version, report)
        for name in ("FLAGS_use_mkldnn", "FLAGS_use_onednn"):
            if name in target.env and (not self.own or version in known_flags()[name]):
                _check_onednn_flag(name, target, report)
        for deployment in _alone_in("gpu.multi_stream", target):
            at, help = deployment.at("gpu.multi_stream"), "set it on the target"
            report.error("conflict", _ONE_ALLOCATOR, help, at, deployment)
        for deployment in _alone_in("verbose", target):
            help = "set verbose on the target, or load this model first"
            report.note("no-effect", _ONE_LOG, help, deployment.at("verbose"), deployment)


def _alone_in(key: str, target: Target) -> list[Deployment]:
    """The deployments that turn a switch on, if another leaves it off."""
    left_off = any(deployment.get(key) is False for deployment in target.deployments)
    return [deployment for deployment in target.deployments if left_off and deployment.get(key)]


def _check_op_list(key: str, ops: list[str], deployment: Deployment, report: Report) -> None:
    """Paddle would ignore an op that the model lacks."""
    for item in deployment[key]:
        op = item.removeprefix("pd_op.") if deployment.model.dialect == "pir" else item
        if op not in ops and op not in _MADE and not op.startswith(("fused_", "fusion_")):
            help = suggest(op, ops, f"its ops are {listing(ops, most=24)}")
            message = f"{key} names {brief(item)}, but the model has no such op"
            at = deployment.at_item(key, item)
            report.warning(f"unknown-op/{item}", message, help, at, deployment)


def _check_onednn_flag(name: str, target: Target, report: Report) -> None:
    text, at = target.env[name], target.at(f"env.{name}")
    for deployment in target.deployments:
        if text in TRUE and deployment.get("onednn.enabled") is False:
            message = f"{name} turns oneDNN back on, although onednn.enabled is false"
            report.error("conflict", message, f"remove {name}", at, deployment)
        elif text in FALSE and deployment.get("onednn.enabled"):
            message = f"{name} = false does not turn oneDNN off"
            help = "set onednn.enabled = false instead"
            report.warning(f"bad-flag/{name}", message, help, at, deployment)
