"""Shapes for an NNAdapter driver that the model's inputs can't have."""

from confc.diagnostics import Report
from confc.ir import Deployment, Shapes
from confc.words import brief, show, suggest

TABLE = "lite.nnadapter.shapes"


def check_deployment(deployment: Deployment, report: Report) -> None:
    info = deployment.model.info
    if info is None:
        return
    declared = {tensor.name: tensor.shape for tensor in info.inputs}
    for name, shapes in deployment.entries(TABLE).items():
        at = deployment.at(f"{TABLE}.{name}")
        if name not in declared:
            message = f"the model has no input {brief(name)}"
            report.error("bad-input", message, suggest(name, declared), at.key, deployment)
            continue
        for index, shape in enumerate(shapes):
            if not Shapes(shape, shape, shape).fits(declared[name]):
                message = f"{show(shape)} does not fit the model's {show(declared[name])}"
                help = "only the dimensions that the model has as -1 are free"
                report.error("shape-mismatch", message, help, at.inner(index), deployment)
