"""Ops of a Paddle model that a backend can't convert into its own. Start-up would fail or abort."""

from functools import cache

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.tables.conditions import parse_version
from confc.tables.runtime import Version, runtime_table
from confc.words import show, show_version


@cache
def first_versions(runtime: str, backend: str) -> dict[str, Version]:
    """Each op that the backend converts, and since which version of the runtime."""
    rows = [row for row in runtime_table(runtime).rows("paddle_ops") if backend in row["backends"]]
    return {op: parse_version(row["since"]) for row in rows for op in row["ops"].split()}


def check_deployment(deployment: Deployment, report: Report) -> None:
    runtime, backend, version = (deployment[key] for key in ("runtime", "backend", "version"))
    subject = f"backend {show(backend)} of {runtime}@{show_version(version)}"
    if inside := deployment.get("openvino_inside"):
        runtime, backend, version = "openvino", "openvino", parse_version(inside)
        subject = f'engine "openvino", which is OpenVINO {inside},'
    known = first_versions(runtime, backend)
    if deployment["dialect"] != "pdmodel" or not known:
        return
    for op in sorted(deployment.get("ops") or ()):
        if op in known and known[op] <= version:
            continue
        help = "convert the model with a current paddle2onnx, and give path the ONNX file"
        if op in known:
            help = f"use {runtime}@{show_version(known[op])} or later; or {help}"
        elif runtime == "fastdeploy":
            help = f'set backend = "paddle"; or {help}'
        elif inside:
            help = "remove engine"
        message, at = f"{subject} can't convert the op {op}", deployment.at("engine", "backend")
        report.error(f"no-kernel/{op}", message, help, at, deployment)
