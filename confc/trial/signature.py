"""What a model's own files say of its inputs, beyond what a build needs to know."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from confc.models import Tensor, detect
from confc.models.protobuf import Message
from confc.models.view import Damaged, FileView
from confc.trial.table import TABLE
from confc.trial.unit import Unit

# The field numbers of onnx/onnx.proto.
_GRAPH, _INPUT, _NAME, _TYPE = 7, 11, 1, 2
_TENSOR, _SEQUENCE, _MAP, _OPTIONAL, _ELEMENT, _KEY, _VALUE = 1, 4, 5, 9, 1, 1, 2
_DTYPE, _SHAPE, _DIM, _SIZE = 1, 2, 1, 1


class Input(NamedTuple):
    tensor: Tensor  # for a container, with the type and shape of its items
    container: str = ""  # "sequence", or "map" and the type of its keys


def inputs_of(unit: Unit) -> list[Input]:
    declared = unit.deployment.model.declared
    found = {name: Input(tensor, tensor.container) for name, tensor in declared.items()}
    if unit.deployment.model.dialect == "onnx" and any(one.container for one in found.values()):
        with contextlib.suppress(OSError, Damaged), open(unit.file, "rb") as file:
            view = FileView(file)
            graph = Message(view, 0, view.size).child(_GRAPH)
            for value in graph.children(_INPUT) if graph else ():
                name, kind = value.string(_NAME), value.child(_TYPE)
                if kind and name in found and found[name].container:
                    found[name] = _items(declared[name], kind.child(_OPTIONAL, _ELEMENT) or kind)
    return list(found.values())


def _items(tensor: Tensor, kind: Message) -> Input:
    dtypes, container = detect.numbered_types("onnx"), "sequence"
    item = kind.child(_SEQUENCE, _ELEMENT, _TENSOR)
    if pairs := kind.child(_MAP):
        item, container = pairs.child(_VALUE, _TENSOR), f"map {dtypes.get(pairs.integer(_KEY))}"
    if not item:
        return Input(tensor, container)
    dims = item.child(_SHAPE)
    sizes = tuple(max(dim.integer(_SIZE, -1), -1) for dim in dims.children(_DIM)) if dims else (-1,)
    dtype = dtypes.get(item.integer(_DTYPE), "")
    return Input(tensor._replace(dtype=dtype, shape=() if pairs else sizes), container)


def stated_numbers(model: Path) -> dict[str, int]:
    """The counts in the JSON files beside a model, by key. The nearest file wins."""
    found: dict[str, int] = {}
    for name in reversed(TABLE.guess.side_files):
        with contextlib.suppress(OSError, ValueError, RecursionError):
            file = model.parent / name.format(file=model.name)
            if file.is_file():
                found.update(_counts(json.loads(file.read_bytes())))
    return found


def _counts(table: object) -> Iterator[tuple[str, int]]:
    """Those at the top come last."""
    if isinstance(table, dict):
        for value in table.values():
            yield from _counts(value)
        yield from ((key, n) for key, n in table.items() if type(n) is int and 0 < n < 2**31)
