"""Mistakes that an ONNX file shows, and that the real runtime then fails on."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from tests.harness import build, check, environment

SPEC = '[models.net]\npath = "net.onnx"\n[targets.t]\nruntime = "onnxruntime@1.32"\n'


def save(folder, op="Add", domain="", opsets=None, **options):
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [999]) for name in "xy")
    weight = numpy_helper.from_array(np.ones(999, "float32"), "w")
    node = helper.make_node(op, ["x", "w"], ["y"], domain=domain)
    imports = [helper.make_opsetid(*pair) for pair in ({"": 13} | (opsets or {})).items()]
    graph = helper.make_graph([node], "g", [x], [y], [weight])
    model = helper.make_model(graph, ir_version=8, opset_imports=imports)
    onnx.save(model, folder / "net.onnx", **options)


def cut_weights(folder):
    save(folder, save_as_external_data=True, location="net.data")
    (folder / "net.data").write_bytes(b"\0\0\x80?" * 25)


MISTAKES = {
    "missing-weights": cut_weights,
    "no-kernel/Add": lambda folder: save(folder, opsets={"": 6}),
    "model-too-new": lambda folder: save(folder, opsets={"ai.onnx.ml": 9}),
    "no-kernel/Mine": lambda folder: save(folder, "Mine", "my.ops", {"my.ops": 1}),
}


@pytest.mark.parametrize("code", MISTAKES)
def test_the_build_finds_it(tmp_path, code):
    MISTAKES[code](tmp_path)
    assert [one["code"] for one in check(tmp_path, SPEC)] == [code]


def test_whole_weights_and_the_runtimes_own_ops_pass(tmp_path):
    save(tmp_path, "BiasGelu", "com.microsoft", {"com.microsoft": 1}, save_as_external_data=True)
    assert check(tmp_path, SPEC) == []


@pytest.mark.runtime
@pytest.mark.parametrize("code", MISTAKES)
def test_the_runtime_really_fails_on_it(tmp_path, code):
    MISTAKES[code](tmp_path)
    folder = build(tmp_path, f'{SPEC}allow = ["{code}"]') / "t"
    script = "import deployment; deployment.net.load()"
    done = environment("onnxruntime").run(script, path=folder, cwd=tmp_path, check=False)
    assert "DeploymentError: t/net" in done.stderr
