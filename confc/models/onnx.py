"""ONNX models. The field numbers are those of onnx/onnx.proto."""

import re
from collections.abc import Iterable

from confc.models.info import Graph, ModelFacts, ModelInfo, Tensor, float_type
from confc.models.onnx_graph import GRAPH_INPUT, GRAPH_OUTPUT, Walk, opsets_of
from confc.models.onnx_values import declared
from confc.models.protobuf import Message
from confc.models.view import CutShort, Damaged, FileView

_MODEL_IR, _MODEL_GRAPH, _MODEL_OPSET, _MODEL_FUNCTION = 1, 7, 8, 25
_BUILT_IN_DOMAIN = re.compile(r"|ai\.onnx(\.ml|\.preview.*)?|com\.(microsoft|ms)(\..*)?")
_QUANTIZED_OP = re.compile(r"[Qq]uantize|^QLinear|Integer|^Q(Gemm|Attention|Ordered)|NBits$")


def custom_ops(ops: Iterable[tuple[str, str]]) -> tuple[str, ...]:
    """Of these domains and ops, those that are neither ONNX's nor ONNX Runtime's."""
    return tuple(sorted(f"{at}:{op}" for at, op in ops if not _BUILT_IN_DOMAIN.fullmatch(at)))


def is_quantized(ops: Iterable[tuple[str, str]]) -> bool:
    return any(_QUANTIZED_OP.search(op) for _, op in ops)


def _branches_read_output(walk: Walk, ends: list[tuple[int, Tensor]]) -> bool:
    given = {tensor.name for side, tensor in ends if side == GRAPH_OUTPUT}
    for _, source, copy in reversed(walk.copies):
        given.update([source] if copy in given else ())
    given -= {tensor.name for side, tensor in ends if side == GRAPH_INPUT}
    return any(name.encode() in walk.branches_read for name in given)


def read(view: FileView) -> ModelInfo:
    model = Message(view, 0, view.size)
    opsets, ir_version = opsets_of(model.children(_MODEL_OPSET)), model.integer(_MODEL_IR)
    if (graph := model.child(_MODEL_GRAPH)) is None:
        raise Damaged("it holds no graph")
    if not opsets and ir_version >= 3:
        raise CutShort("the list of opsets, which follows the graph, is missing")
    # Before IR 3 the opset was implied. A model of other domains alone has none.
    opset = opsets.get("", 0) if opsets else 1

    walk = Walk(model.children(_MODEL_FUNCTION))
    body = walk.model(graph, opsets)
    ends = [(side, declared(value)) for side, value in graph.messages(GRAPH_INPUT, GRAPH_OUTPUT)]
    listed = [tensor for side, tensor in ends if side == GRAPH_INPUT]
    inputs = [tensor for tensor in listed if tensor.name not in walk.weights]
    # Before IR 4 every weight had to be listed among the inputs, and none could be fed.
    defaulted = [tensor for tensor in listed if tensor.name in walk.weights and ir_version >= 4]
    return ModelInfo(
        format="onnx",
        version=f"IR {ir_version}, opset {opset}",
        inputs=tuple(inputs),
        defaulted=tuple(tensor._replace(optional=True) for tensor in defaulted),
        outputs=tuple(tensor for side, tensor in ends if side == GRAPH_OUTPUT),
        ops=frozenset(op for _, op in walk.ops),
        quantized=is_quantized(walk.ops),
        facts=ModelFacts(
            ir_version=ir_version,
            opset=opset,
            ml_opset=opsets.get("ai.onnx.ml", 0),
            custom_ops=custom_ops(walk.ops - {key[:2] for key in walk.functions}),
            recasts_half=any(
                use.name in ("Cast", "CastLike") and {*use.inputs, *use.outputs} == {"float16"}
                for use in body.uses
            ),
            branches_read_output=_branches_read_output(walk, ends),
            external_data=dict(sorted(walk.external.items())),
            float_type=float_type(walk.elements),
        ),
        graph=Graph(
            uses={use: node for use, node in reversed(body.uses.items()) if use not in walk.calls},
            dead={use: node for use, node in walk.dead.items() if use not in walk.calls},
            calls={use: node for use, node in reversed(body.uses.items()) if use in walk.calls},
            unused_inputs=tuple(t.name for t in inputs if t.name.encode() not in walk.read),
            copies=tuple(walk.copies),
            nodes=tuple(walk.nodes),
            listed_inputs=tuple(tensor.name for tensor in listed),
        ),
    )
