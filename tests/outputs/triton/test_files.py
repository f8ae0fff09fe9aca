"""What no server here can load: Triton's own onnxruntime backend, and instances on a GPU."""

import shutil

import onnx
import pytest

from tests.harness import MODELS, assert_ruff_passes, build, check, environment, graphs

TARGET = """
[models.net]
path = "net.onnx"
[targets.t]
runtime = "onnxruntime@1.32"
emit = ["triton"]
"""
PARSE = """
import json, sys
from google.protobuf import json_format, text_format
from tritonclient.grpc import model_config_pb2
config = text_format.Parse(open(sys.argv[1]).read(), model_config_pb2.ModelConfig())
print(json.dumps(json_format.MessageToDict(config, preserving_proto_field_name=True)))
"""


def built(tmp_path, lines, graph=None):
    shutil.copy(MODELS / "tiny.onnx", tmp_path / "net.onnx")
    if graph:
        onnx.save(graphs.parse(graph), tmp_path / "net.onnx")
    return build(tmp_path, TARGET + lines) / "t/triton/net"


def parsed(folder):
    return environment("triton").json(PARSE, folder / "config.pbtxt")


@pytest.mark.parametrize(
    ("ends", "dims", "expected"),
    [
        ("(float[n,m] x) => (float[n,m] y)", "dims.n = { min = 1, opt = 2, max = 6 }", 6),
        ("(float[n,m] x) => (float[n,m] y)", "dims.m = 3", 0),
        ("(float[n,2] x) => (float[k,2] y)", "dims.n = { min = 1, opt = 2, max = 6 }", 0),
        ("(float[n,n] x) => (float[n,n] y)", "dims.n = { min = 1, opt = 2, max = 6 }", 0),
        ("(float[?,2] x) => (float[?,2] y)", "inputs.x.shape = [6, 2]", 0),
        ("(float[n,2] x) => (float[n,2] y)", "dims.n = 6\ntriton.max_batch = 0", 0),
    ],
)
def test_batching_needs_one_name_and_its_max(tmp_path, ends, dims, expected):
    text = (built(tmp_path, dims, ends + " { y = Neg (x) }") / "config.pbtxt").read_text()
    assert f"max_batch_size: {expected}\n" in text
    assert ("dynamic_batching" in text) == bool(expected)


def test_dims_hold_while_others_are_left_free(tmp_path):
    graph = "(float[n,m,k] x) => (float[n,m,k] y) { y = Neg (x) }"
    dims = "dims = { n = { min = 1, opt = 2, max = 6 }, m = 3 }\n"
    assert "dims: [3, -1]" in (built(tmp_path, dims, graph) / "config.pbtxt").read_text()
    (found,) = check(tmp_path, TARGET + dims + "triton.max_batch = 7")
    assert found["message"] == "triton.max_batch is 7, but dims.n allows a batch of 6"


def test_a_scale_that_requests_would_share(tmp_path):
    graph = "(float[n,2] x) => (uint8[n,2] y) { y, s, z = DynamicQuantizeLinear (x) }"
    onnx.save(graphs.parse(graph), tmp_path / "net.onnx")
    assert check(tmp_path, TARGET) == []
    (found,) = check(tmp_path, TARGET + "triton.max_batch = 2")
    assert found["code"] == "known-fault/batch-scale"


@pytest.mark.parametrize("lines", ["", 'triton.max_batch = 2\ndevice = "gpu"'])
def test_the_wrapper_is_clean_python(tmp_path, lines):
    assert_ruff_passes(built(tmp_path, lines))


def test_an_instance_loads_on_the_gpu_that_triton_gave_it(tmp_path):
    folder = built(tmp_path, 'device = "gpu"\ndevice_id = 1\nworkers = 3')
    assert "count: 3\n  kind: KIND_GPU\n  gpus: [1]" in (folder / "config.pbtxt").read_text()
    (folder / "1/loader.py").write_text("class net:\n def load(**given): raise KeyError(given)")
    source = (
        (folder / "1/model.py")
        .read_text()
        .replace("import triton_python_backend_utils", "import os")
    )
    scope = {"__file__": str(folder / "1/model.py")}
    exec(source, scope)
    scope["_check_numpy"] = lambda: None
    given = {"model_instance_kind": "GPU", "model_instance_device_id": "5"}
    with pytest.raises(KeyError, match="'device_id': 5"):
        scope["TritonPythonModel"]().initialize(given)


def test_its_own_backend_gets_the_model_and_its_weights(tmp_path, case_folder):
    spec = TARGET.replace("net.onnx", str(case_folder / "external.onnx"))
    version = build(tmp_path, spec + 'triton.backend = "onnxruntime"') / "t/triton/net/1"
    assert len(list(version.iterdir())) == 2
    assert onnx.load(version / "model.onnx").graph.initializer[0].raw_data


@pytest.mark.runtime
def test_its_own_backend_on_a_cpu(tmp_path):
    lines = """triton.backend = "onnxruntime"
    threads = 3
    optimize = false
    ort = { execution_mode = "parallel", cpu_arena = false, memory_pattern = false }"""
    config = parsed(built(tmp_path, lines))
    assert config["optimization"] == {"graph": {"level": 2}}
    assert {key: value["string_value"] for key, value in config["parameters"].items()} == {
        "intra_op_thread_count": "3",
        "inter_op_thread_count": "3",
        "execution_mode": "1",
        "enable_mem_arena": "0",
        "enable_mem_pattern": "0",
    }


@pytest.mark.runtime
def test_its_own_backend_with_tensorrt(tmp_path):
    lines = """triton.backend = "onnxruntime"
    device = "gpu"
    engine = "tensorrt"
    precision = "fp16"
    inputs.x = { min = [1, 3, 8, 8], opt = [1, 3, 16, 16], max = [4, 3, 32, 32] }
    tensorrt = { workspace = "1MiB", min_subgraph = 2 }
    ort = { cudnn_search = "heuristic", provider.trt_sparsity_enable = true }"""
    config = parsed(built(tmp_path, lines))
    tensorrt, cuda = config["optimization"]["execution_accelerators"]["gpu_execution_accelerator"]
    assert config["parameters"]["cudnn_conv_algo_search"] == {"string_value": "1"}
    assert cuda == {"name": "cuda", "parameters": {"use_tf32": "0"}}
    assert tensorrt["parameters"] == {
        "precision_mode": "FP16",
        "max_workspace_size_bytes": "1048576",
        "trt_min_subgraph_size": "2",
        "trt_sparsity_enable": "1",
        "trt_engine_cache_enable": "1",
        "trt_engine_cache_path": ".confc-cache",
        "trt_profile_min_shapes": "x:1x3x8x8",
        "trt_profile_opt_shapes": "x:1x3x16x16",
        "trt_profile_max_shapes": "x:4x3x32x32",
    }
