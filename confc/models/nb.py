"""Paddle Lite's converted models: a header, a FlatBuffers program, and the weights.

The layout is that of lite/model_parser/model_parser.cc and flatbuffers/framework.fbs, as of 2.13.
"""

import re

from confc.models import detect, flatbuffer, paddle
from confc.models.flatbuffer import Table
from confc.models.info import ModelFacts, ModelInfo, Tensor
from confc.models.view import Damaged, FileView

_HEADER = 26
_PROGRAM_BLOCKS = 0
_BLOCK_VARS, _BLOCK_OPS = 2, 3
_OP_TYPE, _OP_INPUTS, _OP_OUTPUTS, _OP_ATTRIBUTES = 0, 1, 2, 3
_SLOT_ARGUMENTS = 1
_ATTRIBUTE_NAME, _ATTRIBUTE_INT, _ATTRIBUTE_STRING = 0, 2, 4
_VAR_NAME, _VAR_TYPE = 0, 1
_TYPE_DENSE, _DENSE_DESC, _DESC_DTYPE, _DESC_DIMS = 2, 0, 0, 1

_PLACE_NAMES = [detect.TABLES["nb"][enum] for enum in ("targets", "precisions", "layouts")]
_KERNEL_PLACE = re.compile(r"/([0-9]{1,4})/([0-9]{1,4})/([0-9]{1,4})\Z")


def read(view: FileView) -> ModelInfo:
    layout, length = view.integers("H16xQ", 0)
    # A release's tag ("v2.13-rc"), or the commit of any other build.
    build = view.read(2, 16).partition(b"\0")[0].decode(errors="replace")
    release = re.match(r"v?([0-9]+\.[0-9]+)", build)
    version = f"Paddle Lite {build}"
    converter = release[1] if release else ""
    view.require(_HEADER + length)
    if layout == 0:  # from before 2.7, when programs were not FlatBuffers
        return ModelInfo("nb", version, facts=ModelFacts(converter=converter))
    if layout == 2:
        _walk_weights(view, _HEADER + length)

    blocks = flatbuffer.root(view, _HEADER, length).tables(_PROGRAM_BLOCKS)
    ops = [(op.string(_OP_TYPE), op) for block in blocks for op in block.tables(_BLOCK_OPS)]
    if not ops:
        raise Damaged("it holds no ops")
    kernels: dict[str, set[str]] = {}
    for name, op in ops:
        kernels.setdefault(name, set()).update(_places(op))
    places = sorted(set().union(*kernels.values()))
    variables = {var.string(_VAR_NAME): var for var in blocks[0].tables(_BLOCK_VARS)}
    feeds = _by_column([op for name, op in ops if name == "feed"], _OP_OUTPUTS)
    fetches = _by_column([op for name, op in ops if name == "fetch"], _OP_INPUTS)
    by_op = {name: tuple(sorted(kernels[name])) for name in sorted(kernels)}
    return ModelInfo(
        format="nb",
        version=version,
        inputs=tuple(_input(name, variables.get(name)) for name in feeds),
        outputs=tuple(map(Tensor, fetches)),
        ops=frozenset(kernels),
        quantized=any("/int8/" in place for place in places) or paddle.is_quantized(kernels),
        facts=ModelFacts(converter=converter, places=tuple(places), kernels=by_op),
    )


def _walk_weights(view: FileView, position: int) -> None:
    """Steps over the weights, since most downloads that break off do so among them."""
    (reserved,) = view.integers("2xH", position)
    position += 4 + reserved
    header, count = view.integers("HH", position)
    position += 2 + header
    for _ in range(count):
        position += 4 + view.integers("I", position)[0]
    view.require(position)


def _attribute(op: Table, name: str) -> Table | None:
    attributes = op.tables(_OP_ATTRIBUTES)
    return next((item for item in attributes if item.string(_ATTRIBUTE_NAME) == name), None)


def _places(op: Table) -> list[str]:
    """The place of the kernel that the converter chose: `conv2d/def/4/1/1` is arm/float/nchw."""
    kernel = _attribute(op, "__@kernel_type_attr@__")
    found = _KERNEL_PLACE.search(kernel.string(_ATTRIBUTE_STRING)) if kernel else None
    if not found:
        return []
    parts = zip(_PLACE_NAMES, map(int, found.groups()), strict=True)
    return ["/".join(names[code] if code < len(names) else str(code) for names, code in parts)]


def _by_column(ops: list[Table], side: int) -> list[str]:
    def column(op: Table) -> int:
        attribute = _attribute(op, "col")
        return attribute.integer(_ATTRIBUTE_INT) if attribute else 0

    slots = (slot for op in sorted(ops, key=column) for slot in op.tables(side))
    return [name for slot in slots for name in slot.strings(_SLOT_ARGUMENTS)]


def _input(name: str, var: Table | None) -> Tensor:
    desc = var.table(_VAR_TYPE, _TYPE_DENSE, _DENSE_DESC) if var else None
    if desc is None:
        return Tensor(name)
    shape = tuple(max(dim, -1) for dim in desc.integers(_DESC_DIMS, "q"))
    return Tensor(name, paddle.dtype_name(desc.integer(_DESC_DTYPE)), shape or None)
