"""Where a model's ops can run: the kernels at its places, less what the passes take out."""

from collections.abc import Collection, Iterable, Sequence
from itertools import product
from typing import NamedTuple

from confc.runtimes.lite.data import OPTIMIZER
from confc.runtimes.lite.places import ANY, Place
from confc.runtimes.lite.registry import Registry

CPU_TARGETS = ("x86", "arm", "host")
# These hand tensors in and out, and compute nothing.
ENDS = frozenset({"feed", "fetch"})


class Coverage(NamedTuple):
    missing: list[str]  # no kernel, and no running pass can take them out: Lite aborts
    if_fused: dict[str, str]  # no kernel, but this pass takes them out where its pattern matches


def inner_places(places: Sequence[Place], quantized: bool = False) -> list[Place]:
    """The list that Lite's optimiser works with, having added to the one that it was given."""
    listed = {place.target for place in places}
    int8 = [Place(name, "int8") for name in OPTIMIZER.int8_targets if name in listed]
    host = [place._replace(target="host") for place in places if place.target != "opencl"]
    return list(dict.fromkeys([*(int8 if quantized else ()), *places, *host]))


def ops_at(registry: Registry, places: Iterable[Place], devices: Collection[str] = ()) -> set[str]:
    """The ops with a candidate kernel at these places; `devices` are NNAdapter's."""
    ops: set[str] = set()
    for target, precision, layout in places:
        # Here `any` is no wildcard of the place's: it marks a kernel that takes whatever comes.
        for kernel in product((precision, ANY), (layout, ANY)):
            ops.update(registry.kernels.get(Place(target, *kernel), ()))
        if target == "nnadapter":
            for device in devices:
                # Lite offers every op that it can convert to a device that it doesn't know.
                known = registry.nnadapter.get(device)
                ops.update(*([known] if known else registry.nnadapter.values()))
    return ops


def coverage(ops: Iterable[str], available: Collection[str], passes: Sequence[str]) -> Coverage:
    """Sort out the ops that are not `available`, given the passes that run."""
    certain, viable = set(available), set(available)
    fused: dict[str, str] = {}
    # Backwards, since one pass may turn an op into another that only a later pass makes runnable.
    for name in reversed(passes):
        row = OPTIMIZER.absorbs.get(name)
        if row and (not row.into or not viable.isdisjoint(row.into)):
            viable.update(row.ops)
            fused.update(dict.fromkeys(row.ops, name))
            if row.always:
                certain.update(row.ops)
    lacking = sorted(set(ops) - certain)
    missing = [op for op in lacking if op not in viable]
    return Coverage(missing, {op: fused[op] for op in lacking if op in viable})


def off_accelerator(
    registry: Registry,
    ops: Iterable[str],
    places: Sequence[Place],
    passes: Sequence[str],
    devices: Collection[str] = (),
) -> Coverage:
    """The ops that fall to the CPU: for sure (`missing`), or unless a pass takes them out."""
    accelerated = [place for place in places if place.target not in CPU_TARGETS]
    if "nnadapter_subgraph_pass" in passes:
        # What the device is to get is settled here, so later fusions bring nothing back to it.
        passes = passes[: passes.index("nnadapter_subgraph_pass")]
    return coverage(set(ops) - ENDS, ops_at(registry, accelerated, devices), passes)
