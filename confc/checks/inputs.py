"""Shapes that contradict each other or the model."""

from confc.diagnostics import Report
from confc.ir import Deployment, Shapes
from confc.models.dims import named_axes
from confc.words import brief, listing, show, show_key, suggest


def check_inputs(deployment: Deployment, report: Report) -> None:
    for name, shapes in deployment.inputs.items():
        if deployment.written(f"inputs.{name}"):
            _check_shapes(name, shapes, deployment, report)
    if len(deployment.inputs) > 1:
        _check_shared(deployment, report)
    if deployment["warmup"] and not deployment.inputs_refused:
        _check_warmup(deployment, report)


def _check_warmup(deployment: Deployment, report: Report) -> None:
    shaped, at = deployment.inputs, deployment.at("warmup")
    for name, tensor in deployment.model.declared.items():
        if tensor.container:
            message = f"warmup can't make up the {tensor.container} {brief(name)}"
            help = "remove warmup, and run a request of your own after loading"
            report.error("unsupported-combination", message, help, at, deployment)
        elif not (tensor.static or tensor.optional or name in shaped):
            message = f"warmup needs a shape for the input {brief(name)}"
            help = f"add {show_key(('inputs', name))} = {{ shape = [...] }}, or its sizes in dims"
            report.error("missing-range", message, help, at, deployment)


def _check_shared(deployment: Deployment, report: Report) -> None:
    """Dimensions that the file gives one name, in different inputs."""
    sharing: dict[str, list[tuple[str, int]]] = {}
    inputs, unrelated = deployment.inputs, set()
    for name, tensor in deployment.model.declared.items():
        if (shapes := inputs.get(name)) and shapes.ordered and shapes.fits(tensor.shape):
            for axis, dim in named_axes(tensor).items():
                places = sharing.setdefault(dim, [])
                # A name that has two sizes in one input is the exporter's word for any size.
                if any(n == name and shapes.along(a) != shapes.along(axis) for n, a in places):
                    unrelated.add(dim)
                places.append((name, axis))
    enforced = any(facts.equates_dims for facts in deployment.backends.values())
    for dim in (dim for dim in sharing if dim not in unrelated):
        # An input's own shapes are the likelier mistake, so they come last.
        keys = {place: ".".join(deployment.sized_by(*place)) for place in sharing[dim]}
        first, *rest = sorted(keys, key=lambda p: (deployment.written(keys[p]), keys[p][0] == "i"))
        wanted = inputs[first[0]].along(first[1])
        for name, axis in rest:
            size = inputs[name].along(axis)
            if size != wanted and deployment.written(keys[name, axis]):
                message = f"the model's inputs share the dimension {brief(dim)}, but it is {size} "
                message += f"in {brief(name)} and {wanted} in {brief(first[0])}"
                help = f"make them agree, or give it once for all: {show_key(('dims', dim))} = ..."
                tell = report.error if enforced else report.warning
                tell("shape-mismatch", message, help, deployment.at(f"inputs.{name}"), deployment)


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
