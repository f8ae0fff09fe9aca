"""Ops of a Paddle model that OpenVINO can't convert. It would refuse the model at start-up."""

from functools import cache

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.tables.conditions import parse_version
from confc.tables.runtime import Version, runtime_table
from confc.words import show_version


@cache
def first_versions(runtime: str) -> dict[str, Version]:
    """Each op that the runtime's OpenVINO converts, and since which version of the runtime."""
    rows = runtime_table(runtime).rows("paddle_ops")
    return {op: parse_version(row["since"]) for row in rows for op in row["ops"].split()}


def check_deployment(deployment: Deployment, report: Report) -> None:
    if (deployment["backend"], deployment["dialect"]) != ("openvino", "pdmodel"):
        return
    runtime, version = deployment["runtime"], deployment["version"]
    for op in sorted(deployment.get("ops") or ()):
        first = first_versions(runtime).get(op)
        if first and first <= version:
            continue
        message = f"the OpenVINO of {runtime}@{show_version(version)} can't convert the op {op}"
        help = "convert the model with paddle2onnx, and give path the ONNX file"
        if newer := first_versions("openvino").get(op):
            help = f"use openvino@{show_version(newer)} or later; or {help}"
        report.error(f"no-kernel/{op}", message, help, deployment.at("backend"), deployment)
