"""What the build says of a Lite target, and what it settles."""

import json

import pytest

from tests import harness
from tests.runtimes.lite.specs import ARM, ARM_NB, EVERY_KIND, TINY, X86_NB, spec

GPU = ARM + 'device = "gpu"\n'
MAC_GPU = 'platform = "macos-arm64"\ndevice = "gpu"\n'


def explain(folder, text):
    done = harness.confc("explain", harness.write_spec(folder, text), "--json")
    assert done.returncode == 0, done.stdout
    return json.loads(done.stdout)["deployments"][0]


def places(folder, text):
    return explain(folder, text)["details"]["places"][0].replace("/nchw", "").split(", ")


@pytest.mark.parametrize(
    "text",
    [
        spec(),
        spec(ARM + 'precision = "fp16"\nthreads = 2\nlite.power_mode = "LITE_POWER_HIGH"'),
        spec(ARM + 'lite.places = ["arm/fp16/nchw", "arm"]'),
        spec('lite.places = ["any/any/any"]'),
        spec('lite.places = ["host", "x86"]'),
        spec("threads = 1"),
        spec('threads = 4\nemit = ["cpp"]'),
        spec(path=X86_NB),
        spec(ARM, ARM_NB),
        spec(ARM + 'precision = "int8"', "quantized"),
        spec(ARM, "sign"),
        spec(path="flatten", version="2.12"),
        spec(path="weightless"),
        spec('allow = ["no-kernel/sign"]', "sign"),
        spec('allow = ["wrong-hardware"]', ARM_NB),
        EVERY_KIND,
    ],
)
def test_sound_specs(tmp_path, text):
    assert harness.check(tmp_path, text) == []


MISTAKES = [
    (spec('lite.places = ["x86/unk"]'), "error bad-value 6 unk"),
    (spec('lite.places = ["cuda", "x86"]'), "error bad-value 6 cuda"),
    (spec('lite.places = ["cuda"]\nallow = ["wrong-hardware"]'), "error bad-value 6 NPUs"),
    (spec('lite.places = ["any/int16/nhwc"]'), "error bad-value 6 widen"),
    (spec('lite.places = ["arm", "x86"]'), "error wrong-hardware 6 garbage"),
    (spec('lite.places = ["host", "arm", "x86"]'), "error wrong-hardware 6 garbage"),
    (spec('lite.places = ["x86", "arm"]'), "warning wrong-hardware 6 leaves"),
    (spec('lite.places = ["opencl", "x86"]\ndevice = "cpu"'), "error wrong-hardware 6 gpu"),
    (spec('lite.places = ["x86"]\ndevice = "gpu"'), "error conflict 6 opencl"),
    (spec('lite.places = ["x86", "xpu"]'), "warning wrong-hardware 6 ranks"),
    (spec('lite.places = ["host"]'), "error no-kernel 6 conv2d x86 arm"),
    (spec('lite.places = ["x86/int64"]'), "error no-kernel 6 x86/fp32/nchw"),
    (spec(path="sign"), "error no-kernel/sign 3 arm"),
    (spec(ARM + 'lite.places = ["arm"]\nprecision = "fp16"'), "error precision 7 arm/fp16"),
    (spec(ARM + 'lite.places = ["arm/fp16", "arm"]\nprecision = "fp32"'), "error precision 7 fp16"),
    (spec('precision = "fp16"'), "error unsupported-setting/precision 6"),
    (spec(ARM + 'precision = "bf16"'), "error unsupported-setting/precision 7"),
    (spec(ARM + 'precision = "fp32"', "quantized"), "error precision 7 quantised"),
    (spec(MAC_GPU), "warning precision 7 fp16"),
    (spec(MAC_GPU + 'precision = "fp32"'), "error precision 8 Metal"),
    (spec("threads = 4"), "error unsupported-language 6 threads C++"),
    (spec("profile = true"), "error unsupported-setting/profile 6"),
    (spec('lite.power_mode = "high"'), "error no-effect 6 platform"),
    (spec('lite.opencl.tune = "rapid"'), "error no-effect 6 gpu"),
    (spec(GPU + "device_id = 1"), "error unsupported-setting/device_id 8"),
    (spec('device = "kunlunxin"\ndevice_id = 1'), "error unsupported-language 7 C++"),
    (
        spec('lite.passes.discard = ["lite_conv_bn_fuse"]'),
        "error unknown-pass/lite_conv_bn_fuse 6 lite_conv_bn_fuse_pass",
    ),
    (
        spec('lite.passes.discard = ["static_kernel_pick_pass"]'),
        "error unsupported-setting/lite.passes.discard 6",
    ),
    (spec('lite.passes.discard = ["memory_optimize_pass"]'), "warning no-effect 6 arm"),
    (
        spec(ARM + 'lite.passes.discard = ["lite_quant_dequant_fuse_pass"]', "quantized"),
        "error no-kernel 3 lite_quant_dequant_fuse_pass",
    ),
    (
        spec('lite.nnadapter.devices = ["qualcom_qnn"]'),
        "warning unknown-option/qualcom_qnn 6 qualcomm_qnn",
    ),
    (spec('device = "timvx"\nlite.nnadapter.devices = ["amlogic_npu"]'), "error conflict 7"),
    (spec('device = "timvx"\nlite.nnadapter.properties.A = "1;B=2"'), "error bad-value 7"),
    (
        spec('device = "ascend"\nlite.nnadapter.shapes.y = [[1, 3, 8, 8]]\nemit = ["cpp"]'),
        "error bad-input 7 y",
    ),
    (
        spec('device = "ascend"\nlite.nnadapter.shapes.x = [[1, 4, 8, 8]]\nemit = ["cpp"]'),
        "error shape-mismatch 7",
    ),
    (spec(path=ARM_NB), "error wrong-hardware 3 arm x86"),
    (spec(GPU, ARM_NB), "error wrong-hardware 3 --valid_targets=opencl,arm"),
    (spec(path=X86_NB, version="2.12"), "warning model-version 3 2.12 2.13"),
    (spec(ARM + 'precision = "fp16"', ARM_NB), "error precision 7 --enable_fp16"),
    (spec('lite.places = ["x86"]', X86_NB), "error unsupported-setting/lite.places 6"),
    (spec("optimize = false", X86_NB), "error unsupported-setting/optimize 6"),
    (spec(path="flatten"), "error known-fault/lite-flatten 3 2.12"),
    (spec(path="classifier"), "error known-fault/lite-flatten 3"),
    (spec(ARM, "classifier"), "warning known-fault/lite-flatten 3"),
    (spec(path="scalar"), "error known-fault/lite-scalar 3"),
    (spec(path="total"), "error known-fault/lite-reduce-all 3"),
    (spec(path="peak"), "error known-fault/lite-arg-max 3"),
    (spec(path="quantized"), "error known-fault/lite-x86-int8 3"),
    (
        spec(GPU + f"models.net.precision = 'fp16'\n[models.other]\npath = '{TINY}'"),
        "error conflict 8 process",
    ),
]


@pytest.mark.parametrize(("text", "wanted"), MISTAKES, ids=[wanted for _, wanted in MISTAKES])
def test_each_mistake_gives_one_diagnostic(tmp_path, text, wanted):
    severity, code, line, *words = wanted.split()
    (found,) = harness.check(tmp_path, text)
    assert (found["severity"], found["code"], found["line"]) == (severity, code, int(line))
    assert all(word in f"{found['message']} {found['help']}" for word in words), found


@pytest.mark.parametrize(
    ("settings", "wanted"),
    [
        ("", "x86/fp32 x86/int64 x86/any"),
        (ARM + 'precision = "fp16"', "arm/fp16 arm/fp32 arm/int32 arm/int64 arm/any"),
        ('device = "timvx"', "nnadapter/fp32 arm/fp32 arm/int32 arm/int64 arm/any"),
        (
            'device = "kunlunxin"\nprecision = "fp16"',
            "xpu/fp16 xpu/fp32 x86/fp32 x86/int64 x86/any",
        ),
        # `any` brings in neither another processor nor a lower precision.
        ('lite.places = ["any"]', "x86/fp32 host/fp32"),
        (ARM + 'lite.places = ["arm/any"]', "arm/fp32 arm/any"),
        (ARM + 'lite.places = ["arm/any"]\nprecision = "fp16"', "arm/fp16 arm/fp32 arm/any"),
        ('lite.places = ["x86", "arm"]', "x86/fp32"),
    ],
)
def test_places(tmp_path, settings, wanted):
    assert places(tmp_path, spec(settings)) == wanted.split()


def test_a_gpu_is_opencl_except_on_a_mac(tmp_path):
    assert places(tmp_path, spec(GPU))[0] == "opencl/fp16/image_default"
    assert places(tmp_path, spec(MAC_GPU))[0] == "metal/fp32/texture_array"
    assert places(tmp_path, spec(MAC_GPU + 'lite.places = ["opencl/any/any", "arm"]'))[0] == (
        "opencl/fp32"
    )


def test_explain_says_which_pass_one_xpu_place_turns_off(tmp_path):
    plain = explain(tmp_path, spec())["details"]
    assert "lite_conv_bn_fuse_pass" in plain["passes that run"][0]
    xpu = explain(tmp_path, spec('lite.places = ["xpu", "x86"]'))
    assert xpu["device"] == "kunlunxin"
    assert "lite_conv_bn_fuse_pass" not in xpu["details"]["passes that run"][0]
    (line,) = [one for one in xpu["details"]["passes that don't run"] if "lite_conv_bn_" in one]
    assert line.startswith("turned off by the place on xpu")


def test_explain_lists_the_ops_that_leave_the_accelerator(tmp_path):
    details = explain(tmp_path, spec('device = "timvx"', "sign"))["details"]
    assert details["ops that leave nnadapter for the CPU"] == ["sign"]


def test_no_accelerator_is_left_to_lower_the_precision(tmp_path):
    def calls(settings):
        return " ".join(call["cpp"] for call in explain(tmp_path, spec(settings))["calls"])

    assert "CL_PRECISION_FP32" in calls(GPU)
    assert "PRECISION_MODE=must_keep_origin_dtype;" in calls('device = "ascend"')
    assert "RELAX_FP32_TO_FP16=false;" in calls(ARM + 'lite.nnadapter.devices = ["android_nnapi"]')
    xpu = explain(tmp_path, spec('device = "kunlunxin"'))
    assert xpu["settings"]["env.XPU_COMPUTE_PRECISION"]["value"] == "int31"


def test_a_script_is_written_only_where_there_is_something_to_convert(tmp_path):
    assert (harness.build(tmp_path / "a", spec()) / "t" / "app_to_nb.sh").exists()
    assert not (harness.build(tmp_path / "b", spec(path=X86_NB)) / "t" / "app_to_nb.sh").exists()
