"""The tables against what the real wheels list and log."""

import json
import re

import pytest

from confc.models import read_model
from confc.runtimes.lite import kernels, passes, registry
from confc.runtimes.lite.places import parse, spelling
from confc.words import parse_version
from tests import harness
from tests.runtimes.lite.specs import MODELS

pytestmark = pytest.mark.runtime

TINY = harness.MODELS / "tiny-pdmodel"
# The wheel's list is a scan of source text. It names three ARM kernels that the wheel doesn't
# register (Host has all three), and misses one converter.
UNBUILT = {"kARM": {"prior_box", "shuffle_channel", "yolo_box"}}
UNLISTED = {"huawei_ascend_npu": {"roi_align"}}
# Each case in a fork, since Lite aborts on an op that has no kernel.
OPTIMISE = """
import json, os, resource, sys
from paddlelite import lite

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
for case in json.loads(sys.argv[1]):
    if os.fork():
        print("== Ended:", os.wait()[1], file=sys.stderr, flush=True)
        continue
    files = [case["folder"] + "/inference." + suffix for suffix in ("pdmodel", "pdiparams")]
    if "words" in case:
        config = lite.Opt()
        if case["fp16"]:
            config.enable_fp16()
        config.set_valid_places(case["words"])
        config.set_optimize_out(case["out"])
    else:
        config = lite.CxxConfig()
        kinds = lite.TargetType, lite.PrecisionType, lite.DataLayoutType
        config.set_valid_places([lite.Place(*map(getattr, kinds, one)) for one in case["places"]])
        config.set_nnadapter_device_names(["verisilicon_timvx"])
        for name in case["discard"]:
            config.add_discarded_pass(name)
    config.set_model_file(files[0])
    config.set_param_file(files[1])
    config.run() if "words" in case else lite.create_paddle_predictor(config)
    os._exit(0)
"""


@pytest.fixture(params=[("2.13", "lite"), ("2.12", "lite-2.12")], ids=["2.13", "2.12"])
def wheel(request):
    version, name = request.param
    return version, harness.environment(name)


def optimise(env, cases, verbosity=1):
    """The exit status and the log of each case."""
    log = env.run(OPTIMISE, json.dumps(cases), env={"GLOG_v": str(verbosity)}).stderr
    parts = re.split(r"== Ended: (\d+)\n", log)
    return list(zip(map(int, parts[1::2]), parts[::2], strict=False))


def case(folder, texts, discard=()):
    places = [spelling(parse(text), "python") for text in texts]
    return {"folder": str(folder), "places": places, "discard": list(discard)}


def test_kernels_match_the_wheels_list_of_ops_by_target(wheel):
    version, env = wheel
    listing = env.run("from paddlelite import lite; lite.Opt().print_all_ops()").stdout
    head, *rows = [line for line in listing.splitlines() if line.strip()]
    columns = list(re.finditer(r"\S+", head))[1:]
    listed = {
        column[0]: {row.split()[0] for row in rows if "Y" in row[column.start() : column.end()]}
        for column in columns
    }
    ops = {row.split()[0] for row in rows}
    lite = registry.load(parse_version(version))
    assert len(ops) > 250
    for name in ("kARM", "kOpenCL", "kMetal", "kXPU", "kHost", "kX86"):
        target = parse(name).target
        ours = {op for at, some in lite.kernels.items() if at.target == target for op in some}
        assert ours & ops == listed[name] - UNBUILT.get(name, set()), name
    devices = listed.keys() & lite.nnadapter.keys()
    assert len(devices) >= 9
    for device in devices:
        assert lite.nnadapter[device] & ops == listed[device] | UNLISTED.get(device, set()), device


def test_predicted_passes_are_those_in_the_log(wheel):
    version, env = wheel
    lite = registry.load(parse_version(version))
    twice = "lite_conv_elementwise_fuse_pass"
    plans = [
        (TINY, ["x86"], []),
        (TINY, ["x86"], ["lite_fc_fuse_pass", twice, twice]),
        (MODELS / "branch", ["x86"], []),
        (TINY, ["arm/fp16", "arm"], []),
        (TINY, ["xpu", "x86"], []),
        (TINY, ["opencl/fp16/image_default", "opencl", "opencl/any/image_default", "arm"], []),
        (TINY, ["metal/fp32/texture_array", "arm"], []),
        (TINY, ["nnadapter", "arm"], []),
    ]
    results = optimise(env, [case(*plan) for plan in plans])
    for (folder, texts, discard), (status, log) in zip(plans, results, strict=True):
        places = kernels.inner_places([parse(text) for text in texts])
        blocks = read_model(folder / "inference.pdmodel").facts.blocks
        predicted = passes.running(passes.predict(lite, places, discard, blocks))
        assert status == 0, log[-1000:]
        assert predicted == re.findall(r"== Finished running: (\w+)", log), texts


def test_a_model_is_refused_exactly_where_lite_finds_no_kernel(wheel):
    version, env = wheel
    lite = registry.load(parse_version(version))
    folders = [TINY, *(MODELS / name for name in ("sign", "branch", "mixed", "quantized"))]
    lists = [["host"], ["x86"], ["x86/int64"], ["x86/any"], ["arm"], ["arm/fp16"], ["xpu"]]
    plans = [(folder, texts) for folder in folders for texts in lists]
    results = optimise(env, [case(*plan) for plan in plans], verbosity=0)
    refused = 0
    for (folder, texts), (status, log) in zip(plans, results, strict=True):
        model = read_model(folder / "inference.pdmodel")
        places = kernels.inner_places([parse(text) for text in texts], model.quantized)
        running = passes.running(passes.predict(lite, places, blocks=model.facts.blocks))
        found = kernels.coverage(model.ops, kernels.ops_at(lite, places), running)
        refused += bool(found.missing)
        if found.missing:
            assert status != 0, (folder.name, texts)
        elif not found.if_fused:
            assert "No kernels found" not in log, (folder.name, texts)
    assert 0 < refused < len(plans)


def test_the_converter_looks_for_kernels_at_the_same_places(wheel, tmp_path):
    version, env = wheel
    words = ["x86", "arm", "opencl,arm", "x86_opencl", "arm_metal", "xpu,x86", "rockchip_npu,arm"]
    plans = [(one, False) for one in words] + [("arm", True)]
    opted = [
        {"folder": str(TINY), "words": one, "fp16": fp16, "out": str(tmp_path / "out")}
        for one, fp16 in plans
    ]
    ours = [
        case(
            TINY, map(str, registry.converter_places(one.split(","), parse_version(version), fp16))
        )
        for one, fp16 in plans
    ]
    results = optimise(env, opted + ours, verbosity=5)

    def asked(log):
        return set(re.findall(r"pick kernel for conv2d (\S+) get", log))

    for plan, (_, theirs), (_, mine) in zip(plans, results, results[len(plans) :], strict=False):
        assert asked(theirs)
        assert asked(mine) == asked(theirs), plan
