"""The ranges that TensorRT builds an engine for, and their checks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from confc.diagnostics import Report
from confc.ir import Deployment, Dim, Facts, Shapes
from confc.models import Tensor
from confc.models.dims import free_axes, named_axes, terms
from confc.runtimes.base import Backend
from confc.words import brief, listing, show, show_key

_BATCH, _OTHER = Dim(1, 1, 8), Dim(32, 224, 640)  # for examples


@dataclass(frozen=True)
class TensorRtFacts(Facts):
    equates_dims = True

    ranges: dict[str, Shapes]  # of every input that has one, from the spec or the model
    free_ranges: dict[str, Shapes]  # of those whose shape the model leaves open
    unranged: tuple[str, ...]
    dynamic: bool
    largest_batch: int
    host_calibrates: bool


class TensorRt(Backend):
    name = "tensorrt"
    can_calibrate = True

    def __init__(self, *, host_calibrates: bool = False) -> None:
        super().__init__()
        self._host_calibrates = host_calibrates

    def derive(self, deployment: Deployment) -> TensorRtFacts:
        ranges, declared = deployment.inputs, deployment.model.declared
        static = {name for name, tensor in declared.items() if tensor.static}
        batches = [shapes.max[0] for shapes in ranges.values() if shapes.max]
        return TensorRtFacts(
            ranges=ranges,
            free_ranges={name: shapes for name, shapes in ranges.items() if name not in static},
            unranged=tuple(sorted(declared.keys() - ranges.keys())),
            dynamic=not all(shapes.fixed for shapes in ranges.values()),
            largest_batch=deployment["tensorrt.max_batch"] or max(batches, default=1),
            host_calibrates=self._host_calibrates,
        )

    def check(self, deployment: Deployment, report: Report) -> None:
        facts = TensorRtFacts.of(deployment)
        origins = (deployment.origin_of(f"inputs.{name}") for name in facts.ranges)
        if deployment.inputs_refused or any(report.blames(at, deployment.label) for at in origins):
            return
        # A collected shape file holds the ranges of the inputs too.
        if not deployment.get("tensorrt.shape_file"):
            _report_missing(facts.unranged, deployment, report)
        for name, shapes in facts.ranges.items():
            tensor = deployment.model.declared.get(name)
            if len(shapes.min) > 1 and not (tensor and tensor.shape and tensor.shape[0] != -1):
                _check_batch(name, shapes, deployment, report)
        if deployment.model.resized and not deployment.get("tensorrt.shape_file"):
            _check_resizing(facts.free_ranges, deployment, report)


def _report_missing(names: Sequence[str], deployment: Deployment, report: Report) -> None:
    """Inputs that the same lines would mend share one error."""
    lacking: dict[str, list[str]] = {}
    for name in names:
        lacking.setdefault(_example(deployment.model.declared[name], deployment), []).append(name)
    for example, inputs in lacking.items():
        subject = f"input{'s' if inputs[1:] else ''} {listing(map(brief, inputs))}"
        needs = f"TensorRT needs a range for the dynamic {subject}"
        message = f"{needs}, or it builds its engine again inside a request"
        help = f"add to the model, with your own sizes: {example}"
        at = deployment.at("engine" if deployment["engine"] == "tensorrt" else "backend")
        report.error("missing-range", message, help, at, deployment)


def _example(tensor: Tensor, deployment: Deployment) -> str:
    names, given = named_axes(tensor), deployment.entries("dims")
    if names and len(names) == len(free_axes(tensor)):
        wanted = ((a, t) for a, name in names.items() if name not in given for t in terms(name)[0])
        ranges = {term: _OTHER if axis else _BATCH for axis, term in wanted if term not in given}
        return listing(f"{show_key(('dims', n))} = {show(dim.plain)}" for n, dim in ranges.items())
    example = {bound: tensor.filled(1, size) or [1] for bound, size in _OTHER._asdict().items()}
    return f"{show_key(('inputs', tensor.name))} = {show(example)}"


def _check_batch(name: str, shapes: Shapes, deployment: Deployment, report: Report) -> None:
    source, most = deployment.sized_by(name, 0), deployment["tensorrt.max_batch"]
    key = show_key(source)
    if deployment.written("tensorrt.max_batch") and shapes.max[0] > most:
        message = f"tensorrt.max_batch is {most}, but {key} goes up to a batch of {shapes.max[0]}"
        help = "remove tensorrt.max_batch, which then follows the ranges"
        report.error("conflict", message, help, deployment.at("tensorrt.max_batch"), deployment)
    if shapes.min[0] > 1 and deployment.written(".".join(source)):
        least = f"the minimum batch of {key} is {shapes.min[0]}"
        message = f"{least}, so a smaller last batch falls outside TensorRT's engine"
        help, at = "start the range at a batch of 1", deployment.at(".".join(source))
        report.warning("min-batch", message, help, at, deployment)


def _check_resizing(ranges: Mapping[str, Shapes], deployment: Deployment, report: Report) -> None:
    """Paddle 33716. A model with two inputs that could be the picture is left alone."""
    pictures = [name for name, shapes in ranges.items() if shapes.ordered and len(shapes.min) == 4]
    if len(pictures) != 1 or not (tensor := deployment.model.declared.get(name := pictures[0])):
        return
    for size in deployment.model.resized:
        for axis, side, word in (2, size[0], "height"), (3, size[1], "width"):
            dim, source = ranges[name].along(axis), deployment.sized_by(name, axis)
            if axis in free_axes(tensor) and not dim.min <= side <= dim.max:
                span = str(dim.min) if dim.min == dim.max else f"{dim.min} to {dim.max}"
                message = f"the file beside the model resizes pictures to {size[0]} x {size[1]}, "
                message += f"but TensorRT's engine takes a {word} of {span} in {brief(name)}"
                help = f"widen {show_key(source)} to hold {side}; "
                help += 'if the application resizes otherwise, allow = ["shape-mismatch"]'
                at = deployment.at(".".join(source))
                report.warning("shape-mismatch", message, help, at, deployment)
                return
