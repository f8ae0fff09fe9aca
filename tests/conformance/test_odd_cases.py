"""What needs a model or a moment that the scenarios do not have."""

import shutil

import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser

from tests.conformance import models
from tests.conformance.hosts import HOSTS
from tests.harness import build, compile_cpp, environment, onnxruntime_flags, run, spec

pytestmark = pytest.mark.runtime
ANSWER = """
import app
try:
    print(app.net.load().run({"x": [[1, 2, 3, 4]]})[0].ravel()[:4].tolist())
except app.DeploymentError as error:
    print(error)
"""
LOAD = """
#include "app.hpp"
int main() try { app::net::Load(); }
catch (const app::DeploymentError& e) { std::cout << e.what(); }
"""
# The handler is called as the runtime is done, and before its outputs are copied.
CLOSE = """
import signal, sys, app
model = app.net.load()
signal.signal(signal.SIGTERM, lambda *_: model.close())

def interrupt(frame, event, _):
    if frame.f_code.co_name == "_copy_out":
        sys.setprofile(None)
        signal.alarm(30)
        signal.raise_signal(signal.SIGTERM)

sys.setprofile(interrupt)
print(model.run({"x": [[0, 0, 0, 0]]})[1].tolist(), model.native)
"""
FORK = """
import os, signal, sys, numpy as np, app
model, good = app.net.load(threads=2), {"x": np.zeros((1, 3, 8, 8))}
try:
    model.run({"x": np.zeros((1, 3, 4, 4))})
except app.DeploymentError as error:
    kept = error
model.run(good)
if not os.fork():
    signal.alarm(30)
    del kept
    sys.exit(int(model.run(good)[0].any()))
print(os.wait()[1])
"""


def built(folder, host, path):
    """A function that runs a script on the model's loader, and gives the last line printed."""
    host = HOSTS[host]
    out = build(folder, spec(host.runtime, host.settings, [path])) / "t"
    python = environment(host.environment)
    return lambda script=ANSWER: python.run(script, path=out).stdout.splitlines()[-1]


def copied(folder, host):
    """The program and the weights of a copy of the model `affine`."""
    form = HOSTS[host].form
    shutil.copytree(models.folder(form) / "affine", folder / "model")
    return [folder / "model" / name for name in models.FILES[form]]


def saved(folder, text, weights=None, **options):
    model = parser.parse_model(f'<ir_version: 8, opset_import: ["": 15]> g {text}')
    for name, value in (weights or {}).items():
        model.graph.initializer.append(numpy_helper.from_array(value.astype("float32"), name))
    onnx.save(model, folder / "model.onnx", save_as_external_data=True, **options)
    return folder / "model.onnx"


def refusals(folder, path):
    """A function that gives what each language says of the ONNX model, if it does not load."""
    out = build(folder, spec("onnxruntime@1.32", "", [path])) / "t"
    program = compile_cpp(LOAD, folder / "main", *onnxruntime_flags(), include=[out])
    python = environment("onnxruntime")
    return lambda: (python.run(ANSWER, path=out).stdout.strip(), run([program]).stdout)


def test_a_bias_of_zeros_in_a_file_of_its_own(tmp_path):
    text = """(float[1, 4] x) => (float[1, 256] y)
        { s = MatMul (x, v) t = MatMul (s, w) y = Add (t, b) }"""
    weights = {"v": np.ones((4, 128)), "w": np.ones((128, 256)), "b": np.zeros(256)}
    path = saved(tmp_path, text, weights, all_tensors_to_one_file=False, size_threshold=0)
    answer = refusals(tmp_path, path)
    assert answer() == (str([1280.0] * 4), "")
    (tmp_path / "w").write_bytes(bytes(128 * 256 * 4))
    assert all("ends in zeros" in said for said in answer())


def test_a_download_that_lacks_only_its_last_tensors(tmp_path):
    text = """(float[1, 4] x) => (float[1, 256] y)
        { s = MatMul (x, v) t = MatMul (s, w) u = Mul (t, a) y = Add (u, b) }"""
    weights = {"v": np.ones((4, 64)), "w": np.ones((64, 256)), "a": np.ones(256), "b": np.ones(256)}
    path, data = (
        saved(tmp_path, text, weights, location="data", size_threshold=0),
        tmp_path / "data",
    )
    answer, whole = refusals(tmp_path, path), data.read_bytes()
    data.write_bytes(whole[:-2048] + bytes(2048))  # two whole tensors, which may be meant
    assert answer() == (str([0.0] * 4), "")
    data.write_bytes(whole[:-3000] + bytes(3000))
    assert all("ends in zeros" in said for said in answer())


def test_an_input_of_bfloat16_takes_numbers_by_their_values(tmp_path):
    path = saved(tmp_path, "(bfloat16[1, 4] x) => (float[1, 4] y) { y = Cast <to = 1> (x) }")
    assert built(tmp_path, "openvino-onnx", path)() == "[1.0, 2.0, 3.0, 4.0]"


def test_a_signal_handler_closes_the_model_that_its_thread_is_running(tmp_path):
    program, _ = copied(tmp_path, "openvino-xml")
    assert built(tmp_path, "openvino-xml", program)(CLOSE) == "[[0.0, 0.0, 0.0, 0.0]] None"


def test_a_fork_after_an_error_inside_the_graph(tmp_path):
    program = models.folder("openvino") / "picky" / "model.xml"
    assert built(tmp_path, "openvino-xml", program)(FORK) == "0"
