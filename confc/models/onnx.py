"""ONNX models. The field numbers are those of onnx/onnx.proto."""

import re
from collections import Counter
from dataclasses import dataclass, field

from confc.models import detect
from confc.models.info import ModelFacts, ModelInfo, Tensor, element_count, float_type
from confc.models.protobuf import Message
from confc.models.view import CutShort, Damaged, FileView

_MODEL_IR, _MODEL_GRAPH, _MODEL_OPSET, _MODEL_FUNCTION = 1, 7, 8, 25
_OPSET_DOMAIN, _OPSET_VERSION = 1, 2
_FUNCTION_NODE, _FUNCTION_DOMAIN = 7, 10
_GRAPH_NODE, _GRAPH_WEIGHT, _GRAPH_INPUT, _GRAPH_OUTPUT, _GRAPH_SPARSE_WEIGHT = 1, 5, 11, 12, 15
_NODE_OP, _NODE_ATTRIBUTE, _NODE_DOMAIN = 4, 5, 7
_ATTRIBUTE_TENSORS, _ATTRIBUTE_GRAPHS = (5, 10), (6, 11)
_TENSOR_DIMS, _TENSOR_DTYPE, _TENSOR_NAME, _TENSOR_EXTERNAL = 1, 2, 8, 13
_SPARSE_VALUES = 1
_ENTRY_KEY, _ENTRY_VALUE = 1, 2
_VALUE_NAME, _VALUE_TYPE = 1, 2
_TYPE_TENSOR, _TYPE_SEQUENCE, _TYPE_MAP, _TYPE_OPTIONAL, _ELEMENT = 1, 4, 5, 9, 1
_TYPE_DTYPE, _TYPE_SHAPE, _SHAPE_DIM, _DIM_VALUE, _DIM_NAME = 1, 2, 1, 1, 2

_DTYPES = detect.numbered_types("onnx")
_BUILT_IN_DOMAIN = re.compile(r"ai\.onnx(\.ml|\.preview.*)?|com\.(microsoft|ms)(\..*)?")
_QUANTIZED_OP = re.compile(r"[Qq]uantize|^QLinear|Integer|^Q(Gemm|Attention|Ordered)|NBits$")


@dataclass
class _Contents:
    """What has been met so far, in the main graph and in those nested in it."""

    ops: set[str] = field(default_factory=set)
    elements: Counter[str] = field(default_factory=Counter)
    external: dict[str, int] = field(default_factory=dict)  # the least size of each file
    foreign: set[tuple[str, str]] = field(default_factory=set)  # ops outside the default domain
    subgraphs: list[Message] = field(default_factory=list)

    def add_graph(self, graph: Message) -> set[str]:
        """Returns the names of the graph's weights."""
        weights = set()
        for number, value in graph.messages(_GRAPH_NODE, _GRAPH_WEIGHT, _GRAPH_SPARSE_WEIGHT):
            if number == _GRAPH_NODE:
                self.add_node(value)
            elif number == _GRAPH_WEIGHT:
                weights.add(self.add_tensor(value))
            else:
                weights.update(map(self.add_tensor, value.children(_SPARSE_VALUES)))
        return weights

    def add_node(self, node: Message) -> None:
        for number, value in node.messages(_NODE_OP, _NODE_ATTRIBUTE, _NODE_DOMAIN):
            if number == _NODE_OP:
                self.ops.add(value.text())
            elif number == _NODE_DOMAIN:
                if domain := value.text():
                    self.foreign.add((domain, node.string(_NODE_OP)))
            else:
                self.add_attribute(value)

    def add_attribute(self, attribute: Message) -> None:
        for number, value in attribute.messages(*_ATTRIBUTE_TENSORS, *_ATTRIBUTE_GRAPHS):
            if number in _ATTRIBUTE_TENSORS:  # Paddle2ONNX keeps every weight in a Constant
                self.add_tensor(value)
            else:
                self.subgraphs.append(value)

    def add_tensor(self, tensor: Message) -> str:
        name, dtype = "", ""
        dims: list[int] = []
        place: dict[str, str] = {}
        wanted = _TENSOR_DIMS, _TENSOR_DTYPE, _TENSOR_NAME, _TENSOR_EXTERNAL
        for number, value in tensor.fields(*wanted):
            if number == _TENSOR_DIMS:
                dims += [value] if isinstance(value, int) else value.unpacked()
            elif isinstance(value, int):
                if number == _TENSOR_DTYPE:
                    dtype = _DTYPES.get(value, "")
            elif number == _TENSOR_NAME:
                name = value.text()
            elif number == _TENSOR_EXTERNAL:
                place[value.string(_ENTRY_KEY)] = value.string(_ENTRY_VALUE)
        if file := place.get("location"):
            numbers = (place.get(key, "") for key in ("offset", "length"))
            end = sum(int(text) for text in numbers if re.fullmatch("[0-9]{1,19}", text))
            self.external[file] = max(self.external.get(file, 0), end)
        self.elements[dtype] += element_count(dims)
        return name


def read(view: FileView) -> ModelInfo:
    model = Message(view, 0, view.size)
    opsets = {
        entry.string(_OPSET_DOMAIN) or "ai.onnx": entry.integer(_OPSET_VERSION)
        for entry in model.children(_MODEL_OPSET)
    }
    ir_version = model.integer(_MODEL_IR)
    if (graph := model.child(_MODEL_GRAPH)) is None:
        raise Damaged("it holds no graph")
    if not opsets and ir_version >= 3:
        raise CutShort("the list of opsets, which follows the graph, is missing")

    contents = _Contents()
    weights = contents.add_graph(graph)
    defined = set()
    for function in model.children(_MODEL_FUNCTION):
        defined.add(function.string(_FUNCTION_DOMAIN))
        for node in function.children(_FUNCTION_NODE):
            contents.add_node(node)
    while contents.subgraphs:
        contents.add_graph(contents.subgraphs.pop())

    # Before IR 3 the opset was implied. A model of other domains alone has none.
    opset = opsets.get("ai.onnx", 0) if opsets else 1
    inputs = list(map(_declared, graph.children(_GRAPH_INPUT)))
    # Before IR 4 every weight had to be listed among the inputs, and none could be fed.
    defaulted = [tensor for tensor in inputs if tensor.name in weights and ir_version >= 4]
    foreign = (pair for pair in contents.foreign if not _BUILT_IN_DOMAIN.fullmatch(pair[0]))
    custom = (f"{domain}:{op}" for domain, op in foreign if domain not in defined)
    return ModelInfo(
        format="onnx",
        version=f"IR {ir_version}, opset {opset}",
        inputs=tuple(tensor for tensor in inputs if tensor.name not in weights),
        defaulted=tuple(tensor._replace(optional=True) for tensor in defaulted),
        outputs=tuple(map(_declared, graph.children(_GRAPH_OUTPUT))),
        ops=frozenset(contents.ops),
        quantized=any(map(_QUANTIZED_OP.search, contents.ops)),
        facts=ModelFacts(
            ir_version=ir_version,
            opset=opset,
            ml_opset=opsets.get("ai.onnx.ml", 0),
            custom_ops=tuple(sorted(custom)),
            external_data=dict(sorted(contents.external.items())),
            float_type=float_type(contents.elements),
        ),
    )


def _declared(value: Message) -> Tensor:
    """An input or an output."""
    kind = value.child(_VALUE_TYPE)
    inner = kind and kind.child(_TYPE_OPTIONAL, _ELEMENT)
    found, kind = Tensor(value.string(_VALUE_NAME), optional=bool(inner)), inner or kind
    if kind and kind.child(_TYPE_SEQUENCE):
        return found._replace(container="sequence")
    if kind and kind.child(_TYPE_MAP):
        return found._replace(container="map")
    if not (tensor := kind and kind.child(_TYPE_TENSOR)):
        return found
    found = found._replace(dtype=_DTYPES.get(tensor.integer(_TYPE_DTYPE), ""))
    if (shape := tensor.child(_TYPE_SHAPE)) is None:
        return found
    dims = list(shape.children(_SHAPE_DIM))
    sizes = tuple(max(dim.integer(_DIM_VALUE, -1), -1) for dim in dims)
    names = tuple(dim.string(_DIM_NAME) or None for dim in dims)
    return found._replace(shape=sizes, dim_names=names if any(names) else ())
