"""Inputs and outputs that FastDeploy can't carry. Nearly all of them abort the process."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.models import ModelInfo
from confc.rules.loader import read_table
from confc.runtimes.fastdeploy.model_classes import TABLES
from confc.words import brief, listing, show


class _Backends(NamedTuple):
    usual_input_types: tuple[str, ...]
    input_types: Mapping[str, tuple[str, ...]]
    output_types: Mapping[str, tuple[str, ...]]
    most_ends: int
    longest_name: int
    librknnrt: Mapping[str, str]


BACKENDS = read_table(TABLES / "backends.toml", _Backends)
_OTHER_RUNTIME = "or use the backend's own runtime"


def check_ends(deployment: Deployment, report: Report) -> None:
    info, backend = deployment.model.info, deployment["backend"]
    # A .nb is left alone: the types that it declares need not be those that its kernels give.
    if info is None or backend not in BACKENDS.output_types or deployment.model.dialect == "nb":
        return
    found = list(_types(info, BACKENDS.output_types[backend]))
    if backend in ("openvino", "tensorrt") and info.format == "onnx":
        found += _for_reader(info)
    if backend == "openvino" and info.format == "onnx":
        found += _for_openvino(info, bool(deployment.get("openvino.static_shapes")))
    for what, fix in found:
        message = f"FastDeploy's backend {show(backend)} can't load or run a model with {what}"
        at = deployment.at("backend")
        report.error("unsupported-combination", message, f"{fix}, {_OTHER_RUNTIME}", at, deployment)


def _types(info: ModelInfo, gives: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    # A row refuses an input of such a type, and one error will do for both.
    passed = {"", *gives, *(tensor.dtype for tensor in info.inputs)}
    if odd := [tensor for tensor in info.outputs if tensor.dtype not in passed]:
        what = f"the output {brief(odd[0].name)} of type {odd[0].dtype}"
        yield what, f"cast it to {listing(gives, 'or')} inside the model"
    if odd := [t for t in (*info.inputs, *info.outputs) if t.container or t.optional]:
        what = (
            f"the {odd[0].container or 'optional tensor'} {brief(odd[0].name)} at one of its ends"
        )
        yield what, "export it with plain tensors"


def _for_reader(info: ModelInfo) -> Iterator[tuple[str, str]]:
    """The limits of paddle2onnx's OnnxReader, from which FastDeploy learns the ends."""
    graph, inputs = info.graph, [tensor.name for tensor in info.inputs]
    if list(graph.listed_inputs[: len(inputs)]) != inputs:
        yield "weights listed before an input", "take the weights out of the list of inputs"
    if max(len(inputs), len(info.outputs)) > BACKENDS.most_ends:
        yield f"more than {BACKENDS.most_ends} inputs or outputs", "join some of them"
    ends = (*inputs, *info.output_names)
    if long := [name for name in ends if len(name.encode()) > BACKENDS.longest_name]:
        yield f"a name as long as {brief(long[0])}", "rename it"


def _for_openvino(info: ModelInfo, reshaped: bool) -> Iterator[tuple[str, str]]:
    """FastDeploy reads the inputs and outputs itself, and gives up unless OpenVINO's are equal."""
    graph, inputs = info.graph, [tensor.name for tensor in info.inputs]
    if graph.unused_inputs:
        yield f"the unused input {brief(graph.unused_inputs[0])}", "remove that input"
    if renamed := _renamed(graph.copies, (*inputs, *info.output_names)):
        what = f"the node {renamed[0]} at {brief(renamed[1])}, which OpenVINO then renames"
        yield what, "take the idle node out, as onnx-simplifier does"
    tensors = [tensor for tensor in info.inputs if not (tensor.container or reshaped)]
    if odd := [tensor for tensor in tensors if tensor.shape is None or 0 in tensor.shape]:
        kind = "of unknown rank" if odd[0].shape is None else "that is empty"
        yield f"an input {kind}, {brief(odd[0].name)}", "export it with another shape"


@cache
def _renamed(
    copies: tuple[tuple[str, str, str], ...], ends: tuple[str, ...]
) -> tuple[str, str] | None:
    """An idle op, and an end that loses its name by it.

    Such a node gives one tensor a second name, and the first in the alphabet counts. Dropout's
    replaces those before it.
    """
    tensor_of: dict[str, str] = {}
    named: dict[str, tuple[str, str]] = {}  # each tensor's name, and the op that gave it that
    for op, source, copy in copies:
        tensor = tensor_of[copy] = tensor_of.get(source, source)
        name = named.get(tensor, (tensor, op))[0]
        named[tensor] = copy if op == "Dropout" else min(name, copy), op
    for end in ends:
        name, op = named.get(tensor_of.get(end, end), (end, ""))
        if name != end:
            return op, end
    return None
