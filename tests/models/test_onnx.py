"""The ONNX reader against the `onnx` package."""

import io
import tracemalloc
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from confc.models import Tensor, read_model
from tests.harness import MODELS, graphs, ppocr


def assert_agrees(path):
    model = onnx.load(path, load_external_data=False)
    weights = {weight.name for weight in model.graph.initializer}
    inputs = tuple(
        Tensor(
            value.name,
            helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type).name,
            tuple(
                dim.dim_value if dim.HasField("dim_value") else -1
                for dim in value.type.tensor_type.shape.dim
            ),
        )
        for value in model.graph.input
        if value.name not in weights
    )
    info = read_model(path)
    assert info.format == "onnx"
    assert [tensor[:3] for tensor in info.inputs] == [tensor[:3] for tensor in inputs]
    assert info.output_names == tuple(value.name for value in model.graph.output)
    assert info.ops == {node.op_type for node in model.graph.node}
    assert info.facts.ir_version == model.ir_version
    assert info.facts.opset == next(o.version for o in model.opset_import if not o.domain)


def value(name, dtype=TensorProto.FLOAT, shape=(1,)):
    return helper.make_tensor_value_info(name, dtype, shape)


def graph(nodes, inputs=(), weights=()):
    return helper.make_graph(nodes, "g", list(inputs), [value("y")], list(weights))


def node(op, **attributes):
    return helper.make_node(op, ["x"], ["y"], **attributes)


def saved(folder, graph, **options):
    onnx.save(helper.make_model(graph, **options), folder / "m.onnx")
    return folder / "m.onnx"


@pytest.mark.parametrize("name", ["tiny.onnx", "tiny-opset18.onnx"])
def test_small_models(name):
    assert_agrees(MODELS / name)


@pytest.mark.runtime
@pytest.mark.parametrize("name", ["det", "rec", "cls"])
def test_published_models(name):
    assert_agrees(ppocr()[name].onnx)


def test_every_type_and_kind_of_dimension(tmp_path):
    inputs = [value(f"输入{code}", code, ["batch", 0, None, -1, 2**40]) for code in range(1, 17)]
    assert_agrees(saved(tmp_path, graph([node("Relu")], [*inputs, value("scalar", shape=[])])))


def test_a_weight_among_the_inputs_is_no_input(tmp_path):
    weight = helper.make_tensor("w", TensorProto.FLOAT, [1], [1.0])
    path = saved(tmp_path, graph([node("Relu")], [value("w"), value("x")], [weight]))
    assert [tensor.name for tensor in read_model(path).inputs] == ["x"]


def test_inputs_of_unknown_rank(tmp_path):
    sequence = helper.make_tensor_sequence_value_info("s", TensorProto.FLOAT, [1])
    path = saved(tmp_path, graph([node("Relu")], [value("x", shape=None), sequence]))
    assert read_model(path).inputs == (
        Tensor("x", "float32", None),
        Tensor("s", container="sequence"),
    )


def test_ops_of_subgraphs_and_functions(tmp_path):
    loop = node("Loop", body=graph([node("Tanh")]))
    branch = node("If", then_branch=graph([loop]), else_branch=graph([node("Abs")]))
    opsets = [helper.make_opsetid("mine", 7), helper.make_opsetid("ai.onnx", 17)]
    function = helper.make_function("mine", "F", ["x"], ["y"], [node("Erf")], opsets)
    info = read_model(saved(tmp_path, graph([branch]), functions=[function], opset_imports=opsets))
    assert info.ops == {"If", "Loop", "Tanh", "Abs", "Erf"}
    assert info.facts.opset == 17


@pytest.mark.parametrize(
    "op", ["DequantizeLinear", "DynamicQuantizeLinear", "QLinearConv", "MatMulInteger", "Conv"]
)
def test_quantized(tmp_path, op):
    assert read_model(saved(tmp_path, graph([node(op)]))).quantized == (op != "Conv")


@pytest.mark.parametrize("in_constant", [False, True])
def test_float_type_is_that_of_most_elements(tmp_path, in_constant):
    weights = [numpy_helper.from_array(np.zeros(3, np.float32), name) for name in "abc"]
    large = numpy_helper.from_array(np.zeros((4, 4), np.float16), "w")
    nodes = [node("Constant", value=large)] if in_constant else []
    path = saved(tmp_path, graph(nodes, weights=weights if in_constant else [*weights, large]))
    assert read_model(path).facts.float_type == "fp16"


def test_external_data(tmp_path):
    weight = numpy_helper.from_array(np.zeros(1000, np.float32), "w")
    model = helper.make_model(graph([node("Relu")], weights=[weight]))
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="m.data")
    assert read_model(tmp_path / "m.onnx").facts.external_data.keys() == {"m.data"}


def test_two_gigabytes_of_weights_are_not_read(tmp_path, monkeypatch):
    graphs.write_two_gigabytes(path := tmp_path / "large.onnx")
    assert path.stat().st_size > 2_000_000_000

    reads = []

    class Counting(io.FileIO):
        def read(self, size=-1):
            reads.append(len(data := super().read(size)))
            return data

    monkeypatch.setattr(Path, "open", lambda self, mode: Counting(self))
    tracemalloc.start()
    info = read_model(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert info.inputs == (Tensor("x", "float32", (-1, 3, -1, -1), ("n", None, "h", "w")),)
    assert info.facts.float_type == "fp16"
    assert 0 < sum(reads) < 10_000_000
    assert peak < 5_000_000


def test_the_signature_has_defaults_optionals_and_containers(tmp_path):
    floats = helper.make_tensor_type_proto(TensorProto.FLOAT, ["n"])
    maybe = helper.make_value_info("maybe", helper.make_optional_type_proto(floats))
    table = helper.make_value_info("table", helper.make_map_type_proto(TensorProto.INT64, floats))
    weight = helper.make_tensor("w", TensorProto.FLOAT, [1], [1.0])
    whole = graph([node("Relu")], [value("w"), maybe, table], [weight])
    info = read_model(saved(tmp_path, whole))
    assert info.inputs == (
        Tensor("maybe", "float32", (-1,), ("n",), optional=True),
        Tensor("table", container="map"),
    )
    assert info.defaulted == (Tensor("w", "float32", (1,), optional=True),)
    assert info.outputs == (Tensor("y", "float32", (1,)),)
    assert read_model(saved(tmp_path, whole, ir_version=3)).defaulted == ()
