"""Shapes that contradict each other or the model, and ranges that TensorRT lacks."""

from confc.diagnostics import Report
from confc.ir import Deployment, Shapes
from confc.models import Tensor
from confc.words import brief, listing, show, show_key, suggest


def check_deployment(deployment: Deployment, report: Report) -> None:
    info = deployment.model.info
    declared = {tensor.name: tensor for tensor in info.inputs} if info else {}
    sound = [
        _check_shapes(name, shapes, declared, deployment, report)
        for name, shapes in deployment.inputs.items()
        if deployment.written(f"inputs.{name}")
    ]
    if "tensorrt" in deployment["uses"] and all(sound) and not deployment.inputs_refused:
        _check_ranges(declared, deployment, report)


def _check_shapes(
    name: str, shapes: Shapes, declared: dict[str, Tensor], deployment: Deployment, report: Report
) -> bool:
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
        return not report.error("shape-mismatch", message, help, at, deployment)
    else:
        return True
    return False


def _check_ranges(declared: dict[str, Tensor], deployment: Deployment, report: Report) -> None:
    inputs = deployment.inputs
    # A collected shape file holds the ranges of the inputs too.
    missing = [] if deployment.get("tensorrt.shape_file") else declared.keys() - inputs.keys()
    for name in sorted(missing):
        shape = declared[name].shape or (-1,)
        low, usual, high = (
            [size if size != -1 else (1 if axis == 0 else free) for axis, size in enumerate(shape)]
            for free in (32, 224, 640)
        )
        report.error(
            "missing-range",
            f"TensorRT needs a range for the dynamic input {brief(name)}, or it builds its engine "
            "again inside a request",
            f"add to the model, with your own sizes: {show_key(('inputs', name))} = "
            + show({"min": low, "opt": usual, "max": high}),
            deployment.at("engine" if deployment["engine"] == "tensorrt" else "backend"),
            deployment,
        )
    for name, shapes in inputs.items():
        known = declared[name].shape if name in declared else None
        free_batch = len(shapes.min) > 1 and (not known or known[0] == -1)
        most = deployment.get("tensorrt.max_batch")
        if free_batch and deployment.written("tensorrt.max_batch") and shapes.max[0] > most:
            report.error(
                "conflict",
                f"tensorrt.max_batch is {most}, but {show_key(('inputs', name))} goes up to a "
                f"batch of {shapes.max[0]}",
                "remove tensorrt.max_batch, which then follows the ranges",
                deployment.at("tensorrt.max_batch"),
                deployment,
            )
        if free_batch and shapes.min[0] > 1 and deployment.written(f"inputs.{name}"):
            report.warning(
                "min-batch",
                f"the minimum batch of {show_key(('inputs', name))} is {shapes.min[0]}, so a "
                "smaller last batch falls outside TensorRT's engine",
                "start the range at a batch of 1",
                deployment.at(f"inputs.{name}"),
                deployment,
            )
