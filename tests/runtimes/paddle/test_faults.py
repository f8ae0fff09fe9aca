"""Each known fault that a CPU can show is real without its way round, and gone with it."""

import re

import numpy as np
import pytest

from confc.runtimes.paddle.passes import known_passes
from tests.harness import TINY_OUTPUT, check, ppocr, spec
from tests.runtimes.paddle.support import generate, has_avx512, sections, wheel

pytestmark = pytest.mark.runtime

# Each model in a process of its own, since some faults end it. Two starts, for the caches.
TRY_EACH = """
import json, os, sys, numpy, app, paddle

results = {}
for name, loader in app.MODELS.items():
    if not os.fork():
        shape = loader.INPUTS.get("x", {}).get("opt", (1, 3, 8, 8))
        x = (numpy.arange(numpy.prod(shape)).reshape(shape) / numpy.prod(shape)).astype("float32")
        try:
            loader.load().run({"x": x})
            result = loader.load().clone().run({"x": x})[0].ravel()[:64].tolist()
        except app.DeploymentError as error:
            result = str(error)
        with open(name, "w") as file:
            json.dump(result, file)
        os._exit(0)
    status = os.wait()[1]
    results[name] = f"signal {status & 127}" if status else json.load(open(name))
print(json.dumps(results))
"""

LEAKY = """
import paddle

paddle.enable_static()
x = paddle.static.data("x", [-1, 3, 8, 8])
y = paddle.nn.functional.leaky_relu(paddle.nn.Conv2D(3, 3, 1)(x))
executor = paddle.static.Executor()
executor.run(paddle.static.default_startup_program())
paddle.static.save_inference_model("leaky/inference", [x], [y], executor)
"""


def try_both(tmp_path, version, faults):
    """For each fault: what happens with it allowed, by its way round, and without oneDNN."""
    models = {}
    for name, (fault, model, lines) in faults.items():
        text = spec(f"paddle@{version}", models={name: (model, lines)})
        codes = [one["code"] for one in check(tmp_path, text)]
        assert f"known-fault/{fault}" in codes
        shape = "".join(line for line in lines.splitlines() if line.startswith("inputs"))
        models[f"{name}_bare"] = model, f'{lines}\nallow = ["known-fault/{fault}"]'
        models[f"{name}_round"] = model, lines
        models[f"{name}_plain"] = model, f"onednn.enabled = false\n{shape}"
    generated = generate(tmp_path, version, models)
    found = wheel(version).json(TRY_EACH, path=generated, cwd=tmp_path)
    for name in faults:
        assert isinstance(found[f"{name}_round"], list), found[f"{name}_round"]
        tolerance = 0.05 if name == "half" else 1e-3
        np.testing.assert_allclose(found[f"{name}_round"], found[f"{name}_plain"], atol=tolerance)
    return {name: found[f"{name}_bare"] for name in faults}


def test_faults_of_3_3(tmp_path):
    wheel("3.3").run(LEAKY, cwd=tmp_path)
    detector = "paddle.new_ir = true\ninputs.x = { shape = [1, 3, 64, 64] }"
    faults = {
        "upsample": ("onednn-interpolate", "upsample-pir4", ""),
        "det": ("onednn-interpolate", ppocr()["det"].paddle, detector),
        "leak": ("onednn-leaky-relu", tmp_path / "leaky", ""),
        "executor": ("new-ir-executor", "tiny-pdmodel", "paddle.new_ir = true"),
        "optim": ("json-memory-optim", "tiny-pir4", "paddle.memory_optim = true"),
        "listed": ("onednn-op-list", "tiny-pdmodel", 'onednn.ops = ["conv2d"]'),
        "unplaced": (
            "onednn-op-list",
            "tiny-pdmodel",
            'paddle.passes.delete = ["onednn_placement_pass"]',
        ),
        "kept": ("optimized-onednn", "tiny-pir4", 'cache_dir = "cache"'),
        "buffer": (
            "optimized-from-memory",
            "tiny-pdmodel",
            'cache_dir = "cache"\npaddle.from_memory = true',
        ),
    }
    symptoms = {
        "upsample": "ConvertPirAttribute2RuntimeAttribute",
        "det": "ConvertPirAttribute2RuntimeAttribute",
        "leak": "signal",
        "executor": "t/executor_bare: ",
        "optim": "memory_optimize_pass",
        "listed": "activation fuses require",
        "unplaced": "activation fuses require",
        "kept": "Unknown id onednn_op",
        "buffer": "signal",
    }
    found = try_both(tmp_path, "3.3", faults)
    assert {name: symptoms[name] in found[name] for name in faults} == dict.fromkeys(faults, True)


def test_bf16_on_the_old_ir(tmp_path):
    lines = 'precision = "bf16"\ninputs.x = { shape = [1, 3, 64, 64] }'
    assert check(tmp_path, spec("paddle@3.2", models={"plain": ("tiny-pdmodel", lines)})) == []
    if not has_avx512():
        pytest.skip("Paddle's bf16 needs a CPU with AVX-512")
    found = try_both(tmp_path, "3.2", {"half": ("bf16-old-ir", ppocr()["det"].paddle, lines)})
    assert "elementwise_mul" in found["half"]


@pytest.mark.parametrize("version", ["2.6", "3.3"])
def test_a_list_of_ops_for_bf16_reaches_the_kernels(tmp_path, version):
    """On 3.3 the detector gets a list as its way round, since the new IR would crash."""
    if not has_avx512():
        pytest.skip("Paddle's bf16 needs a CPU with AVX-512")
    det, half = ppocr()["det"].paddle, 'precision = "bf16"\n'
    models = {"listed": (det, half + 'onednn.bf16_ops = ["conv2d"]'), "whole": (det, half)}
    script = """
        import numpy, app
        for name, loader in app.MODELS.items():
            print("@@", name, flush=True)
            loader.load().run({"x": numpy.ones((1, 3, 64, 64), "float32")})
    """
    generated = generate(tmp_path, version, models)
    done = wheel(version).run(script, path=generated, env={"ONEDNN_VERBOSE": "1"})
    for name, trace in sections(done.stdout).items():
        assert re.search("exec,cpu,convolution.*src.bf16", trace), name


def test_auto_keeps_onednn_rather_than_the_new_ir(tmp_path):
    lines = 'paddle.compiler = "auto"\narchitecture = "PP-LiteSeg-T"'
    code = generate(tmp_path, "3.3", {"det": (ppocr()["det"].paddle, lines)}) / "app.py"
    assert "config.enable_mkldnn()" in code.read_text()
    assert "config.enable_new_ir(False)" in code.read_text()


@pytest.mark.parametrize(("ir", "model"), [("legacy", "tiny-pdmodel"), ("pir", "tiny-pir4")])
def test_every_edit_of_the_passes_is_refused_or_runs(tmp_path, ir, model):
    edits = [("append", name) for name in sorted(known_passes(ir, "3.3"))]
    edits += [("delete", name) for _, name in edits]
    models = {
        f"{edit}_{name}"[-60:].lstrip("_"): (model, f'paddle.passes.{edit} = ["{name}"]')
        for edit, name in edits
    }
    # An error refuses the edit, and a note says that it changes nothing.
    for one in check(tmp_path, spec("paddle@3.3", models=models)):
        if one["severity"] != "warning":
            for label in one["deployments"]:
                models.pop(label.removeprefix("t/"), None)
    generated = generate(tmp_path, "3.3", models, 'emit = ["python"]')
    found = wheel("3.3").json(TRY_EACH, path=generated, cwd=tmp_path)
    assert len(found) > 100
    assert {name: one for name, one in found.items() if isinstance(one, str)} == {}
    np.testing.assert_allclose(list(found.values()), [TINY_OUTPUT] * len(found), atol=1e-3)


def test_faults_of_2_6(tmp_path):
    faults = {
        "rec": ("self-attention", ppocr()["rec"].paddle, "inputs.x = { shape = [1, 3, 48, 64] }"),
        "listed": ("onednn-op-list", "tiny-pdmodel", 'onednn.ops = ["conv2d"]'),
    }
    found = try_both(tmp_path, "2.6", faults)
    assert "activation fuses require" in found["listed"]
    assert has_avx512() or found["rec"] == "signal 4"


def test_refusals_without_a_way_round_are_real(tmp_path):
    allow = 'allow = ["known-fault", "unknown-pass"]\n'
    models = {
        "buffer": ("tiny-pir4", allow + "paddle.from_memory = true"),
        "vino": ("tiny-pdmodel", allow + 'paddle.from_memory = true\nengine = "openvino"'),
        "added": ("tiny-pdmodel", allow + 'paddle.passes.append = ["no_such_pass"]'),
        "unplaced": ("upsample-pir4", 'paddle.passes.delete = ["onednn_placement_pass"]'),
    }
    generated = generate(tmp_path, "3.3", models)
    found = wheel("3.3").json(TRY_EACH, path=generated, cwd=tmp_path)
    assert isinstance(found["buffer"], str)
    assert isinstance(found["vino"], str)
    assert "no_such_pass" in found["added"]
    np.testing.assert_allclose(found["unplaced"], TINY_OUTPUT, atol=1e-4)


def test_3_2_runs_interpolation_on_onednn(tmp_path):
    models = {
        "older": ("upsample-pir1", "onednn.enabled = true"),
        "newer": ("upsample-pir4", 'allow = ["model-too-new"]'),
    }
    generated = generate(tmp_path, "3.2", models)
    found = wheel("3.2").json(TRY_EACH, path=generated, cwd=tmp_path)
    np.testing.assert_allclose(found["older"], TINY_OUTPUT, atol=1e-4)
    assert "Type of attribute" in found["newer"]


def test_paddles_own_clones_lose_their_weights(tmp_path):
    models = {
        "shared": ("tiny-pdmodel", ""),
        "translated": ("tiny-pdmodel", "paddle.new_ir = true"),
    }
    script = """
        import json, numpy, app

        def clone_and_run(model):
            try:
                clone = model.native.clone()
                model.native = None
                clone.get_input_handle("x").copy_from_cpu(numpy.ones((1, 3, 8, 8), "float32"))
                clone.run()
            except Exception as error:
                return str(error)

        print(json.dumps([clone_and_run(loader.load()) for loader in app.MODELS.values()]))
    """
    shared, translated = wheel("3.3").json(script, path=generate(tmp_path, "3.3", models))
    assert "layout should be ONEDNN" in shared
    assert "holds no memory" in translated
