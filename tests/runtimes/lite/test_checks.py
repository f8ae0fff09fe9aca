"""What the build settles for a Lite target."""

import json

import pytest

from tests import harness
from tests.harness import spec
from tests.runtimes.lite.specs import ARM, EVERY_KIND, LITE, X86_NB

GPU = ARM + 'device = "gpu"\n'
MAC_GPU = 'platform = "macos-arm64"\ndevice = "gpu"\n'


def explain(folder, text):
    done = harness.confc("explain", harness.write_spec(folder, text), "--json")
    assert done.returncode == 0, done.stdout
    return json.loads(done.stdout)["deployments"][0]


def places(folder, text):
    return explain(folder, text)["details"]["places"][0].replace("/nchw", "").split(", ")


def test_every_kind_of_target_is_sound(tmp_path):
    assert harness.check(tmp_path, EVERY_KIND) == []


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
    assert places(tmp_path, spec(LITE, settings)) == wanted.split()


def test_a_gpu_is_opencl_except_on_a_mac(tmp_path):
    assert places(tmp_path, spec(LITE, GPU))[0] == "opencl/fp16/image_default"
    assert places(tmp_path, spec(LITE, MAC_GPU))[0] == "metal/fp32/texture_array"
    assert places(tmp_path, spec(LITE, MAC_GPU + 'lite.places = ["opencl/any/any", "arm"]'))[0] == (
        "opencl/fp32"
    )


def test_explain_says_which_pass_one_xpu_place_turns_off(tmp_path):
    plain = explain(tmp_path, spec(LITE))["details"]
    assert "lite_conv_bn_fuse_pass" in plain["passes that run"][0]
    xpu = explain(tmp_path, spec(LITE, 'lite.places = ["xpu", "x86"]'))
    assert xpu["device"] == "kunlunxin"
    assert "lite_conv_bn_fuse_pass" not in xpu["details"]["passes that run"][0]
    (line,) = [one for one in xpu["details"]["passes that don't run"] if "lite_conv_bn_" in one]
    assert line.startswith("turned off by the place on xpu")


def test_explain_lists_the_ops_that_leave_the_accelerator(tmp_path):
    details = explain(tmp_path, spec(LITE, 'device = "timvx"', "lite/sign"))["details"]
    assert details["ops that leave nnadapter for the CPU"] == ["sign"]


def test_no_accelerator_is_left_to_lower_the_precision(tmp_path):
    def calls(settings):
        return " ".join(call["cpp"] for call in explain(tmp_path, spec(LITE, settings))["calls"])

    assert "CL_PRECISION_FP32" in calls(GPU)
    assert "PRECISION_MODE=must_keep_origin_dtype;" in calls('device = "ascend"')
    assert "RELAX_FP32_TO_FP16=false;" in calls(ARM + 'lite.nnadapter.devices = ["android_nnapi"]')
    xpu = explain(tmp_path, spec(LITE, 'device = "kunlunxin"'))
    assert xpu["settings"]["env.XPU_COMPUTE_PRECISION"]["value"] == "int31"


def test_a_script_is_written_only_where_there_is_something_to_convert(tmp_path):
    assert (harness.build(tmp_path / "a", spec(LITE)) / "t" / "app_to_nb.sh").exists()
    assert not (
        harness.build(tmp_path / "b", spec(LITE, models=X86_NB)) / "t" / "app_to_nb.sh"
    ).exists()


def test_a_nb_from_a_build_between_releases_is_warned_of(tmp_path):
    data = X86_NB.read_bytes()
    (tmp_path / "net.nb").write_bytes(data[:2] + b"b92e8c4".ljust(16, b"\0") + data[18:])
    (found,) = harness.check(tmp_path, spec(LITE, models=["net.nb"]))
    assert (found["severity"], found["code"]) == ("warning", "model-version")
    assert "b92e8c4" in found["message"]
    assert harness.check(tmp_path, spec(LITE, 'allow = ["model-version"]', ["net.nb"])) == []
