"""What confc says of a Paddle spec. Each case: version, model, lines, and the one thing said."""

import shutil

import pytest

from tests.harness import MODELS
from tests.runtimes.paddle.support import RANGE, TENSORRT, diagnose

OLD, NEW, C = "tiny-pdmodel", "tiny-pir1", 'emit = ["python", "c"]'
GPU, TRT = 'device = "gpu"\n', TENSORRT + RANGE

# ruff: noqa: E501
# fmt: off
SETTINGS = [
    # Languages and versions that can't say it
    ("2.6", OLD, "paddle.fc_padding = false", "", "error unsupported-language", "Python", "C++ and C"),
    ("3.3", OLD, GPU + "gpu.cudnn = true", "", "error unsupported-language", "C++ and C"),
    ("3.3", OLD, "onednn.enabled = false", C, "error unsupported-language", "Python and C++"),
    ("3.3", "upsample-pir4", "", C, "error unsupported-language", "onednn-interpolate"),
    ("3.0", OLD, "paddle.new_executor = true", C, "error unsupported-language", "3.2 to 3.3"),
    ("3.0", NEW, "paddle.memory_optim = true", C, "error unsupported-language", "3.2 to 3.3"),
    ("3.3", NEW, 'paddle.passes.delete = ["inplace_pass"]', C, "error unsupported-language", "passes.delete"),
    ("3.3", NEW, "optimize = false", C, "error unsupported-language", "optimize"),
    ("3.3", OLD, GPU + 'precision = "bf16"', C, "error unsupported-language", "bf16"),
    ("3.3", OLD, 'device = "ipu"', C, "error unsupported-language", "ipu"),
    ("3.3", OLD, 'device = "kunlunxin"\ndevice_id = 1', C, "error unsupported-language", "device_id"),
    ("3.3", NEW, TRT, "", "error unsupported-language", "C++", "Python"),
    ("2.6", OLD, "paddle.new_ir = true", "", "error unsupported-setting/paddle.new_ir", "3.0"),
    ("2.6", OLD, 'cache_dir = "cache"', C, "warning no-effect", "3.2"),
    ("2.6", OLD, "onednn.quantizer = true", "", "error unsupported-setting/onednn.quantizer", "warm-up", "int8"),
    # Settings that Paddle would ignore
    ("3.3", NEW, "paddle.new_ir = false", "", "error conflict", ".json"),
    ("3.3", NEW, "paddle.new_executor = false", "", "error conflict", ".json"),
    ("3.3", NEW, 'onednn.ops = ["conv2d"]', "", "error unsupported-setting/onednn.ops"),
    ("3.3", NEW, "onednn.fc_passes = false", "", "error unsupported-setting/onednn.fc_passes"),
    ("3.3", NEW, 'engine = "openvino"', "", "error unsupported-combination", ".pdmodel"),
    ("3.3", OLD, 'engine = "openvino"\nprecision = "bf16"', "", "error unsupported-setting/precision"),
    ("3.3", OLD, 'engine = "openvino"\npaddle.new_ir = true', "", "error conflict", "old IR"),
    ("3.3", OLD, "optimize = false\nonednn.enabled = true", "", "error conflict", "oneDNN"),
    ("3.3", NEW, "paddle.optimization_level = 1\nonednn.enabled = true", "", "error conflict", "oneDNN"),
    ("3.3", OLD, "paddle.optimization_level = 3", "", "error no-effect", "paddle.new_ir"),
    ("3.3", OLD, "onednn = { enabled = false, cache_capacity = 3 }", "", "error no-effect"),
    ("3.3", OLD, "onednn.enabled = true", 'platform = "linux-aarch64"', "error unsupported-platform"),
    ("3.3", OLD, TRT + "optimize = false", "", "error conflict", "tensorrt"),
    ("3.3", OLD, TRT + "tensorrt.cuda_graph = true", "", "error conflict", "one shape"),
    ("3.3", OLD, TRT + 'tensorrt.disable_ops = ["rellu"]', "", "warning unknown-op/rellu", '"relu"'),
    ("3.3", OLD, "onednn.cache_capacity = 0", "", "warning known-fault/onednn-cache"),
    ("3.3", OLD, "paddle.new_ir = true\npaddle.new_executor = false", "", "error known-fault/new-ir-executor"),
    ("3.3", OLD, 'engine = "openvino"\npaddle.from_memory = true', "", "error known-fault/openvino-from-memory"),
    # Passes
    ("3.3", OLD, 'paddle.passes.delete = ["fc_mkldnn_pass"]', "", "warning unknown-pass/fc_mkldnn_pass", "fc_onednn_pass"),
    ("3.3", NEW, 'paddle.passes.delete = ["conv_bn_fuse_pass"]', "", "warning unknown-pass/conv_bn_fuse_pass", "old IR", "conv2d_bn_fuse_pass"),
    ("2.6", OLD, 'paddle.passes.append = ["nothing"]', "", "error unknown-pass/nothing"),
    ("2.6", OLD, 'paddle.passes.insert = [{ index = 54, name = "is_test_pass" }]', "", "error bad-value", "53"),
    ("3.3", NEW, 'paddle.passes.insert = [{ index = 0, name = "inplace_pass" }]', "", "error unsupported-setting/paddle.passes.insert"),
    ("3.3", OLD, 'onednn.enabled = false\npaddle.passes.append = ["is_test_pass"]', "", "error unsupported-setting/paddle.passes", "lost"),
    ("3.3", OLD, 'paddle.passes = { append = ["is_test_pass"], delete = ["is_test_pass"] }', "", "error conflict"),
    ("3.3", NEW, 'paddle.passes.append = ["constant_folding_pass"]', "", "error unknown-pass/constant_folding_pass", "other hardware"),
    ("3.3", OLD, 'paddle.passes.append = ["tensorrt_subgraph_pass"]', "", "error unknown-pass/tensorrt_subgraph_pass"),
    ("3.3", NEW, 'paddle.passes.delete = ["dead_code_elimination_pass"]', "", "error known-fault/needed-pass"),
    ("3.3", OLD, 'precision = "bf16"\npaddle.passes.delete = ["cpu_bfloat16_pass"]', "", "error precision", "fp32"),
    ("2.6", OLD, 'precision = "bf16"\npaddle.passes.delete = ["mkldnn_placement_pass"]', "", "error precision", "fp32"),
    ("3.3", OLD, GPU + 'precision = "fp16"\npaddle.passes.delete = ["auto_mixed_precision_pass"]', "", "error precision"),
    ("3.3", OLD, 'engine = "openvino"\npaddle.passes.delete = ["openvino_subgraph_pass"]', "", "error conflict", "engine"),
    ("2.6", OLD, TRT + 'paddle.passes.delete = ["tensorrt_subgraph_pass"]', "", "error conflict", "engine"),
    # Settings that Paddle takes, and that may do nothing
    ("2.6", OLD, "profile = true", "", "warning no-effect", "3.0"),
    ("3.3", OLD, "paddle.keep_optimized = true", "", "warning no-effect", "cache_dir"),
    ("3.3", OLD, 'precision = "bf16"\nonednn.bf16_ops = ["conv2d"]', "", "warning precision", "next to it"),
    # Architectures
    ("3.3", OLD, TRT + 'architecture = "FasterRCNN-ResNet50-FPN"', "", "error known-fault/tensorrt-blocklist"),
    ("3.3", OLD, 'architecture = "UVDoc"', "", "warning known-fault/onednn-blocklist", "off"),
    ("3.3", OLD, 'architecture = "UVDoc"\nonednn.enabled = true', "", "error known-fault/onednn-blocklist"),
    ("3.3", OLD, 'architecture = "BEVFusion"\npaddle.new_ir = true', "", "error known-fault/new-ir-blocklist"),
    ("3.3", OLD, 'architecture = "PatchTST_ad"\npaddle.compiler = "auto"', "", "warning known-fault/new-ir-blocklist", "old IR"),
    ("3.3", NEW, 'architecture = "BEVFusion"', "", "warning known-fault/new-ir-blocklist"),
    ("3.3", OLD, TRT + 'architecture = "PP-OCRv4_mobile_det"\nprecision = "fp16"', "", "warning known-fault/tensorrt-fp16"),
    ("2.6", OLD, 'architecture = "PP-OCRv4_mobile_det"\nprecision = "bf16"', "", "warning known-fault/ocr-bf16"),
    ("3.3", "upsample-pir4", "onednn.cache_capacity = 3", "", "warning known-fault/onednn-interpolate", "five times", "3.2"),
    # Model versions and CINN
    ("3.2", "upsample-pir4", "", "", "error model-too-new", "3.3"),
    ("3.2", "tiny-pir4", "", "", "warning model-version"),
    ("3.3", NEW, 'paddle.compiler = "cinn"\narchitecture = "ResNet51"', "", "warning architecture", "ResNet50"),
    ("3.3", NEW, 'paddle.compiler = "cinn"\narchitecture = "TiDE"', C, "warning unsupported-setting/paddle.compiler"),
    ("3.3", NEW, 'paddle.compiler = "cinn"\narchitecture = "TiDE"', "env.FLAGS_use_cinn = false", "error conflict"),
    ("3.3", OLD, TRT + 'paddle.compiler = "cinn"', "", "error conflict", "engine"),
]

FLAGS = [
    ("FLAGS_check_nan_inf = 2", "error bad-flag"),
    ('FLAGS_check_nan_inf = "yes"', "error bad-flag"),
    ('FLAGS_prim_all = "junk"', "error bad-flag"),
    ('FLAGS_paddle_num_threads = "2x"', "error bad-flag"),
    ("FLAGS_paddle_num_threads = true", "error bad-flag"),
    ('FLAGS_initial_cpu_memory_in_mb = "1e3"', "error bad-flag"),
    ("FLAGS_initial_cpu_memory_in_mb = -1", "error bad-flag"),
    ("FLAGS_check_nan_inf_level = 2147483648", "error bad-flag"),
    ("FLAGS_fraction_of_cpu_memory_to_use = 7", "error bad-flag"),
    ('FLAGS_eager_delete_tensor_gb = "nan"', "error bad-flag"),
    ("FLAGS_use_mkldnn = false", "warning bad-flag"),
    ("FLAGS_tracer_mkldnn_ops_on = 'a'", "warning unknown-flag"),
    ("flags_check_nan_inf = true", "warning unknown-flag"),
    ("FLAGS_cudnn_deterministic = true", "warning unknown-flag"),
    ('FLAGS_check_nan_inf = "True"', None),
    ("FLAGS_eager_delete_tensor_gb = -1.0", None),
    ("FLAGS_fraction_of_cpu_memory_to_use = 0.5", None),
    ("FLAGS_use_cinn = true", None),
    ("FLAGS_prim_all = 1", None),
]

CLEAN = [
    ("3.0", NEW, "paddle = { new_ir = true, new_executor = true, optimization_level = 2 }", C),
    ("2.6", OLD, "paddle = { new_ir = false, new_executor = false }\noptimize = true", C),
    ("3.3", OLD, "", C + '\nplatform = "macos-arm64"'),
    ("3.3", OLD, 'device = "kunlunxin"\ndevice_id = 0', C),
    ("3.3", OLD, GPU, "env.FLAGS_cudnn_deterministic = true"),
    ("3.3", OLD, 'device = "ascend"', "env.FLAGS_npu_jit_compile = 0"),
    ("3.3", OLD, TRT + 'precision = "int8"\ntensorrt.calibrate = true', C),
    ("3.3", NEW, TRT + 'precision = "bf16"\ntensorrt.min_subgraph = 5', 'emit = ["python"]'),
    ("3.3", NEW, GPU + 'paddle.passes.delete = ["conv2d_bn_fuse_pass"]', ""),
    ("2.6", OLD, TRT + 'paddle.passes.delete = ["trt_skip_layernorm_fuse_pass"]', ""),
    ("3.3", OLD, 'paddle.passes.insert = [{ index = 53, name = "is_test_pass" }]', C),
    ("3.3", OLD, 'engine = "ort"\noptimize = false', ""),
    ("3.3", "upsample-pir4", "paddle.optimization_level = 1", ""),
    ("3.3", OLD, 'paddle.compiler = "auto"\narchitecture = "ResNet50"\nonednn.fc_passes = false', ""),
]
# fmt: on


def said(*case):
    return [one for one in diagnose(*case) if one["severity"] != "note"]


@pytest.mark.parametrize("case", SETTINGS, ids=lambda case: f"{case[0]} {case[2]}")
def test_setting(tmp_path, case):
    found = said(tmp_path, *case[:4])
    errors = [one for one in found if one["severity"] == "error"]
    (one,) = errors or found
    assert f"{one['severity']} {one['code']}" == case[4]
    assert [word for word in case[5:] if word not in one["message"] + one["help"]] == []


@pytest.mark.parametrize(("line", "expected"), FLAGS)
def test_flag(tmp_path, line, expected):
    found = [
        f"{one['severity']} {one['code']}" for one in said(tmp_path, "3.3", OLD, "", f"env.{line}")
    ]
    assert found == ([f"{expected}/{line.split()[0]}"] if expected else [])


@pytest.mark.parametrize("case", CLEAN, ids=lambda case: f"{case[0]} {case[2]}")
def test_clean(tmp_path, case):
    assert said(tmp_path, *case) == []


def test_a_flag_that_the_gpu_pool_overwrites(tmp_path):
    (one,) = said(tmp_path, "3.3", OLD, GPU, "env.FLAGS_fraction_of_gpu_memory_to_use = 0.5")
    assert "gpu.memory_pool" in one["help"]


@pytest.mark.parametrize(
    ("source", "name"),
    [("tiny-pir1/inference.json", "m.pdmodel"), ("tiny-pdmodel/inference.pdmodel", "m.json")],
)
def test_a_program_under_the_other_suffix(tmp_path, source, name):
    shutil.copy(MODELS / source, tmp_path / name)
    shutil.copy((MODELS / source).with_suffix(".pdiparams"), tmp_path / "m.pdiparams")
    (one,) = said(tmp_path, "3.3", tmp_path / name, "")
    assert (one["severity"], one["code"]) == ("error", "bad-model")


@pytest.mark.parametrize(
    ("lines", "emit", "code"),
    [
        (GPU + "gpu.multi_stream = true", "cpp", "conflict"),
        ('paddle.compiler = "auto"\narchitecture = "TiDE"', "c", "unsupported-language"),
    ],
)
def test_what_holds_for_a_whole_process_cannot_differ_by_model(tmp_path, lines, emit, code):
    other = f"\n[models.other]\npath = '{MODELS / NEW}'\n{GPU}"
    (one,) = said(tmp_path, "3.3", NEW, lines + other, f'emit = ["{emit}"]')
    assert (one["severity"], one["code"], one["deployments"]) == ("error", code, ["t/net"])
