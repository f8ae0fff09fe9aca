"""The pieces of Lite specs, and one spec that has every kind of target."""

from tests import harness

LITE = "lite@2.13"
MODELS = harness.MODELS / "lite"
TINY = harness.MODELS / "tiny-pdmodel"
X86_NB = harness.MODELS / "tiny-x86.nb"
ARM_NB = harness.MODELS / "tiny-arm.nb"
ARM = 'platform = "android-arm64"\n'


# Between them, these use every call and every branch of the templates.
EVERY_KIND = f"""
name = "app"
defaults.runtime = "lite@2.13"
defaults.allow = ["model-not-found"]
models.net.path = ['{TINY}', "{{target}}.nb"]
models.other.path = ['{TINY}', "other-{{target}}.nb"]

[targets.x86]
models.other.format = "nb"
models.net.optimize = false
verbose = true

[targets.lite]
platform = "android-arm64"
format = "nb"
precision = "fp16"
lite.power_mode = "high"
models.net.threads = 2

[targets.opencl]
platform = "linux-aarch64"
device = "gpu"
lite.opencl = {{ tune = "normal", tune_repeats = 2 }}

[targets.paddle]
platform = "windows-x86_64"
device = "gpu"
precision = "fp16"

[targets.metal]
platform = "macos-arm64"
device = "gpu"
precision = "fp16"
lite.metal = {{ mps = true, memory_reuse = true, library = "shaders/lite.metallib" }}

[targets.metal-cpp]
extends = "metal"
emit = ["cpp"]
lite.metal.aggressive = true

[targets.xpu]
device = "kunlunxin"

[targets.xpu-cpp]
device = "kunlunxin"
emit = ["cpp"]
device_id = 1
precision = "fp16"
kunlunxin = {{ l3_size = "8MiB", workspace = "64MiB", multi_stream = true, adaptive_seqlen = true }}

[targets.timvx]
device = "timvx"
cache_dir = "cache"
lite.nnadapter = {{ partition_file = "partition.txt", mixed_precision_file = "mixed.txt" }}

[targets.ascend]
device = "ascend"
device_id = 2
lite.nnadapter.properties.HUAWEI_ASCEND_NPU_OP_SELECT_IMPL_MODE = "high_precision"
models.other.format = "nb"
models.other.lite.nnadapter.shapes.x = [[1, 3, 8, 8], [2, 3, 8, 8]]

[targets.qnn]
platform = "android-arm64"
emit = ["cpp"]
lite.nnadapter = {{ devices = ["qualcomm_qnn", "android_nnapi"], shapes.x = [[1, 3, 8, 8]] }}
"""
