"""The ranges that TensorRT builds an engine for, and their checks."""

from dataclasses import dataclass

from confc.diagnostics import Report
from confc.ir import Deployment, Facts, Shapes
from confc.runtimes.base import Backend
from confc.words import brief, show, show_key


@dataclass(frozen=True)
class TensorRtFacts(Facts):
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
        for name in () if deployment.get("tensorrt.shape_file") else facts.unranged:
            _report_missing(name, deployment, report)
        for name, shapes in facts.ranges.items():
            tensor = deployment.model.declared.get(name)
            if len(shapes.min) > 1 and not (tensor and tensor.shape and tensor.shape[0] != -1):
                _check_batch(name, shapes, deployment, report)


def _report_missing(name: str, deployment: Deployment, report: Report) -> None:
    tensor = deployment.model.declared[name]
    sizes = {"min": 32, "opt": 224, "max": 640}
    example = {bound: tensor.filled(1, size) or [1] for bound, size in sizes.items()}
    needs = f"TensorRT needs a range for the dynamic input {brief(name)}"
    message = f"{needs}, or it builds its engine again inside a request"
    help = f"add to the model, with your own sizes: {show_key(('inputs', name))} = {show(example)}"
    at = deployment.at("engine" if deployment["engine"] == "tensorrt" else "backend")
    report.error("missing-range", message, help, at, deployment)


def _check_batch(name: str, shapes: Shapes, deployment: Deployment, report: Report) -> None:
    key, most = show_key(("inputs", name)), deployment["tensorrt.max_batch"]
    if deployment.written("tensorrt.max_batch") and shapes.max[0] > most:
        message = f"tensorrt.max_batch is {most}, but {key} goes up to a batch of {shapes.max[0]}"
        help = "remove tensorrt.max_batch, which then follows the ranges"
        report.error("conflict", message, help, deployment.at("tensorrt.max_batch"), deployment)
    if shapes.min[0] > 1 and deployment.written(f"inputs.{name}"):
        least = f"the minimum batch of {key} is {shapes.min[0]}"
        message = f"{least}, so a smaller last batch falls outside TensorRT's engine"
        help, at = "start the range at a batch of 1", deployment.at(f"inputs.{name}")
        report.warning("min-batch", message, help, at, deployment)
