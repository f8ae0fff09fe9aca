"""Places, kernels and passes, from the tables alone."""

import pytest

from confc.runtimes.lite import data, kernels, passes, registry
from confc.runtimes.lite.places import RELEASE_SETS, Place, PlaceError, Sets, expand, parse
from confc.runtimes.lite.registry import Pass, kernel_registered, pass_matches_targets

LITE = registry.load((2, 13))
EVERYWHERE = Place("any", "any", "any")
# What `any` stood for in lite/core/mir/pass_utils.cc in 2019.
EARLY_SETS = Sets(
    ("host", "x86", "cuda", "arm", "opencl", "npu", "xpu", "fpga"),
    ("fp32", "int8", "fp16", "any"),
    ("nchw", "any", "nhwc"),
)


def inner(*texts, quantized=False):
    return kernels.inner_places([parse(text) for text in texts], quantized)


def reasons(*texts, **options):
    return dict(step[:2] for step in passes.predict(LITE, inner(*texts), **options))


def pass_matches_kernels(build, rule):
    only = build._replace(pipeline=("pass",), passes={**build.passes, "pass": rule})
    return passes.predict(only, inner("x86"))[0].why_not is None


def coverage(ops, *texts, discard=()):
    places = inner(*texts)
    running = passes.running(passes.predict(LITE, places, discard))
    return kernels.coverage(ops, kernels.ops_at(LITE, places), running)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("arm", "arm/fp32/nchw"),
        ("ARM/FP16", "arm/fp16/nchw"),
        ("kOpenCL/kFloat/kImageDefault", "opencl/fp32/image_default"),
        ("metal/float/metaltexture2darray", "metal/fp32/texture_array"),
        ("any/any/any", "any/any/any"),
    ],
)
def test_spellings(text, place):
    assert str(parse(text)) == place


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("unk", 'target "unk"'),
        ("x86/unk", 'precision "unk"'),
        ("x86/fp32/kUnk", 'layout "kUnk"'),
        ("", 'target ""'),
        ("x86//nchw", 'precision ""'),
        ("x86/fp32/nchw/0", "three parts"),
    ],
)
def test_unknown_places(text, cause):
    with pytest.raises(PlaceError, match=cause):
        parse(text)


@pytest.mark.parametrize(
    ("text", "early", "released"),
    [
        ("arm", 1, 1),
        ("any", 8, 17),
        ("arm/any", 4, 4),
        ("arm/fp16/any", 3, 8),
        ("any/any/any", 96, 544),
    ],
)
def test_any_expands_by_the_sets(text, early, released):
    assert len(set(expand(parse(text), EARLY_SETS))) == early
    assert len(set(expand(parse(text), RELEASE_SETS))) == released


@pytest.mark.parametrize(
    ("kernel", "asked", "early", "released"),
    [
        ("arm/fp32/nchw", "arm", True, True),
        ("arm/fp32/nchw", "x86", False, False),
        ("arm/fp16/nhwc", "any/any/any", True, True),
        ("host/any/any", "host/any/any", True, True),
        # The question expands the place that is asked about, never the kernel's.
        ("host/any/any", "host/fp32/nchw", False, False),
        # No set holds the wider integers, so such a kernel is only found by name.
        ("arm/int64/nchw", "arm/any/any", False, False),
        ("arm/int64/nchw", "any/int64/any", True, True),
        ("metal/fp16/nchw", "any/any/any", False, True),
        ("opencl/fp16/image_default", "opencl/any/any", False, True),
        ("opencl/fp16/image_default", "opencl/any/image_default", True, True),
    ],
)
def test_the_early_sets_give_the_early_answers(kernel, asked, early, released):
    one = LITE._replace(kernels={parse(kernel): frozenset({"op"})})
    bound = Pass(kernels=(("op", parse(asked)),))
    for build, answer in ((one._replace(sets=EARLY_SETS), early), (one, released)):
        assert kernel_registered(build, "op", parse(asked)) is answer
        assert pass_matches_kernels(build, bound) is answer
        assert not kernel_registered(build, "other", parse(asked))


@pytest.mark.parametrize(
    ("bound", "excluded", "targets", "answer"),
    [
        (["any"], [], ["npu"], True),
        (["arm"], [], ["arm"], True),
        (["arm"], [], ["x86"], False),
        ([], [], ["x86"], False),
        (["arm"], [], ["x86", "arm"], True),
        (["any"], ["xpu"], ["x86", "xpu"], False),
        (["arm"], ["any"], ["arm"], False),
    ],
)
def test_a_pass_matches_targets(bound, excluded, targets, answer):
    rule = Pass(frozenset(bound), frozenset(excluded))
    assert pass_matches_targets(rule, targets) is answer


def test_a_pass_needs_every_bound_kernel_at_every_place():
    fc = ("fc", parse("arm"))
    assert pass_matches_kernels(LITE, Pass())
    assert pass_matches_kernels(LITE, Pass(kernels=(fc, ("fc", parse("x86")))))
    assert not pass_matches_kernels(LITE, Pass(kernels=(fc, ("fc", parse("host")))))
    assert not pass_matches_kernels(LITE, Pass(kernels=(fc, ("nothing", EVERYWHERE))))


def test_reasons_for_skipping_a_pass():
    fusion = "lite_conv_bn_fuse_pass"
    assert reasons("x86")[fusion] is None
    assert reasons("xpu", "x86")[fusion] == "turned off by the place on xpu"
    assert reasons("x86", discard=[fusion])[fusion] == "discarded"
    assert reasons("x86", blocks=2)[fusion] == "the model has control flow"
    assert reasons("x86")["memory_optimize_pass"] == "needs a place on arm or opencl"
    bare = dict(step[:2] for step in passes.predict(LITE._replace(kernels={}), inner("x86")))
    assert bare["lite_fc_fuse_pass"] == "this release has no kernel for fc"


def test_lite_adds_places_of_its_own():
    assert inner("opencl", "arm/fp16", quantized=True) == [
        Place("arm", "int8"),
        Place("opencl"),
        Place("arm", "fp16"),
        Place("host", "fp16"),
    ]


def test_ops_without_a_kernel():
    assert coverage(["conv2d", "relu", "feed"], "host") == (["conv2d"], {})
    assert coverage(["lstm", "conv2d"], "x86") == (["lstm"], {})
    assert coverage(["lstm", "conv2d"], "arm") == ([], {})


def test_ops_that_passes_take_out_need_no_kernel():
    assert coverage(["quantize_linear"], "x86") == ([], {})
    dropped = coverage(["quantize_linear"], "x86", discard=["lite_quant_dequant_fuse_pass"])
    assert dropped.missing == ["quantize_linear"]
    assert coverage(["affine_channel"], "xpu", "x86").missing == []
    assert coverage(["batch_norm"], "arm/int8").if_fused == {"batch_norm": "lite_conv_bn_fuse_pass"}
    # With no convolution to fold it into, it stays.
    assert coverage(["batch_norm"], "host").missing == ["batch_norm"]


def test_ops_that_leave_the_accelerator():
    def leaving(ops, *texts, devices=()):
        places = inner(*texts)
        running = passes.running(passes.predict(LITE, places))
        return kernels.off_accelerator(LITE, ops, places, running, devices).missing

    ops = ["feed", "conv2d", "multiclass_nms3", "clip", "fetch"]
    assert leaving(ops, "opencl/fp16/image_default", "arm") == ["multiclass_nms3"]
    assert leaving(ops, "nnadapter", "arm", devices=["rockchip_npu"]) == ["clip", "multiclass_nms3"]


def test_the_converter_differs_by_release():
    assert Place("opencl", "int64") in registry.converter_places(["opencl"], (2, 13))
    assert Place("opencl", "int64") not in registry.converter_places(["opencl"], (2, 12))
    assert registry.converter_places(["arm"], (2, 12), fp16=True)[:2] == [
        parse("arm/fp16"),
        parse("arm"),
    ]
    assert registry.converter_knows("cambricon_mlu", (2, 13))
    assert not registry.converter_knows("cambricon_mlu", (2, 12))


def test_the_optimiser_table_names_real_passes():
    known = {*LITE.passes, *registry.load((2, 12)).passes}
    table = data.OPTIMIZER
    assert {*table.required, *table.preparing, *table.absorbs} <= known
