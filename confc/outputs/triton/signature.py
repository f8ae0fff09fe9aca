"""A model's inputs and outputs in Triton's terms, and those that Triton can't carry."""

from collections.abc import Iterator
from typing import NamedTuple

from confc.diagnostics import Report
from confc.ir import Deployment, Dim
from confc.models import Tensor
from confc.models.dims import named_axes
from confc.words import brief, show_key

_TYPES = {
    "bool": "TYPE_BOOL",
    "object": "TYPE_STRING",
    "bfloat16": "TYPE_BF16",
    **{f"float{bits}": f"TYPE_FP{bits}" for bits in (16, 32, 64)},
    **{
        f"{sign}int{n}": f"TYPE_{sign.upper()}INT{n}" for sign in ("", "u") for n in (8, 16, 32, 64)
    },
}
# These take one scale from the whole tensor, and so from all the requests of a batch.
_MIXING_OPS = ("DynamicQuantizeLinear", "DynamicQuantizeMatMul", "DynamicQuantizeLSTM")


class Port(NamedTuple):
    name: str
    dtype: str  # numpy's name
    data_type: str  # Triton's
    dims: list[int]  # without the batch. Triton has no scalars, so those are [1]
    reshaped: bool  # the model's tensor has no dimension but the batch
    optional: bool
    warmup: list[int] | None = None


class Signature(NamedTuple):
    max_batch: int
    inputs: list[Port]
    outputs: list[Port]
    warmup_batch: int


def signature(deployment: Deployment) -> Signature:
    """Of a deployment that `check_signature` has passed."""
    batch = max_batch(deployment)
    first, rows = min(batch, 1), 1
    ports: dict[str, list[Port]] = {"input": [], "output": []}
    for side, tensor in _tensors(deployment):
        dims = [
            size or -1 for size in ((-1,) * (first + 1) if tensor.shape is None else tensor.shape)
        ]
        shapes = deployment.inputs.get(tensor.name) if side == "input" else None
        for axis, (_, dim) in _ranges(tensor, deployment).items() if side == "input" else ():
            dims[axis] = dim.min if dim.min == dim.max else dims[axis]
        reshaped = bool(batch) and len(dims) == 1
        kind, dims = _TYPES[tensor.dtype], dims[first:] or [1]
        port = Port(tensor.name, tensor.dtype, kind, dims, reshaped, tensor.optional)
        if shapes and not tensor.optional:
            port = port._replace(warmup=list(shapes.opt[first:]) or [1])
            rows = min(shapes.opt[0], batch) if batch else 1
        ports[side].append(port)
    return Signature(batch, ports["input"], ports["output"], rows)


def max_batch(deployment: Deployment) -> int:
    if deployment["triton.max_batch"] is not None:
        return int(deployment["triton.max_batch"])
    axes = [named_axes(tensor) for _, tensor in _tensors(deployment)]
    name = axes[0].get(0) if axes else None
    # A name that also stands for a later dimension is not that of independent rows.
    if not name or any([axis for axis in one if one[axis] == name] != [0] for one in axes):
        return 0
    sizes = [shapes.max[0] for shapes in deployment.inputs.values() if shapes.max]
    dim = deployment.entries("dims").get(name)
    return min(sizes, default=dim.max if dim else 0)


def _ranges(tensor: Tensor, deployment: Deployment) -> dict[int, tuple[str, Dim]]:
    """For each dimension of an input that the spec sizes, the key that does so and its range."""
    name, dims = tensor.name, deployment.entries("dims")
    binds = deployment.written(f"inputs.{name}") or "tensorrt" in deployment.shared.uses
    shapes = deployment.inputs.get(name)
    if binds and shapes and shapes.ordered and shapes.fits(tensor.shape):
        axes = range(len(shapes.min))
        return {a: (show_key(deployment.sized_by(name, a)), shapes.along(a)) for a in axes}
    named = named_axes(tensor).items()
    return {axis: (show_key(("dims", n)), dims[n]) for axis, n in named if n in dims}


def _tensors(deployment: Deployment) -> Iterator[tuple[str, Tensor]]:
    """The inputs, with the spec's rank where the file has none; then the chosen outputs."""
    for name, tensor in deployment.model.declared.items():
        if tensor.shape is None and (shapes := deployment.inputs.get(name)):
            tensor = tensor._replace(shape=(-1,) * len(shapes.min))
        yield "input", tensor
    info = deployment.model.info
    outputs = {tensor.name: tensor for tensor in info.outputs} if info else {}
    for name in deployment.get("outputs") or outputs:
        if name in outputs:
            yield "output", outputs[name]


def check_signature(deployment: Deployment, report: Report) -> bool:
    """Says whether the signature is known, and Triton can carry it."""
    model, at = deployment.model, deployment.at()
    if not (model.info and model.info.inputs and model.info.outputs):
        why = "does not tell them" if model.info else "could not be read"
        message = f"Triton needs the model's inputs and outputs, but {brief(model.path)} {why}"
        fix = "use a format that does, such as ONNX" if model.info else "build where the model is"
        if not report.blames(at, deployment.label):
            report.error(
                "unservable", message, f'{fix}, or take "triton" out of emit', at, deployment
            )
        return False
    if False in [_check_tensor(*end, deployment, report) for end in _tensors(deployment)]:
        return False
    if deployment["triton.max_batch"]:
        _check_batch(deployment, report)
    mixing = [op for op in sorted(model.info.ops) if op.endswith(_MIXING_OPS)]
    if mixing and max_batch(deployment) > 1:
        message = f"{mixing[0]} scales a whole batch at once, so an answer would vary a little "
        message += "with the requests that it is batched with"
        code, at = "known-fault/batch-scale", deployment.at("triton.max_batch")
        report.warning(
            code, message, f'set triton.max_batch = 0, or allow = ["{code}"]', at, deployment
        )
    return True


def _check_tensor(side: str, tensor: Tensor, deployment: Deployment, report: Report) -> bool:
    python, subject = deployment["triton.backend"] == "python", f"the {side} {brief(tensor.name)}"
    at = deployment.at_item("outputs", tensor.name) if side == "output" else deployment.at()
    help = (
        "name the others in outputs, or " * (side == "output")
        + "export the model with plain tensors"
    )
    if tensor.container:
        message = f"{subject} is a {tensor.container}, and Triton carries only tensors"
    elif not tensor.dtype:
        message = f"Triton needs the type of {subject}, which the file does not tell"
    elif tensor.dtype not in _TYPES or (python and tensor.dtype == "bfloat16"):
        message = f"{subject} has the type {tensor.dtype}, which Triton can't carry here"
    elif tensor.optional and not python:
        message = f"{subject} is optional, which Triton's onnxruntime backend can't load"
        help = 'set triton.backend = "python"'
    elif tensor.shape is None:
        message = f"the file does not tell how many dimensions {subject} has"
        help = "export the model with its shapes"
        if side == "input":
            key = show_key(("inputs", tensor.name))
            help = f"add {key} = {{ min = ..., opt = ..., max = ... }}"
        elif python:  # which sends an output's true shape, whatever was declared
            message += ", so Triton's metadata will say one; answers have their true shape"
            report.warning("unsupported-type", message, help, at, deployment)
            return True
    else:
        return True
    if not (side == "input" and deployment.inputs_refused):
        report.error("unservable", message, help, at, deployment)
    return False


def _check_batch(deployment: Deployment, report: Report) -> None:
    batch, at = deployment["triton.max_batch"], deployment.at("triton.max_batch")
    for side, tensor in _tensors(deployment):
        if tensor.shape is not None and tensor.shape[:1] != (-1,):
            message = f"triton.max_batch needs a free first dimension, but the {side} "
            message += f"{brief(tensor.name)} has the shape {brief(tensor.shape)}"
            help = "set triton.max_batch = 0 for this model; it is then served without batching"
            report.error("conflict", message, help, at, deployment)
            return
    for side, tensor in _tensors(deployment):
        key, dim = _ranges(tensor, deployment).get(0, ("", None))
        if side == "input" and dim and dim.max < batch:
            message = f"triton.max_batch is {batch}, but {key} allows a batch of {dim.max}"
            report.error(
                "conflict", message, f"lower it, or raise the max of {key}", at, deployment
            )
            return
