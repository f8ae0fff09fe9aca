"""Repositories from `confc build`, on the real server."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest

from tests.harness import MODELS, TINY_OUTPUT, build, environment, graphs, published, tiny_input
from tests.harness.triton import Refused, serve

pytestmark = pytest.mark.runtime

ODD = 'a "b"\\n ??/ é {x}'
GRAPHS = {
    "lookup": """(int32[n,m] ids) => (float[n,m] y, float[n] total)
        <float[4] table = {0, 10, 20, 30}, int64[1] axis = {1}>
        { y = Gather (table, ids)  total = ReduceSum <keepdims = 0> (y, axis) }""",
    "text": "(string[n] s) => (string[n] t) { t = Identity (s) }",
    "scalar": "(float x, int64[2] k) => (float y, int64[2] j) { y = Neg (x)  j = Neg (k) }",
    "doubles": "(float[n,1] x) => (float[m,1] y) { y = Concat <axis = 0> (x, x) }",
    "odd": "(float[2] x) => (float[2] y) { y = Neg (x) }",
    "unranked": "(float[2,2] x) => (float[] y) { y = Neg (x) }",
}
SPEC = """
name = "model"
[defaults]
emit = ["triton"]
[models.lookup]
dims = { n = { min = 1, opt = 2, max = 4 }, m = { min = 1, opt = 3, max = 9 } }
triton.queue_delay = "2s"
warmup = true
[models.text]
dims.n = { min = 1, opt = 1, max = 2 }
warmup = true
[models.scalar]
warmup = true
[models.doubles]
triton = { max_batch = 2, queue_delay = "2s" }
[models.odd]
warmup = true
[models.unranked]
[models.silero]
[models.piper]
[models.no-device]
[models.paddle]
path = "tiny-pdmodel"
triton.max_batch = 4
[targets.ort]
runtime = "onnxruntime@1.32"
only = ["lookup", "text", "scalar", "doubles", "odd", "unranked", "silero", "piper", "no-device"]
path = "{model}.onnx"
models.no-device = { path = "odd.onnx", engine = "openvino" }
[targets.ov]
runtime = "openvino@2026.5"
only = ["paddle"]
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("triton")
    for name, text in GRAPHS.items():
        graph = (model := graphs.parse(text)).graph
        if name == "odd":
            graph.input[0].name = graph.node[0].input[0] = ODD
            graph.output[0].name = graph.node[0].output[0] = ODD * 2
        onnx.save(model, folder / f"{name}.onnx")
    (folder / "silero.onnx").symlink_to(published.silero())
    (folder / "piper.onnx").symlink_to(published.piper())
    shutil.copytree(MODELS / "tiny-pdmodel", folder / "tiny-pdmodel")
    generated = build(folder, SPEC)
    shutil.copytree(generated / "ov/triton", generated / "ort/triton", dirs_exist_ok=True)
    with serve(generated / "ort/triton", env={"CONFC_ROOT": folder}) as server:
        yield server


def at_once(server, model, feeds):
    def attempt(feed):
        try:
            return server.infer(model, feed)
        except Refused as error:
            return error

    with ThreadPoolExecutor(len(feeds)) as pool:
        return list(pool.map(attempt, feeds))


def ids(*rows):
    return {"ids": np.array(rows, "int32")}


def joins_and_splits_a_batch(server):
    one, three = at_once(server, "lookup", [ids([1, 2]), ids([3, 3], [0, 1], [2, 0])])
    assert (one["y"].tolist(), one["total"].tolist()) == ([[10, 20]], [[30]])
    assert three["total"].tolist() == [[60], [10], [20]]
    assert 4 in server.batches("lookup")


def pads_no_request(server):
    short, long = at_once(server, "lookup", [ids(*[[1]] * 4), ids(*[[1, 2, 3]] * 4)])
    assert (short["y"].tolist(), long["y"].tolist()) == ([[10]] * 4, [[10, 20, 30]] * 4)


def fails_a_bad_request_alone(server):
    good, bad = at_once(server, "lookup", [ids([1], [2], [3]), ids([99])])
    assert good["y"].tolist() == [[10], [20], [30]]
    assert "ort/lookup: " in bad.args[1] and "99" in bad.args[1]
    (empty,) = at_once(server, "paddle", [{"x": np.zeros((1, 3, 0, 8), "float32")}])
    assert empty.args[0] == 400 and "ov/paddle: the input 'x' is empty" in empty.args[1]


def counts_rows_before_a_split(server):
    feeds = [{"x": np.array([[n]], "float32")} for n in (1, 2)]
    answers = [one["y"].tolist() for one in at_once(server, "doubles", feeds)]
    assert answers == [[[1], [1]], [[2], [2]]]
    assert "Set triton.max_batch = 0" in server.log.read_text()


def serves_text_scalars_and_any_name(server):
    words = np.array([["naïve"], [""]], object)
    assert server.infer("text", {"s": words})["t"].tolist() == words.tolist()
    answer = server.infer("scalar", {"x": np.array([2], "float32"), "k": np.array([1, 2])})
    assert (answer["y"].tolist(), answer["j"].tolist()) == ([-2], [-1, -2])
    assert server.infer("odd", {ODD: np.ones(2, "float32")})[ODD * 2].tolist() == [-1, -1]
    assert server.infer("unranked", {"x": np.ones((2, 2), "float32")})["y"].shape == (2, 2)


def serves_models_that_can_not_be_batched(server):
    sound = {"input": np.zeros((1, 512), "float32"), "state": np.zeros((2, 1, 128), "float32")}
    answer = server.infer("silero", sound | {"sr": np.array([16000])})
    assert answer["output"][0, 0] < 0.1 and answer["stateN"].shape == (2, 1, 128)
    text = {"input": np.array([[1, 20, 0, 59, 2]]), "input_lengths": np.array([5])}
    speech = server.infer("piper", text | {"scales": np.array([0, 1, 0], "float32")})["output"]
    assert speech.size > 1000 and speech.std() > 0


def serves_another_runtime(server):
    (answer,) = server.infer("paddle", {"x": tiny_input()}).values()
    np.testing.assert_allclose(answer[0], TINY_OUTPUT, atol=1e-4)


def fails_the_load_of_a_model_whose_provider_is_missing(server):
    index = server.ask("/v2/repository/index", {})
    (failed,) = (one for one in index if one["state"] != "READY")
    assert failed["name"] == "no-device" and "OpenVINO" in failed["reason"]


def completes_nothing(server):
    lookup, silero = (server.ask(f"/v2/models/{name}/config") for name in ("lookup", "silero"))
    assert (lookup["max_batch_size"], silero["max_batch_size"]) == (4, 0)
    assert lookup["dynamic_batching"]["max_queue_delay_microseconds"] == 2_000_000
    assert "dynamic_batching" not in silero
    assert [one["name"] for one in silero["output"]] == ["output", "stateN"]
    assert [(one["kind"], one["count"]) for one in silero["instance_group"]] == [("KIND_CPU", 1)]
    assert lookup["model_warmup"][0]["batch_size"] == 2


def test_triton(server):
    """One test, so that parallel runs of the suite start one server."""
    joins_and_splits_a_batch(server)
    pads_no_request(server)
    fails_a_bad_request_alone(server)
    counts_rows_before_a_split(server)
    serves_text_scalars_and_any_name(server)
    serves_models_that_can_not_be_batched(server)
    serves_another_runtime(server)
    fails_the_load_of_a_model_whose_provider_is_missing(server)
    completes_nothing(server)


def test_a_numpy_that_triton_would_misread_fails_the_load(tmp_path):
    spec = f'models.net.path = "{MODELS}/tiny.onnx"\n'
    spec += 'targets.t = { runtime = "onnxruntime@1.32", emit = ["triton"] }'
    with serve(build(tmp_path, spec) / "t/triton", python=environment("onnxruntime")) as server:
        (model,) = server.ask("/v2/repository/index", {})
    assert 'Install "numpy<2"' in model["reason"]
