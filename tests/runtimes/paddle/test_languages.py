"""Python, C++ and C configure the real Paddle alike, and each setting has its effect."""

import re
import shutil

import numpy as np
import pytest

from tests.harness import MODELS, TINY_OUTPUT
from tests.runtimes.paddle.drivers import drive
from tests.runtimes.paddle.support import (
    ALL_LANGUAGES,
    RANGE,
    TENSORRT,
    VERSIONS,
    generate,
    has_avx512,
    numbers,
)

pytestmark = pytest.mark.runtime
TRACE = {"ONEDNN_VERBOSE": "1"}
EDITS = """
paddle.passes.delete = ["conv_bn_fuse_pass"]
paddle.passes.append = ["identity_op_clean_pass"]
paddle.passes.insert = [{ index = 1, name = "delete_dropout_op_pass" }]
"""


def summary(text):
    """Its rows; the first table, as `verbose` prints one too."""
    rows = re.findall(r"^\| (\w+) +\| (.*?) *\|$", text, re.MULTILINE)
    return dict(reversed(rows))


def passes(text):
    return re.findall(r"Running P?IR pass \[(\w+)\]", text)


def kernels(text):
    return set(re.findall(r"exec,cpu,(\w+)", text))


def run_all(tmp_path, version, models, languages, target=""):
    generated = generate(tmp_path, version, models, target)
    found = {}
    for language in languages:
        shutil.rmtree(tmp_path / "generated" / "cache", ignore_errors=True)
        found[language] = drive(language, generated, version, models, env=TRACE)
    first = found[languages[0]]
    for printed in found.values():
        assert list(printed) == list(models)
        for name, text in printed.items():
            assert "\n! " not in "\n" + text
            np.testing.assert_allclose(numbers(text), TINY_OUTPUT, atol=1e-4)
            assert summary(text) == summary(first[name])
            assert passes(text) == passes(first[name])
            assert kernels(text) == kernels(first[name])
    return first


@pytest.mark.parametrize("version", VERSIONS)
def test_three_languages_agree(tmp_path, version):
    shutil.copy(MODELS / "tiny-pdmodel/inference.pdiparams", tmp_path / "weights")
    models = {
        "plain": ("tiny-pdmodel", ""),
        "tuned": (
            "tiny-pdmodel",
            "threads = 2\nonednn.cache_capacity = 3\npaddle.memory_optim = true\nprofile = true",
        ),
        "edited": ("tiny-pdmodel", EDITS),
        "raw": ("tiny-pdmodel", "optimize = false"),
        "apart": ("tiny-pdmodel", f"params = '{tmp_path / 'weights'}'"),
        "memory": ("tiny-pdmodel", "paddle.from_memory = true"),
        "listed": ("tiny-pdmodel", 'onednn.ops = ["conv2d"]'),
    }
    if version != "2.6":
        models["pir"] = "tiny-pir1", ""
    if version >= "3.2":
        models["translated"] = "tiny-pdmodel", "paddle.new_ir = true"
        models["cached"] = "tiny-pdmodel", 'cache_dir = "cache"'
    found = run_all(
        tmp_path, version, models, ["python", "cpp", "c"], ALL_LANGUAGES + "verbose = true"
    )

    assert {"convolution", "pooling"} <= kernels(found["plain"])
    assert "convolution" in kernels(found["listed"])
    assert "pooling" not in kernels(found["listed"])
    assert not kernels(found["raw"]) and not passes(found["raw"])
    tuned = summary(found["tuned"])
    assert (tuned["cpu_math_thread"], tuned["memory_optim"]) == ("2", "true")
    assert (tuned["enable_profile"], tuned["enable_log"]) == ("true", "true")
    assert [value for name, value in tuned.items() if name.endswith("cache_capacity")] == ["3"]
    assert summary(found["apart"])["params_file"] == str(tmp_path / "weights")
    stock = passes(found["plain"])
    edited = [stock[0], "delete_dropout_op_pass", *stock[1:], "identity_op_clean_pass"]
    assert passes(found["edited"]) == [name for name in edited if name != "conv_bn_fuse_pass"]
    assert found["plain"].count("| Option") == 3  # the driver's, and one from each of two configs
    for name in {"pir", "translated"} & found.keys():
        assert "Running PIR pass" in found[name]
        assert "convolution" in kernels(found[name])
    if "cached" in found:
        assert list(tmp_path.glob("generated/cache/cached-*/_optimized.pdmodel"))


@pytest.mark.parametrize("version", VERSIONS)
def test_what_c_cannot_say(tmp_path, version):
    models = {
        "off": ("tiny-pdmodel", 'onednn.enabled = false\npaddle.passes.delete = ["fc_fuse_pass"]'),
        "no_fc": ("tiny-pdmodel", "onednn.fc_passes = false\npaddle.new_executor = true"),
    }
    edits = 'paddle.passes = { delete = ["fc_onednn_enable_pass"], append = ["silu_fuse_pass"] }'
    if version != "2.6":
        models["pir"] = "tiny-pir1", ""
        models["json_off"] = "tiny-pir1", "onednn.enabled = false\npaddle.memory_optim = true"
        models["json_raw"] = "tiny-pir1", "optimize = false"
        models["json_edited"] = "tiny-pir1", edits.replace("silu_fuse", "identity_op_clean")
        models["vino"] = "tiny-pdmodel", 'engine = "openvino"'
    found = run_all(tmp_path, version, models, ["python", "cpp"], "verbose = true")

    assert not kernels(found["off"])
    assert "conv_bn_fuse_pass" in passes(found["off"])
    assert "fc_fuse_pass" not in passes(found["off"])
    assert "convolution" in kernels(found["no_fc"])
    assert "inner_product" not in kernels(found["no_fc"])
    if version != "2.6":
        assert not kernels(found["json_off"]) and not kernels(found["json_raw"])
        assert len(passes(found["json_raw"])) < len(passes(found["json_off"]))
        kept = [name for name in passes(found["pir"]) if name != "fc_onednn_enable_pass"]
        assert passes(found["json_edited"]) == ["identity_op_clean_pass", *kept]
        assert kept != passes(found["pir"])
        assert passes(found["vino"]) == ["openvino_subgraph_pass"]


@pytest.mark.parametrize("version", VERSIONS)
def test_what_the_wheel_lacks_is_an_error_in_each_language(tmp_path, version):
    """Linking also shows that each of these setters exists, with these types."""
    tensorrt = TENSORRT + RANGE + 'precision = "fp16"\ntensorrt.workspace = "4GiB"\n'
    tensorrt += 'tensorrt.disable_ops = ["relu", "pool2d"]\ntensorrt.dla_core = 0\n'
    lacking = {
        "gpu": ('device = "gpu"\nprecision = "fp16"', "no GPU support"),
        "trt": (tensorrt + "tensorrt.varseqlen = true", "no GPU support"),
        "xpu": ('device = "kunlunxin"\nkunlunxin.autotune_file = "tuned"', "XPU"),
        "npu": ('device = "ascend"', "no plug-in"),
        "mlu": ('device = "custom:mlu"\ndevice_id = 1', "no plug-in"),
        "ort": ('engine = "ort"', "no ONNX Runtime engine"),
        "lost": ('params = "nowhere"\nallow = ["missing-weights"]', "can't read"),
        "pointer": ("params = 'pointer'\nallow = ['missing-weights']", "Git LFS|Paddle file"),
    }
    if version == "2.6":
        lacking["lite"] = 'engine = "lite"\npaddle.lite_engine.ops_filter = ["relu"]', "no Lite"
    models = {name: ("tiny-pdmodel", lines) for name, (lines, _) in lacking.items()}
    models["half"] = "tiny-pdmodel", 'precision = "bf16"'
    if version >= "3.2":
        models["half"] = "tiny-pir1", 'precision = "bf16"'
    generated = generate(tmp_path, version, models, ALL_LANGUAGES)
    (generated.parent / "pointer").write_text("version https://git-lfs.github.com/spec/v1\n")

    for language in "python", "cpp", "c":
        found = drive(language, generated, version, models, env=TRACE)
        for name, (_, words) in lacking.items():
            assert re.search(f"^! t/{name}: .*({words})", found[name], re.MULTILINE | re.DOTALL)
        if has_avx512():
            assert "bf16" in "".join(re.findall("exec,cpu.*", found["half"]))
            np.testing.assert_allclose(numbers(found["half"]), TINY_OUTPUT, atol=0.05)
        else:
            assert "! t/half: bf16 needs a CPU with AVX-512" in found["half"]
