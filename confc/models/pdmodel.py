"""Paddle's protobuf programs. The field numbers are those of its framework.proto."""

from collections import Counter

from confc.models import detect, paddle
from confc.models.info import ModelFacts, ModelInfo, Tensor, element_count, float_type
from confc.models.protobuf import Message
from confc.models.view import Damaged, FileView

_PROGRAM_BLOCK, _PROGRAM_VERSION, _VERSION_NUMBER = 1, 4, 1
_BLOCK_VAR, _BLOCK_OP = 3, 4
_VAR_NAME, _VAR_TYPE, _VAR_PERSISTABLE = 1, 2, 3
_TYPE_KIND, _TYPE_DENSE, _DENSE_DESC = 1, 3, 1
_OP_INPUT, _OP_OUTPUT, _OP_TYPE, _OP_ATTRIBUTE = 1, 2, 3, 4
_SLOT_NAME, _SLOT_ARGUMENT = 1, 2
_ATTRIBUTE_NAME, _ATTRIBUTE_INT, _ATTRIBUTE_INTS, _ATTRIBUTE_LONGS = 1, 3, 6, 15
_ATTRIBUTE_BOOL = 10
# The feed list, the fetch list and raw variables are persistable, yet never saved.
_UNSAVED_KINDS = (9, 10, 17)
_WITH_XSHAPE = frozenset(detect.TABLES["pdmodel"]["with_xshape"])


def read(view: FileView) -> ModelInfo:
    program = Message(view, 0, view.size)
    blocks = list(program.children(_PROGRAM_BLOCK))
    ops = [(op.string(_OP_TYPE), op) for block in blocks for op in block.children(_BLOCK_OP)]
    if not ops:
        raise Damaged("it holds no ops")
    feeds = _by_column([op for name, op in ops if name == "feed"], _OP_OUTPUT)
    fetches = _by_column([op for name, op in ops if name == "fetch"], _OP_INPUT)

    ends = {name: Tensor(name) for name in (*feeds, *fetches)}
    elements: Counter[str] = Counter()
    for block in blocks:
        for var in block.children(_BLOCK_VAR):
            if block is blocks[0] and (name := var.string(_VAR_NAME)) in ends:
                ends[name] = _tensor(var)
            if _is_weight(var):
                tensor = _tensor(var)
                elements[tensor.dtype] += element_count(tensor.shape or ())

    version = _version(program)
    names = frozenset(name for name, _ in ops)
    bare = {name for name, op in ops if name in _WITH_XSHAPE and not _has(op, _OP_OUTPUT, "XShape")}
    return ModelInfo(
        format="pdmodel",
        version=version,
        inputs=tuple(ends[name] for name in dict.fromkeys(feeds)),
        outputs=tuple(ends[name] for name in fetches),
        ops=names,
        quantized=paddle.is_quantized(names),
        facts=ModelFacts(
            has_weights=bool(elements),
            float_type=float_type(elements),
            blocks=len(blocks),
            without_xshape=tuple(sorted(bare)),
            fills_scalar=any(name == "fill_constant" and _is_scalar(op) for name, op in ops),
            reduces_without_axes=any(n.startswith("reduce_") and _lacks_axes(op) for n, op in ops),
            arg_max_without_axis=any(n == "arg_max" and _number(op, "flatten") for n, op in ops),
        ),
    )


def _by_column(ops: list[Message], side: int) -> list[str]:
    """The variables of feed or fetch ops, in the order in which a predictor lists them."""
    ordered = sorted(ops, key=lambda op: _number(op, "col", _ATTRIBUTE_INT))
    return [slot.string(_SLOT_ARGUMENT) for op in ordered if (slot := op.child(side))]


def _attribute(op: Message, name: str) -> Message | None:
    attributes = op.children(_OP_ATTRIBUTE)
    return next((item for item in attributes if item.string(_ATTRIBUTE_NAME) == name), None)


def _has(op: Message, side: int, *names: str) -> bool:
    """Whether a variable is bound to one of these inputs or outputs."""
    slots = op.children(side)
    return any(slot.string(_SLOT_NAME) in names and slot.child(_SLOT_ARGUMENT) for slot in slots)


def _is_scalar(fill: Message) -> bool:
    shape = _attribute(fill, "shape")
    if shape and (shape.integers(_ATTRIBUTE_LONGS) or shape.integers(_ATTRIBUTE_INTS)):
        return False
    return not _has(fill, _OP_INPUT, "ShapeTensor", "ShapeTensorList")


def _number(op: Message, name: str, field: int = _ATTRIBUTE_BOOL) -> int:
    """An attribute that is a switch or an integer; 0 if the op lacks it."""
    attribute = _attribute(op, name)
    return attribute.integer(field) if attribute else 0


def _lacks_axes(op: Message) -> bool:
    """Whether a reduction means "all axes" by naming none, and not by its `reduce_all`."""
    axes = _attribute(op, "dim")
    return bool(axes and not axes.integers(_ATTRIBUTE_INTS) and not _number(op, "reduce_all"))


def _is_weight(var: Message) -> bool:
    kind = var.child(_VAR_TYPE) if var.integer(_VAR_PERSISTABLE) else None
    return kind is not None and kind.integer(_TYPE_KIND) not in _UNSAVED_KINDS


def _tensor(var: Message) -> Tensor:
    name = var.string(_VAR_NAME)
    desc = var.child(_VAR_TYPE, _TYPE_DENSE, _DENSE_DESC)
    if desc is None:
        return Tensor(name)
    shape = tuple(max(dim, -1) for dim in desc.integers(paddle.DESC_DIMS))
    return Tensor(name, paddle.dtype_name(desc.integer(paddle.DESC_DTYPE)), shape)


def _version(program: Message) -> str:
    """2006002 is 2.6.2. Development builds write 0."""
    version = program.child(_PROGRAM_VERSION)
    number = version.integer(_VERSION_NUMBER) if version else 0
    major, minor, patch = number // 1_000_000, number // 1000 % 1000, number % 1000
    return f"Paddle {major}.{minor}.{patch}" if major > 0 else ""
