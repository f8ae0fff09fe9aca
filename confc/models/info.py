"""What the readers return, and what they raise."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from confc.diagnostics import Problem

Dialect = Literal[
    "pir", "pdmodel", "nb", "onnx", "ort", "openvino", "torchscript", "rknn", "sophgo", "horizon"
]
FloatType = Literal["fp32", "fp16", "bf16"]
# What patterns.py finds in a Paddle program.
Pattern = Literal[
    "above_2d", "abs_of_sum", "any", "channels_last", "circular", "dropped_input", "dropped_output",
    "dynamic", "equal_outputs", "filled", "float64", "float_scalar", "gru", "integers", "long_axes",
    "mixed_layouts", "no_axes", "odd_activation", "output_padding", "passed_input", "product_plus",
    "reversed", "scalar", "scalar_input", "scaled_linear", "scaled_product", "shared_filter",
    "shared_norm", "simple_rnn", "stacked_states", "trimmed", "twin_conv", "twin_product",
    "uneven_pool", "uneven_resize", "unlike_twin_conv", "unsaved", "weighted", "wide_pad",
]  # fmt: skip


class Tensor(NamedTuple):
    name: str
    dtype: str = ""  # numpy's name, or "" if unknown
    shape: tuple[int, ...] | None = None  # -1 for a dynamic dimension; None if the rank is unknown
    dim_names: tuple[str | None, ...] = ()  # of each dimension; empty if none has a name
    optional: bool = False  # a request may leave it out, or a result may lack it
    container: Literal["", "sequence", "map"] = ""  # then `dtype` and `shape` are unknown

    @property
    def static(self) -> bool:
        return self.shape is not None and -1 not in self.shape

    def filled(self, batch: int, other: int) -> tuple[int, ...]:
        """Its shape with sizes for the dynamic dimensions. An unknown rank counts as a batch."""
        dims = enumerate((-1,) if self.shape is None else self.shape)
        return tuple(dim if dim >= 0 else other if axis else batch for axis, dim in dims)


class Sight(NamedTuple):
    """The first node of a Paddle program that has this op in this pattern."""

    op: str
    pattern: Pattern
    dtype: str
    node: str  # nodes have no names, so this is that of its result


@dataclass(frozen=True)
class ModelFacts:
    """What only some formats tell. Rows ask about these as `model.NAME`."""

    float_type: FloatType | None = None  # that most weights are stored in
    converter: str = ""  # the version of the tool that made a .nb or an RKNN model
    chips: tuple[str, ...] = ()  # that an NPU's model was compiled for
    # ONNX
    ir_version: int | None = None
    opset: int | None = None
    ml_opset: int | None = None
    recasts_half: bool = False  # a node casts float16 to float16
    custom_ops: tuple[str, ...] = ()  # as DOMAIN:OP
    branches_read_output: bool = False  # an If reads a computed tensor that is also an output
    # Each file's least size.
    external_data: Mapping[str, int] = field(default_factory=dict, hash=False)
    # Paddle
    has_weights: bool = False
    pir_version: int | None = None
    blocks: int = 1
    without_xshape: tuple[str, ...] = ()  # ops that lack this output, which only training needs
    fills_scalar: bool = False
    reduces_without_axes: bool = False
    arg_max_without_axis: bool = False
    patterns: tuple[Pattern, ...] = ()
    sights: tuple[Sight, ...] = field(default=(), hash=False)
    # Paddle Lite
    places: tuple[str, ...] = ()
    # Each op's places.
    kernels: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)


class OpUse(NamedTuple):
    """One way in which an ONNX model uses an op. Nodes that differ only in name share one."""

    domain: str  # "" for ONNX's own
    op: str
    opset: int
    # Such as "float32", "seq(int64)" or "optional(bool)"; "" where left out, and "?" if unknown.
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    modes: tuple[tuple[str, str], ...] = ()  # the attributes and inputs that choose an algorithm

    @property
    def name(self) -> str:
        return f"{self.domain}:{self.op}" if self.domain else self.op


class Node(NamedTuple):
    """Names are as the file has them; None for one that is too long to read."""

    op: str
    reads: list[bytes | None]  # with what its subgraphs read from outside
    writes: list[bytes | None]


@dataclass(frozen=True)
class Graph:
    """What it takes to judge whether a backend can run an ONNX model."""

    # Each with its first node's name.
    uses: Mapping[OpUse, str] = field(default_factory=dict, hash=False)
    dead: Mapping[OpUse, str] = field(default_factory=dict, hash=False)  # that no output needs
    calls: Mapping[OpUse, str] = field(default_factory=dict, hash=False)  # of its own functions
    unused_inputs: tuple[str, ...] = ()  # that no node reads, and that are no output
    copies: tuple[tuple[str, str, str], ...] = ()  # the op, input and output of each idle node
    listed_inputs: tuple[str, ...] = ()  # in the file's order, with the weights among them
    nodes: tuple[Node, ...] = field(default=(), compare=False)  # of the main graph, in order


class ModelInfo(NamedTuple):
    format: Dialect
    version: str = ""  # for people; programs read `facts`
    inputs: tuple[Tensor, ...] = ()  # empty where the format does not tell
    outputs: tuple[Tensor, ...] = ()
    ops: frozenset[str] = frozenset()  # of every block and subgraph
    quantized: bool = False
    facts: ModelFacts = ModelFacts()
    defaulted: tuple[Tensor, ...] = ()  # further inputs, for which the file holds a value
    graph: Graph = Graph()

    @property
    def output_names(self) -> tuple[str, ...]:
        return tuple(tensor.name for tensor in self.outputs)

    @property
    def floats(self) -> FloatType | None:
        """The weights' type; or a narrower one, if that is all that the model takes and gives."""
        ends = {_FLOAT_TYPES.get(tensor.dtype) for tensor in (*self.inputs, *self.outputs)} - {None}
        return ends.pop() if len(ends) == 1 and "fp32" not in ends else self.facts.float_type


class ModelError(Problem):
    """A file that no runtime could load."""


class OtherFile(Exception):
    """A sound file that is no model. The argument is its kind, a key of `detect.OTHER_FILES`."""


_FLOAT_TYPES: dict[str, FloatType] = {"float32": "fp32", "float16": "fp16", "bfloat16": "bf16"}


def element_count(dims: Iterable[int]) -> int:
    count = 1
    for dim in dims:
        # The cap keeps a damaged list of dimensions from growing a huge integer.
        count = min(count * max(dim, 0), 1 << 63)
    return count


def float_type(elements_by_dtype: Mapping[str, int]) -> FloatType:
    """The precision that most weights are stored in; fp32 for a model that has none."""
    return _FLOAT_TYPES[max(_FLOAT_TYPES, key=lambda dtype: elements_by_dtype.get(dtype, 0))]
