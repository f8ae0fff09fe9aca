"""Paddle's protobuf programs. The field numbers are those of its framework.proto."""

from collections import Counter
from functools import cache, partial

from confc.models import detect, paddle, patterns
from confc.models.info import ModelFacts, ModelInfo, Tensor, element_count, float_type
from confc.models.program import Node, Program
from confc.models.protobuf import Message
from confc.models.view import Damaged, FileView

_PROGRAM_BLOCK, _PROGRAM_VERSION, _VERSION_NUMBER = 1, 4, 1
_BLOCK_VAR, _BLOCK_OP = 3, 4
_VAR_NAME, _VAR_TYPE, _VAR_PERSISTABLE = 1, 2, 3
_TYPE_KIND, _TYPE_DENSE, _DENSE_DESC = 1, 3, 1
_OP_INPUT, _OP_OUTPUT, _OP_TYPE, _OP_ATTRIBUTE = 1, 2, 3, 4
_SLOT_NAME, _SLOT_ARGUMENT = 1, 2
_NAME, _KIND, _INT, _FLOAT, _STRING, _INTS, _BOOL, _LONG, _LONGS = 1, 2, 3, 4, 5, 6, 10, 13, 15
_KIND_INTS, _KIND_LONGS = 3, 11
# The feed list, the fetch list and raw variables are persistable, yet never saved.
_UNSAVED_KINDS = (9, 10, 17)
_WITH_XSHAPE = frozenset(detect.TABLES["pdmodel"]["with_xshape"])


def read(view: FileView) -> ModelInfo:
    program = Message(view, 0, view.size)
    blocks = list(program.children(_PROGRAM_BLOCK))
    nodes = [_node(op) for block in blocks for op in block.children(_BLOCK_OP)]
    if not nodes:
        raise Damaged("it holds no ops")

    variables: dict[str, Message] = {}
    weights = set()
    elements: Counter[str] = Counter()
    for var in (var for block in blocks for var in block.children(_BLOCK_VAR)):
        variables.setdefault(var.string(_VAR_NAME), var)
        if _is_weight(var):
            weight = _tensor(var)
            weights.add(weight.name)
            elements[weight.dtype] += element_count(weight.shape or ())

    @cache
    def tensor(name: str) -> Tensor:
        return _tensor(variables[name]) if name in variables else Tensor(name)

    graph = Program(nodes, tensor, weights)
    feeds = (node.result for node in sorted(graph.of("feed"), key=_column) if node.outputs)
    fetches = (node.operand for node in sorted(graph.of("fetch"), key=_column) if node.inputs)
    names, sights = frozenset(node.op for node in nodes), patterns.sights(graph)
    bare = {node.op for node in graph.of(*_WITH_XSHAPE) if not node.outputs.get("XShape")}
    axisless = {sight.op for sight in sights if sight.pattern in ("no_axes", "long_axes")}
    return ModelInfo(
        format="pdmodel",
        version=_version(program),
        inputs=tuple(map(tensor, dict.fromkeys(feeds))),
        outputs=tuple(map(tensor, fetches)),
        ops=names,
        quantized=paddle.is_quantized(names),
        facts=ModelFacts(
            has_weights=bool(elements),
            float_type=float_type(elements),
            blocks=len(blocks),
            without_xshape=tuple(sorted(bare)),
            fills_scalar=any(sight.pattern == "scalar" for sight in sights),
            reduces_without_axes=bool(axisless - {"arg_max"}),
            arg_max_without_axis="arg_max" in axisless,
            patterns=tuple(sorted({sight.pattern for sight in sights})),
            sights=sights,
        ),
    )


def _column(end: Node) -> int:
    """The place of a feed or a fetch in a predictor's list."""
    column = end.attribute("col")
    return column if isinstance(column, int) else 0


def _node(op: Message) -> Node:
    kind, attributes = "", []
    sides: dict[int, dict[str, list[str]]] = {_OP_INPUT: {}, _OP_OUTPUT: {}}
    for number, part in op.messages(_OP_INPUT, _OP_OUTPUT, _OP_TYPE, _OP_ATTRIBUTE):
        if number == _OP_ATTRIBUTE:
            attributes.append(part)
        elif number == _OP_TYPE:
            kind = kind or part.text()
        else:
            texts = [(n, (text or b"").decode(errors="replace")) for n, text in part.strings()]
            slot = next((text for n, text in texts if n == _SLOT_NAME), "")
            sides[number][slot] = [text for n, text in texts if n == _SLOT_ARGUMENT]
    return Node(kind, sides[_OP_INPUT], sides[_OP_OUTPUT], partial(_attribute, attributes))


def _attribute(attributes: list[Message], name: str) -> object:
    """A list of int32 is a list, and one of int64 a tuple: some readers take only the first."""
    start = bytes([_NAME << 3 | 2, len(name)]) + name.encode()  # Paddle writes the name first
    found = next((a for a in attributes if a.view.peek(a.start, len(start)) == start), None)
    if found is None:
        return None
    if (kind := found.integer(_KIND)) in (_KIND_INTS, _KIND_LONGS):
        return found.integers(_INTS) if kind == _KIND_INTS else tuple(found.integers(_LONGS))
    for number, value in found.fields(_INT, _FLOAT, _STRING, _BOOL, _LONG, floats=True):
        if isinstance(value, int):
            return value
        return value.real() if number == _FLOAT else value.text()
    return None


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
