"""Finds the forms in a Paddle program that some runtime fails on. Tables say which runtime."""

from collections.abc import Callable, Iterable, Iterator

from confc.models.info import Pattern, Sight
from confc.models.program import Node, Program

# Each holds the names of both dialects.
_CONVS = ("conv2d", "depthwise_conv2d", "conv3d", "conv2d_transpose", "depthwise_conv2d_transpose")
_PRODUCTS = ("matmul", "matmul_v2", "mul")
_ARITHMETIC = (
    "elementwise_add", "elementwise_sub", "elementwise_mul", "add", "subtract", "multiply",
)  # fmt: skip
_ACTIVATIONS = frozenset({
    "abs", "clip", "gelu", "hard_sigmoid", "hard_swish", "hardsigmoid", "hardswish", "leaky_relu",
    "mish", "relu", "relu6", "sigmoid", "sqrt", "swish", "tanh",
})  # fmt: skip
_NEAREST = ("nearest_interp", "nearest_interp_v2")
_LAID_OUT = (
    *_CONVS, *_NEAREST, "bilinear_interp", "bilinear_interp_v2", "bicubic_interp_v2", "pool2d",
    "pool3d", "batch_norm", "batch_norm_", "pad3d",
)  # fmt: skip
_REDUCTIONS = tuple(
    f"reduce_{kind}" for kind in ("sum", "mean", "max", "min", "prod", "any", "all")
)
_GEOMETRY = ("strides", "paddings", "padding_algorithm", "dilations", "output_padding")
_DROPPED_ATTRIBUTES = {"relu6": "threshold", "swish": "beta"}  # since Paddle 2.5

Test = Callable[[Node, Program], object]
_TESTS: dict[str, list[tuple[Pattern, Test]]] = {}


def _finds(pattern: Pattern, *ops: str) -> Callable[[Test], Test]:
    def register(test: Test) -> Test:
        for op in ops:
            _TESTS.setdefault(op, []).append((pattern, test))
        return test

    return register


def sights(program: Program) -> tuple[Sight, ...]:
    """The first node of each op, and the first of each op in each pattern."""
    found: dict[tuple[str, Pattern], Node] = {}
    for node in program.nodes:
        found.setdefault((node.op, "any"), node)
        for pattern, test in _TESTS.get(node.op, ()):
            if (node.op, pattern) not in found and test(node, program):
                found[node.op, pattern] = node
    for pattern, nodes in _across(program):
        for node in nodes:
            found.setdefault((node.op, pattern), node)
    return tuple(
        Sight(op, pattern, program.tensor(node.operand or node.result).dtype, node.result)
        for (op, pattern), node in found.items()
    )


# --- One node ---


@_finds("channels_last", *_LAID_OUT)
def _channels_last(node: Node, _: Program) -> bool:
    return (node.attribute("data_format") or node.attribute("data_layout")) in ("NHWC", "NDHWC")


@_finds("scalar", "fill_constant")
def _scalar_fill(node: Node, _: Program) -> bool:
    return not (node.attribute("shape") or node.input("ShapeTensor", "ShapeTensorList"))


@_finds("float_scalar", "fill_constant")
def _float_scalar(node: Node, program: Program) -> bool:
    return program.tensor(node.result).dtype == "float32" and _scalar_fill(node, program) is True


@_finds("scalar_input", "feed")
def _scalar_input(node: Node, program: Program) -> bool:
    return program.tensor(node.result).shape == ()


@_finds("no_axes", *_REDUCTIONS)
def _no_axes(node: Node, _: Program) -> bool:
    """It means "all axes" by naming none, and not by its `reduce_all`."""
    return node.attribute("dim") in ([], ()) and not node.attribute("reduce_all")


@_finds("long_axes", *_REDUCTIONS)
def _long_axes(node: Node, _: Program) -> bool:
    axes = node.attribute("dim")
    return bool(isinstance(axes, tuple) and axes and not node.attribute("reduce_all"))


@_finds("no_axes", "arg_max")
def _flat(node: Node, _: Program) -> object:
    return node.attribute("flatten")


@_finds("trimmed", *_DROPPED_ATTRIBUTES)
def _trimmed(node: Node, _: Program) -> bool:
    return node.attribute(_DROPPED_ATTRIBUTES[node.op]) is None


@_finds("unsaved", "instance_norm")
def _unsaved(node: Node, _: Program) -> bool:
    return not node.outputs.get("SavedMean")


@_finds("gru", "rnn")
def _gru(node: Node, _: Program) -> object:
    return node.attribute("mode") == "GRU"


@_finds("simple_rnn", "rnn")
def _simple_rnn(node: Node, _: Program) -> bool:
    return node.attribute("mode") in ("RNN_TANH", "RNN_RELU")


@_finds("stacked_states", "rnn")
def _stacked_states(node: Node, program: Program) -> bool:
    read = any(program.readers[name] for name in node.outputs.get("State", ()))
    return read and node.attribute("num_layers") not in (None, 1)


@_finds("circular", "pad3d")
def _circular(node: Node, _: Program) -> object:
    return node.attribute("mode") == "circular"


@_finds("filled", "pad3d")
def _filled(node: Node, _: Program) -> object:
    return node.attribute("mode") == "constant" and node.attribute("value")


@_finds("output_padding", "conv2d_transpose", "depthwise_conv2d_transpose")
def _output_padding(node: Node, _: Program) -> bool:
    return any(_numbers(node, "output_padding"))


@_finds("reversed", "strided_slice")
def _reversed(node: Node, _: Program) -> bool:
    """Paddle 2 writes the end of `::-1` as -1, which to others is the last element."""
    steps = zip(_numbers(node, "strides"), _numbers(node, "ends"), strict=False)
    return any(stride < 0 and end == -1 for stride, end in steps)


@_finds("uneven_pool", "pool2d")
def _uneven_pool(node: Node, program: Program) -> object:
    sizes = program.shape(node.operand)[2:], program.shape(node.result)[2:]
    return _indivisible(*sizes) and node.attribute("adaptive")


@_finds("uneven_resize", *_NEAREST)
def _uneven_resize(node: Node, program: Program) -> bool:
    return _indivisible(program.shape(node.result)[2:], program.shape(node.operand)[2:])


@_finds("above_2d", "tril_triu")
@_finds("wide_pad", "pad")
def _above_2d(node: Node, program: Program) -> bool:
    return len(program.shape(node.operand)) > 2


@_finds("dynamic", "unstack")
def _dynamic(node: Node, program: Program) -> bool:
    return -1 in program.shape(node.operand)


@_finds("float64", "cast")
def _float64(node: Node, program: Program) -> bool:
    return "float64" in (program.tensor(node.operand).dtype, program.tensor(node.result).dtype)


@_finds("integers", "clip")
def _integers(node: Node, program: Program) -> bool:
    return program.tensor(node.operand).dtype in ("int32", "int64")


@_finds("weighted", "conditional_block")
def _weighted(node: Node, program: Program) -> bool:
    return any(name in program.weights for name in node.sources)


def _numbers(node: Node, name: str) -> list[int]:
    value = node.attribute(name)
    return [n for n in value if isinstance(n, int)] if isinstance(value, (list, tuple)) else []


def _indivisible(large: Iterable[int], small: Iterable[int]) -> bool:
    return any(a > 0 and b > 0 and a % b for a, b in zip(large, small, strict=False))


# --- A node and its neighbours ---


@_finds("dropped_input", "dropout")
def _dropped_input(node: Node, program: Program) -> bool:
    idle = node.attribute("dropout_implementation") == "upscale_in_train"
    return idle and program.before(node) == "feed"


@_finds("dropped_output", "dropout")
def _dropped_output(node: Node, program: Program) -> bool:
    return "fetch" in program.after(node)


@_finds("passed_input", "fetch")
def _passed_input(node: Node, program: Program) -> bool:
    return program.before(node) in ("data", "feed")


@_finds("scaled_product", *_PRODUCTS)
def _scaled_product(node: Node, program: Program) -> bool:
    """Something else needs the product, or its weight, as it was before the scale."""
    shared = node.weight in program.weights and len(program.readers[node.weight]) > 1
    return "scale" in program.after(node) and (shared or len(program.after(node)) > 1)


@_finds("scaled_linear", "scale")
def _scaled_linear(node: Node, program: Program) -> bool:
    add = program.makers.get(node.operand)
    linear = add and add.op == "elementwise_add" and program.before(add) in _PRODUCTS
    return bool(linear) and node.attribute("scale") != 1


@_finds("product_plus", *_PRODUCTS)
def _product_plus(node: Node, program: Program) -> bool:
    """A product that is no linear layer, to which a tensor of another shape is added."""
    adds = (n for n in program.readers[node.result] if n.op == "elementwise_add")
    spread = any(program.shape(n.operand) != program.shape(n.weight) for n in adds)
    return spread and bool(node.weight not in program.weights or node.attribute("trans_y"))


@_finds("shared_norm", "batch_norm")
def _shared_norm(node: Node, program: Program) -> bool:
    return "relu" in program.after(node) and len(program.after(node)) > 1


@_finds("shared_filter", *_CONVS)
def _shared_filter(node: Node, program: Program) -> bool:
    if len(program.readers[node.weight]) < 2:
        return False
    adds = (n for n in program.readers[node.result] if n.op == "elementwise_add")
    return any("batch_norm" in program.after(n) for n in (node, *adds))


@_finds("odd_activation", *_ARITHMETIC, *_PRODUCTS, *_CONVS, "softplus")
def _odd_activation(node: Node, program: Program) -> bool:
    activated = not _ACTIVATIONS.isdisjoint(program.after(node))
    return activated and program.tensor(node.result).dtype in ("float64", "int32", "int64")


@_finds("abs_of_sum", "abs")
def _abs_of_sum(node: Node, program: Program) -> bool:
    return program.before(node) in _ARITHMETIC and len(program.readers[node.operand]) == 1


# --- The whole program ---


def _across(program: Program) -> Iterator[tuple[Pattern, Iterable[Node]]]:
    linear = (node for node in program.of(*_PRODUCTS) if node.weight in program.weights)
    yield "twin_product", (node for node, _ in _twins(linear))
    for node, first in _twins(program.of(*_CONVS)):
        alike = all(node.attribute(name) == first.attribute(name) for name in _GEOMETRY)
        yield "twin_conv" if alike else "unlike_twin_conv", [node]
    yield "mixed_layouts", _mixed_layouts(program)
    yield "equal_outputs", _equal_outputs(program)


def _twins(nodes: Iterable[Node]) -> Iterator[tuple[Node, Node]]:
    """Each that has the operand and the weight of an earlier one, and that one."""
    seen: dict[tuple[str, str], Node] = {}
    for node in nodes:
        if (first := seen.setdefault((node.operand, node.weight), node)) is not node:
            yield node, first


def _mixed_layouts(program: Program) -> list[Node]:
    every = list(program.of(*_LAID_OUT))
    last = [node for node in every if _channels_last(node, program)]
    turned = any(program.before(node).startswith("transpose") for node in last)
    return last if turned or len(last) < len(every) else []


def _equal_outputs(program: Program) -> list[Node]:
    """The fetches, if two of them come by the same ops from the same inputs and weights."""
    fetches = list(program.of("fetch"))
    if len(fetches) < 2:
        return []
    numbers: dict[object, int] = {}
    values: dict[str, object] = {}
    for node in (node for node in program.nodes if node.sources or node.settings):
        work = node.op, node.settings, *(values.get(name, name) for name in node.sources)
        results = (name for names in node.outputs.values() for name in names)
        for place, name in enumerate(() if node.op == "feed" else results):
            values[name] = numbers.setdefault((work, place), len(numbers))
    distinct = {values.get(node.operand, node.operand) for node in fetches}
    return fetches if len(distinct) < len(fetches) else []
