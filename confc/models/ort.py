"""ONNX Runtime's own format. The slots are those of its core/flatbuffers/schema/ort.fbs."""

from collections import Counter

from confc.models import detect, flatbuffer
from confc.models.flatbuffer import Table
from confc.models.info import Graph, ModelFacts, ModelInfo, OpUse, Tensor, element_count, float_type
from confc.models.onnx import custom_ops, is_quantized
from confc.models.view import Damaged, FileView

_SESSION_VERSION, _SESSION_MODEL = 0, 1
_MODEL_IR, _MODEL_GRAPH = 0, 7
_GRAPH_WEIGHTS, _GRAPH_VALUES, _GRAPH_NODES, _GRAPH_INPUTS, _GRAPH_OUTPUTS = 0, 1, 2, 5, 6
_NODE_NAME, _NODE_DOMAIN, _NODE_SINCE, _NODE_OP, _NODE_ATTRIBUTES = 0, 2, 3, 5, 10
_ATTRIBUTE_GRAPH = 7
_TENSOR_NAME, _TENSOR_DIMS, _TENSOR_DTYPE, _TENSOR_DATA = 0, 2, 3, 4
_VALUE_NAME, _VALUE_TYPE, _TYPE_KIND, _TYPE_VALUE = 0, 2, 1, 2
_SEQUENCE, _MAP = 2, 3
_TYPE_DTYPE, _TYPE_SHAPE, _SHAPE_DIMS, _DIM_VALUE = 0, 1, 0, 0
_SIZE_KIND, _SIZE_NUMBER, _SIZE_NAME, _IS_NUMBER = 0, 1, 2, 1

_DTYPES = detect.numbered_types("onnx")


def read(view: FileView) -> ModelInfo:
    session = flatbuffer.root(view, 0, view.size)
    version, model = session.string(_SESSION_VERSION), session.table(_SESSION_MODEL)
    if not model or not (graph := model.table(_MODEL_GRAPH)):
        raise Damaged("it holds no graph")
    uses: dict[OpUse, str] = {}
    elements: Counter[str] = Counter()
    graphs = [graph]
    while graphs:
        current = graphs.pop()
        for weight in current.tables(_GRAPH_WEIGHTS):
            weight.step_over(_TENSOR_DATA)
            dtype = _DTYPES.get(weight.integer(_TENSOR_DTYPE), "")
            elements[dtype] += element_count(weight.integers(_TENSOR_DIMS, "q"))
        for node in current.tables(_GRAPH_NODES):
            # The runtime that wrote the file had a kernel for these types, so they are left out.
            op = node.string(_NODE_DOMAIN), node.string(_NODE_OP), node.integer(_NODE_SINCE)
            uses.setdefault(OpUse(*op, (), ()), node.string(_NODE_NAME))
            inner = (item.table(_ATTRIBUTE_GRAPH) for item in node.tables(_NODE_ATTRIBUTES))
            graphs += filter(None, inner)

    ops = {(use.domain, use.op) for use in uses}
    values = {value.string(_VALUE_NAME): value for value in graph.tables(_GRAPH_VALUES)}
    weights = {weight.string(_TENSOR_NAME) for weight in graph.tables(_GRAPH_WEIGHTS)}
    inputs, outputs = (
        [_declared(name, values.get(name)) for name in graph.strings(side)]
        for side in (_GRAPH_INPUTS, _GRAPH_OUTPUTS)
    )
    can_be_fed = weights if model.integer(_MODEL_IR, "q") >= 4 else ()
    return ModelInfo(
        format="ort",
        version=f"ORT format {version}",
        inputs=tuple(tensor for tensor in inputs if tensor.name not in weights),
        defaulted=tuple(t._replace(optional=True) for t in inputs if t.name in can_be_fed),
        outputs=tuple(outputs),
        ops=frozenset(op for _, op in ops),
        quantized=is_quantized(ops),
        facts=ModelFacts(
            converter=version, custom_ops=custom_ops(ops), float_type=float_type(elements)
        ),
        graph=Graph(uses),
    )


def _declared(name: str, value: Table | None) -> Tensor:
    kind = value and value.table(_VALUE_TYPE)
    if not kind or not (tensor := kind.table(_TYPE_VALUE)):
        return Tensor(name)
    if (code := kind.integer(_TYPE_KIND, "B")) in (_SEQUENCE, _MAP):
        return Tensor(name, container="map" if code == _MAP else "sequence")
    dtype = _DTYPES.get(tensor.integer(_TYPE_DTYPE), "")
    if not (shape := tensor.table(_TYPE_SHAPE)):
        return Tensor(name, dtype)
    dims = [dim.table(_DIM_VALUE) for dim in shape.tables(_SHAPE_DIMS)]
    names = tuple((dim.string(_SIZE_NAME) or None) if dim else None for dim in dims)
    return Tensor(name, dtype, tuple(map(_size, dims)), names if any(names) else ())


def _size(dim: Table | None) -> int:
    fixed = dim and dim.integer(_SIZE_KIND, "b") == _IS_NUMBER
    return max(dim.integer(_SIZE_NUMBER, "q"), -1) if dim and fixed else -1
