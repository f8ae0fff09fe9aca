"""Shapes that contradict each other or the model."""

from confc.diagnostics import Report
from confc.ir import Deployment, Shapes
from confc.words import brief, listing, show, show_key, suggest


def check_inputs(deployment: Deployment, report: Report) -> None:
    for name, shapes in deployment.inputs.items():
        if deployment.written(f"inputs.{name}"):
            _check_shapes(name, shapes, deployment, report)


def _check_shapes(name: str, shapes: Shapes, deployment: Deployment, report: Report) -> None:
    declared = deployment.model.declared
    key, at = show_key(("inputs", name)), deployment.at(f"inputs.{name}")
    if declared and name not in declared:
        help = suggest(name, declared, f"its inputs are: {listing(map(show, declared))}")
        report.error("bad-input", f"the model has no input {brief(name)}", help, at.key, deployment)
    elif len(set(map(len, shapes))) > 1:
        ranks = ", ".join(f"{part} has {len(shape)}" for part, shape in shapes._asdict().items())
        message = f"the shapes of {key} differ in their number of dimensions: {ranks}"
        report.error("bad-input", message, "give all three the same rank", at, deployment)
    elif not shapes.ordered:
        axis = next(i for i, (a, b, c) in enumerate(zip(*shapes, strict=True)) if not a <= b <= c)
        low, usual, high = (shape[axis] for shape in shapes)
        message = f"{key} is out of order in dimension {axis}: min {low}, opt {usual}, max {high}"
        help = "each dimension needs min <= opt <= max; opt is the usual size and max the largest"
        report.error("bad-input", message, help, at, deployment)
    elif name in declared and not shapes.fits(declared[name].shape):
        wanted = declared[name].shape
        wrong = next(shape for shape in shapes if not Shapes(shape, shape, shape).fits(wanted))
        message = f"{key} has the shape {brief(wrong)}, but the model takes {brief(wanted)}"
        help = "keep the model's rank and its fixed dimensions; only those shown as -1 are free"
        report.error("shape-mismatch", message, help, at, deployment)
