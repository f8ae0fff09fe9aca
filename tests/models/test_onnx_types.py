"""How the ONNX reader follows types through a graph."""

import random

import onnx
import pytest
from onnx import TensorProto, helper

from confc.models import ModelError, read_model
from confc.models.onnx_values import DTYPES
from tests import corpus
from tests.harness import MODELS, graphs, samples


def read(folder, model):
    onnx.save(graphs.parse(model) if isinstance(model, str) else model, folder / "m.onnx")
    return read_model(folder / "m.onnx")


def types_at(info, op):
    return {(use.inputs, use.outputs) for use in info.graph.uses if use.op == op}


def compare_with_onnx(folder, model):
    """Whether the reader knows the type of each result. None may differ from onnx's."""
    inferred = onnx.shape_inference.infer_shapes(model).graph
    values = *inferred.value_info, *inferred.output
    right = {value.name: DTYPES.get(value.type.tensor_type.elem_type) for value in values}
    model.graph.ClearField("value_info")
    for value in model.graph.output:
        value.ClearField("type")
    results = {}
    for number, node in enumerate(model.graph.node):
        node.name = f"node {number}"
        results[node.name] = node.output
    known = []
    for use, name in read(folder, model).graph.uses.items():
        for result, ours in zip(results.get(name, ()), use.outputs, strict=False):
            if right.get(result):
                assert ours in ("?", right[result]), (use, right[result])
                known.append(ours != "?")
    return known


def test_a_small_model_agrees_with_onnx(tmp_path):
    assert compare_with_onnx(tmp_path, onnx.load(MODELS / "tiny.onnx")) == [True] * 5


@pytest.mark.runtime
def test_onnxs_own_models_agree_with_onnx(tmp_path):
    known = [
        one for path in corpus.models() for one in compare_with_onnx(tmp_path, onnx.load(path))
    ]
    assert sum(known) > 0.98 * len(known) > 4000


def test_a_loop_gives_its_body_types_and_takes_its_results(tmp_path):
    info = read(
        tmp_path,
        """(int64 count, double[1] x, int8[1] outer) => (y) {
            last, every = Loop(count, "", x) <body = b (step, go, carried) => (again, next, each) {
                again = Identity(go)  next = Neg(carried)  each = Abs(outer)
            }>
            y = Pow(last, every)
        }""",
    )
    assert types_at(info, "Neg") == {(("float64",), ("float64",))}
    assert types_at(info, "Identity") == {(("bool",), ("bool",))}
    assert types_at(info, "Pow") == {(("float64", "int8"), ("float64",))}


def test_a_sequence_keeps_the_type_of_its_items(tmp_path):
    text = "(int16[1] x, int64 i) => (y) { s = SequenceConstruct(x)  y = SequenceAt(s, i) }"
    assert types_at(read(tmp_path, text), "SequenceAt") == {(("seq(int16)", "int64"), ("int16",))}


def test_each_call_of_a_function_has_its_own_types(tmp_path):
    info = read(
        tmp_path,
        """(float[1] a, int32[1] b) => (y) {
            c = my.F(a)  d = my.F(b)  e = my.G(d)  y = Pow(c, d, e)
        }
        <domain: "my", opset_import: ["": 14]> F (x) => (y) { y = Relu(x) }""",
    )
    assert types_at(info, "Relu") == {(("float32",), ("float32",)), (("int32",), ("int32",))}
    assert {use.opset for use in info.graph.uses if use.op == "Relu"} == {14}
    assert types_at(info, "Pow") == {(("float32", "int32", "?"), ("float32",))}
    assert info.facts.custom_ops == ("my:G",)


def test_a_type_that_a_functions_caller_chooses_is_unknown(tmp_path):
    info = read(
        tmp_path,
        """(float[1] a) => (y) { y = my.F<kind = 7>(a) }
        <domain: "my", opset_import: ["": 13]>
        F <kind> (x) => (y) { y = Cast<to: int = @kind>(x) }""",
    )
    assert types_at(info, "Cast") == {(("float32",), ("?",))}


def test_a_function_that_calls_itself_ends(tmp_path):
    text = """(float[1] a) => (y) { y = my.F(a) }
        <domain: "my", opset_import: ["": 13]> F (x) => (y) { z = Neg(x)  y = my.F(z) }"""
    assert read(tmp_path, text).ops == {"F", "Neg"}


def test_functions_that_each_call_the_next_twice_do_not_multiply(tmp_path):
    head = '<domain: "my", opset_import: ["": 13]>'
    calls = [
        f"{head} F{n} (x) => (y) {{ z = my.F{n + 1}(x) y = my.F{n + 1}(z) }}" for n in range(60)
    ]
    last = f"{head} F60 (x) => (y) {{ y = Neg(x) }}"
    info = read(tmp_path, "\n".join(["(int8[1] a) => (y) { y = my.F0(a) }", *calls, last]))
    assert types_at(info, "Neg") == {(("int8",), ("int8",))}


def nested(depth):
    """In bytes, since protobuf refuses to nest so deep."""

    def field(number, data):
        return graphs.field(number, len(data)) + data

    result = field(
        12, helper.make_tensor_value_info("y", TensorProto.FLOAT, []).SerializeToString()
    )
    graph = field(1, helper.make_node("Neg", ["x"], ["y"]).SerializeToString()) + result
    for _ in range(depth):
        branch = field(5, field(1, b"then_branch") + field(6, graph))
        graph = field(1, helper.make_node("If", ["x"], ["y"]).SerializeToString() + branch) + result
    return b"\x08\x08" + field(7, graph) + field(8, helper.make_opsetid("", 13).SerializeToString())


def test_nesting_has_a_limit(tmp_path):
    (path := tmp_path / "m.onnx").write_bytes(nested(100))
    assert {use.op for use in read_model(path).graph.uses} == {"If", "Neg"}
    path.write_bytes(nested(5000))
    with pytest.raises(ModelError, match="nested more than 100 deep"):
        read_model(path)


@pytest.mark.parametrize("name", ["in-branch", "in-function", "pad-wrap", "sequence-output"])
def test_a_damaged_graph_is_read_or_refused(tmp_path, name):
    path, rng, outcomes = graphs.save(name, tmp_path), random.Random(name), set()
    data = path.read_bytes()
    for _ in range(300):
        path.write_bytes(samples.mutated(data, rng))
        try:
            outcomes.add(read_model(path).format)
        except ModelError:
            outcomes.add("refused")
    assert outcomes == {"onnx", "refused"}
