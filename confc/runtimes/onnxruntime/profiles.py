"""The profiles of the TensorRT provider.

Once it is given one, it wants one for each dynamic input of each part of the graph that it takes.
So where other ops split the graph, tensors inside the model need ranges too.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence, Set
from functools import cache
from typing import Any, NamedTuple

from confc.diagnostics import Report
from confc.ir import Deployment, Shapes, Version
from confc.models.info import Node, Tensor
from confc.rules.loader import read_only_key
from confc.runtimes.base import Release
from confc.runtimes.onnxruntime.backend import TABLES
from confc.runtimes.tensorrt.backend import TensorRtFacts
from confc.words import brief, listing, show_key, suggest

INNER = "tensorrt.inner_shapes"
_MARKS = {":": "colon", ",": "comma"}  # at which the provider cuts the text of a profile
_SHOWN = 4


def _sized(shapes: Any, deployment: Deployment) -> Shapes | None:
    """With the sizes of `dims` in the place of their names; None if one has no size."""
    dims = deployment.entries("dims")
    if not dims.keys() >= set(shapes.names):
        return None
    bounds = enumerate(shapes)
    return Shapes(*(tuple(dims[s][i] if s in dims else s for s in shape) for i, shape in bounds))


def _ranges(deployment: Deployment) -> dict[str, Shapes]:
    inner = {name: _sized(shapes, deployment) for name, shapes in deployment.entries(INNER).items()}
    return TensorRtFacts.of(deployment).free_ranges | {n: s for n, s in inner.items() if s}


def _unspeakable(names: Collection[str]) -> list[tuple[str, str]]:
    return [(name, word) for name in names for mark, word in _MARKS.items() if mark in name]


def profile_options(deployment: Deployment) -> dict[str, str]:
    """Such as "x:1x3x64x64,y:1x8". With none, it still loads, and builds engines as it runs."""
    ranges = _ranges(deployment)
    return {
        f"trt_profile_{part}_shapes": ",".join(
            f"{name}:{'x'.join(map(str, shapes[index]))}" for name, shapes in ranges.items()
        )
        for index, part in enumerate(Shapes._fields)
        if ranges and not _unspeakable(ranges)
    }


def check_profiles(deployment: Deployment, report: Report) -> None:
    ranges = _ranges(deployment)
    for name, shapes in deployment.entries(INNER).items():
        _check_inner(name, shapes, deployment, report)
    for name, mark in _unspeakable(ranges)[:1]:
        message = f"the TensorRT provider can't be given a range for {brief(name)}, since it cuts "
        message += f"the name at its {mark}; so it gets none, and builds its engine inside requests"
        help = f"rename the tensor in the model, without a {mark}"
        at = deployment.at(f"inputs.{name}", f"{INNER}.{name}", "engine")
        report.warning("missing-range", message, help, at, deployment)
    if profile_options(deployment) and INNER not in deployment.unknown:
        _check_split(deployment, report)


def _may_hold_a_shape(tensor: Tensor) -> bool:
    """TensorRT wants a range for the values of such an input, which `inputs` can't give."""
    return tensor.static and len(tensor.shape or ()) < 2 and tensor.dtype in ("int32", "int64")


def shapes_below_max(deployment: Deployment) -> tuple[str, ...]:
    """The tensors that are known to hold a shape, and whose opt is not their max."""
    if not (inner := deployment.entries(INNER)):
        return ()
    nodes = info.graph.nodes if (info := deployment.model.info) else ()
    made = {name for node in nodes if node.op == "Shape" for name in node.writes}
    given = {name for name, one in deployment.model.declared.items() if _may_hold_a_shape(one)}
    sized = {n: _sized(inner[n], deployment) for n in inner if n in given or n.encode() in made}
    return tuple(name for name, shapes in sized.items() if shapes and shapes.opt != shapes.max)


def _check_inner(name: str, written: Shapes, deployment: Deployment, report: Report) -> None:
    key, at = show_key((*INNER.split("."), name)), deployment.at(f"{INNER}.{name}")
    shapes, info = _sized(written, deployment), deployment.model.info
    nodes = info.graph.nodes if info else ()
    known = [tensor.decode(errors="replace") for node in nodes for tensor in node.writes if tensor]
    given = deployment.model.declared.get(name)
    if given and not _may_hold_a_shape(given):
        message = f"{brief(name)} is an input of the model, and no tensor inside it"
        help = f"give its range as {show_key(('inputs', name))}"
        report.error("bad-input", message, help, at.key, deployment)
    elif shapes is None:
        dim = next(dim for dim in written.names if dim not in deployment.entries("dims"))
        message = f"{key} names the dimension {brief(dim)}, but dims gives it no size"
        help = f"add a line such as {show_key(('dims', dim))} = {{ min = 1, opt = 1, max = 8 }}"
        if not deployment.inputs_refused:
            report.error("bad-input", message, help, at, deployment)
    elif not shapes.ordered:
        help = "give all three the same rank, and each dimension min <= opt <= max"
        report.error("bad-input", f"the shapes of {key} are out of order", help, at, deployment)
    elif nodes and not given and name not in known:
        message = f"the model has no tensor {brief(name)}, so its range may have no effect"
        help = "if a failed load named it, ONNX Runtime has made it, and you can allow no-effect"
        report.warning("no-effect", message, suggest(name, known, help), at.key, deployment)


class _Outside(NamedTuple):
    ops: tuple[str, ...]
    only_in: tuple[Release, ...] = ()


@cache
def _outside(version: Version) -> frozenset[str]:
    rows = read_only_key(TABLES / "tensorrt_ops.toml", "outside", tuple[_Outside, ...])
    held = (row for row in rows if not row.only_in or version in row.only_in)
    return frozenset(op for row in held for op in row.ops)


def _check_split(deployment: Deployment, report: Report) -> None:
    if (info := deployment.model.info) is None:
        return
    disabled = deployment.get("tensorrt.disable_ops") or ()
    outside = _outside(deployment.shared.version).union(disabled)
    if outside.isdisjoint(info.ops):
        return
    free = [name.encode() for name, one in deployment.model.declared.items() if not one.static]
    crossing = crossings(info.graph.nodes, free, outside)
    unranged = {n: op for n, op in crossing.items() if f"{INNER}.{n}" not in deployment.settings}
    if unranged:
        names, ops = list(unranged), list(dict.fromkeys(unranged.values()))
        shown = [
            *map(brief, names[:_SHOWN]),
            *[f"{len(names) - _SHOWN} more"] * (len(names) > _SHOWN),
        ]
        message = f"the graph is split at {listing(ops)}, which TensorRT does not run, so the load "
        message += f"fails without a range for {listing(shown)}, unless the shape is fixed"
        key = show_key((*INNER.split("."), names[0]))
        help = f"add a line such as {key} = {{ min = [...], opt = [...], max = [...] }} for each; "
        help += "a load that fails names any others"
        written = [op for op in ops if op in disabled]
        at = deployment.at_item("tensorrt.disable_ops", written[0]) if written else None
        report.warning("missing-range", message, help, at or deployment.at("engine"), deployment)


def crossings(nodes: Sequence[Node], free: Collection[bytes], outside: Set[str]) -> dict[str, str]:
    """The tensors that enter a part of TensorRT's however the graph is cut, and the op to blame.

    Those are what an outside op gives, and what goes round one. Only a tensor that comes from a
    free input counts. Each set of outside nodes is a mask, with a bit for each.
    """
    splits: list[str] = []
    above: dict[bytes | None, int] = dict.fromkeys(free, 0)  # of a tensor, with its own node
    steps = []
    for node in nodes:
        if reads := [name for name in node.reads if name in above]:
            mask = own = 0
            if node.op in outside:
                own = 1 << len(splits)
                splits.append(node.op)
            for name in reads:
                mask |= above[name]
            above.update(dict.fromkeys(filter(None, node.writes), mask | own))
            steps.append((node, reads, mask, own))
    below: dict[bytes | None, int] = defaultdict(int)  # of a tensor's node, with that node
    for node, reads, _, own in reversed(steps):
        mask = own
        for name in node.writes:
            mask |= below[name]
        below.update(dict.fromkeys(node.writes, mask))
        for name in reads:
            below[name] |= mask
    return {
        name.decode(errors="replace"): splits[between.bit_length() - 1]
        for _, reads, mask, own in steps
        for name in reads
        if not own and name and name not in free and (between := mask & below[name])
    }
