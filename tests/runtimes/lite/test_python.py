"""Generated Python and the conversion script, on the real wheels."""

import os

import numpy as np
import pytest

from confc.models import read_model
from tests import harness
from tests.harness import spec, targets
from tests.runtimes.lite.specs import ARM, ARM_NB, EVERY_KIND, LITE, MODELS, TINY, X86_NB

pytestmark = pytest.mark.runtime

PRELUDE = targets.PRELUDE + "import app\n"
RUN = "print(json.dumps(app.net.load().run({'x': x})[0][0].tolist()))"
RIGHT = pytest.approx(harness.TINY_OUTPUT, abs=1e-4)


def python(folder, script, *args, wheel="lite", **options):
    return harness.environment(wheel).json(
        PRELUDE + script, *args, path=folder, cwd=folder.parent.parent, **options
    )


def convert(folder, *args, wheel="lite", **options):
    path = os.pathsep.join([str(harness.environment(wheel).python.parent), os.environ["PATH"]])
    command = [folder / "app_to_nb.sh", *args]
    return harness.run(command, cwd=folder.parent.parent, env={"PATH": path}, **options)


def test_ppocr_matches_paddle_before_and_after_conversion(tmp_path):
    samples = harness.ppocr()
    models = "".join(
        f"models.{name}.path = ['{sample.paddle}', '{name}.nb']\n"
        for name, sample in samples.items()
    )
    tables = 'defaults.runtime = "lite@2.13"\n[targets.full]\n[targets.light]\nformat = "nb"\n'
    text = f'name = "app"\n{models}{tables}'
    generated = harness.build(tmp_path, text)
    convert(generated / "light")
    assert harness.check(tmp_path, text) == []
    assert harness.confc("build", tmp_path / "confc.toml", "--check").returncode == 0
    script = """
for name, path in zip(app.MODELS, sys.argv[1:]):
    np.save(name + ".npy", app.MODELS[name].load().run({"x": np.load(path)})[0])
print(json.dumps(type(app.cls.config()).__name__))
"""
    for target, config in ("full", "CxxConfig"), ("light", "MobileConfig"):
        inputs = [sample.npy for sample in samples.values()]
        assert python(generated / target, script, *inputs) == config
        for name, sample in samples.items():
            assert sample.error(tmp_path / f"{name}.npy") < 1e-3, (target, name)


@pytest.mark.parametrize(("version", "wheel"), [("2.13", "lite"), ("2.12", "lite-2.12")])
def test_a_model_runs_clones_and_keeps_nothing(tmp_path, version, wheel):
    text = spec(f"lite@{version}", "models.light.format = 'nb'")
    folder = harness.build(tmp_path, text + f"[models.light]\npath = ['{TINY}', 'a.nb']") / "t"
    assert "warning" not in convert(folder, wheel=wheel).stderr
    script = """
import warnings
warnings.simplefilter("error")
app.check()
results = []
for loader in app.net, app.light:
    model = loader.load()
    (first,) = model.run({"x": np.asfortranarray(x)})
    model.run({"x": x * 0})
    results += [first[0].tolist(), model.clone().run({"x": x})[0][0].tolist()]
print(json.dumps([model.info, results]))
"""
    info, results = python(folder, script, wheel=wheel)
    assert (info["device"], info["backend"], info["threads"]) == ("cpu", "lite", 1)
    assert results == [RIGHT] * 4


def test_types_and_odd_models(tmp_path):
    models = "".join(
        f"models.{name}.path = '{MODELS / name}'\n" for name in ("mixed", "weightless", "branch")
    )
    text = f'name = "app"\n{models}[targets.t]\nruntime = "lite@2.13"\n'
    folder = harness.build(tmp_path, text) / "t"
    convert(folder)
    script = """
model, small = app.mixed.load(), np.float32([[[[-1, 9]] * 2] * 3])
good = {"x": np.float32([[0, 2, 0, 3]]), "n": np.int64([[1, 2, 3, 4]])}
print(json.dumps([
    [[str(one.dtype), one.tolist()] for one in model.run(good)],
    [one.load().run({"x": small})[0][0, 0, 0].tolist() for one in (app.weightless, app.branch)],
]))
"""
    outputs, others = python(folder, script)
    assert outputs == [
        ["float32", [[0, 4, 0, 6]]],
        ["bool", [[False, False, False, True]]],
        ["int64", [[2, 4, 6, 8]]],
        ["int32", [[1, 2, 3, 4]]],
    ]
    assert others == [[0, 9], [-2, 18]]
    assert len(list((tmp_path / "nb" / "t").glob("*.nb"))) == 3


def test_discarded_passes_stay_out_of_the_log_and_of_the_nb(tmp_path):
    settings = 'optimize = false\nverbose = true\nlite.places = ["any/any/any"]'
    folder = harness.build(tmp_path, spec(LITE, settings)) / "t"
    done = harness.environment("lite").run(PRELUDE + RUN, path=folder)
    assert "Finished running: static_kernel_pick_pass" in done.stderr
    assert "Finished running: lite_conv_elementwise_fuse_pass" not in done.stderr
    assert python(folder, RUN) == RIGHT
    convert(folder)
    assert "relu" in read_model(tmp_path / "nb" / "t" / "net.nb").ops
    assert "relu" not in read_model(X86_NB).ops


def test_each_kind_of_target_converts_to_a_nb_that_it_accepts(tmp_path):
    kinds = {
        "arm": ARM + 'precision = "fp16"',
        "opencl": ARM + 'device = "gpu"',
        "metal": 'platform = "macos-arm64"\ndevice = "gpu"\nprecision = "fp16"',
        "xpu": 'device = "kunlunxin"',
        "nnadapter": 'device = "timvx"\nlite.nnadapter.partition_file = "it\'s $HOME.txt"',
    }
    (tmp_path / "it's $HOME.txt").write_text("pool2d\n")
    for kind, settings in kinds.items():
        text = spec(LITE, settings + '\nformat = "nb"', [TINY, f"-a $b/`{kind}`.nb"])
        done = convert(harness.build(tmp_path, text) / "t")
        assert ("no XPU build" in done.stderr) == (kind == "xpu")
        assert harness.check(tmp_path, text) == []
        kernels = read_model(tmp_path / f"-a $b/`{kind}`.nb").facts.kernels
        assert any(place.startswith(kind) for places in kernels.values() for place in places)
    assert kernels["pool2d"] == ("arm/float/nchw",)


def test_the_script_names_a_missing_model(tmp_path):
    done = convert(harness.build(tmp_path, spec(LITE, models=["gone.pdmodel"])) / "t", check=False)
    assert (done.returncode, done.stderr) == (1, "error: can't read ./gone.pdmodel\n")


def test_files_that_lite_would_abort_on_or_misread_are_refused(tmp_path):
    text = spec(LITE, models=["a.nb"]) + "[models.full]\npath = 'a.pdmodel'"
    folder = harness.build(tmp_path, text) / "t"
    (tmp_path / "a.pdiparams").write_bytes(b"\0")
    (tmp_path / "a.pdmodel").write_text("{}")
    script = """
found = []
arm, x86 = (open(path, "rb").read() for path in sys.argv[1:])
for content in arm, x86[:2000], b"text":
    with open("a.nb", "wb") as file:
        file.write(content)
    found.append(refusal(app.net.load))
print(json.dumps(found + [refusal(app.full.load), refusal(app.full.load, threads=2)]))
"""
    causes = ["kernels for arm", "not a whole", "not a whole", "not the Paddle file", "one thread"]
    for refusal, cause in zip(python(folder, script, ARM_NB, X86_NB), causes, strict=True):
        assert cause in refusal


def test_a_file_that_is_cut_short_is_refused(tmp_path):
    files = {"a.nb": X86_NB} | {f"a{path.suffix}": path for path in TINY.glob("*.pd*[ls]")}
    text = spec(LITE, models=["a.nb"]) + "[models.full]\npath = 'a.pdmodel'"
    folder = harness.build(tmp_path, text) / "t"
    for name, path in files.items():
        (tmp_path / name).write_bytes(path.read_bytes())
    script = """
found = []
for name, loader in ("a.nb", app.net), ("a.pdmodel", app.full), ("a.pdiparams", app.full):
    whole = open(name, "rb").read()
    for size in 10, 22, len(whole) // 2, len(whole) - 1, len(whole):
        with open(name, "wb") as file:
            file.write(whole[:size])
        found.append(name in (refusal(loader.load) or ""))
print(json.dumps(found))
"""
    assert python(folder, script) == [True, True, True, True, False] * 3


def test_hardware_that_this_build_has_only_stubs_for_is_refused(tmp_path):
    generated = harness.build(tmp_path, EVERY_KIND)
    script = """
import importlib, json, sys
found = []
for target in sys.argv[1:]:
    app = importlib.import_module(target + ".app")
    try:
        app.check()
    except app.DeploymentError as error:
        found.append(str(error))
print(json.dumps(found))
"""
    causes = {
        "lite": "the processor is x86_64",
        "metal": "the processor is x86_64",
        "paddle": "no OpenCL device",
        "xpu": "stubs for xpu",
        "ascend": "stubs for nnadapter",
    }
    found = harness.environment("lite").json(script, *causes, path=generated)
    for refusal, cause in zip(found, causes.values(), strict=True):
        assert cause in refusal


def test_the_wheel_takes_the_calls_for_other_hardware(tmp_path):
    """Past the start-up checks, since the x86 wheel binds every setter of CxxConfig."""
    generated = harness.build(tmp_path, EVERY_KIND)
    (tmp_path / "shaders").mkdir()
    for name in "shaders/lite.metallib", "partition.txt", "mixed.txt":
        (tmp_path / name).touch()
    script = """
import importlib, json, sys
from paddlelite import lite
configs = {}
for target in sys.argv[1:]:
    app = importlib.import_module(target + ".app")
    for name, loader in app.MODELS.items():
        setup = app._Setup(loader._spec)
        setup.cache = "cache"
        configs[target, name] = loader._configure(lite, setup)
timvx, ascend = configs["timvx", "net"], configs["ascend", "net"]
print(json.dumps([timvx.nnadapter_device_names(), ascend.nnadapter_context_properties()]))
"""
    kinds = "opencl", "paddle", "metal", "xpu", "timvx", "ascend"
    found = harness.environment("lite").json(script, *kinds, path=generated, cwd=tmp_path)
    assert found == [
        ["verisilicon_timvx"],
        "HUAWEI_ASCEND_NPU_SELECTED_DEVICE_IDS=2;"
        "HUAWEI_ASCEND_NPU_PRECISION_MODE=must_keep_origin_dtype;"
        "HUAWEI_ASCEND_NPU_OP_SELECT_IMPL_MODE=high_precision;",
    ]


@pytest.mark.parametrize("name", ["flatten", "classifier", "scalar", "total"])
def test_the_known_faults_are_real(tmp_path, name):
    folder = harness.build(tmp_path, spec(LITE, 'allow = ["known-fault"]', MODELS / name)) / "t"
    script = PRELUDE + "app.net.load().run({'x': np.ones((1, 3, 2, 2), 'float32')})"
    assert harness.environment("lite").run(script, path=folder, check=False).returncode < 0


def test_an_argmax_of_everything_is_really_taken_along_one_axis(tmp_path):
    folder = harness.build(tmp_path, spec(LITE, 'allow = ["known-fault"]', "lite/peak")) / "t"
    script = "print(app.net.load().run({'x': np.ones((1, 3, 2, 2), 'float32')})[0].size)"
    assert python(folder, script) == 12


def test_int8_on_x86_is_as_far_off_as_the_fault_says(tmp_path):
    folder = harness.build(tmp_path, spec(LITE, 'allow = ["known-fault"]', "lite/quantized")) / "t"
    # Paddle runs the same file to within 1e-3 of the float model.
    assert np.abs(np.subtract(python(folder, RUN), harness.TINY_OUTPUT)).max() > 0.1


def test_threads_and_power_modes_that_lite_does_not_take_are_refused(tmp_path):
    """Past the processor check: the x86 wheel reads back one unbound thread, whatever is set."""
    settings = ARM + 'models.net.threads = 2\nmodels.bound.lite.power_mode = "high"\n'
    others = "".join(f"[models.{name}]\npath = '{TINY}'\n" for name in ("bound", "free"))
    script = """
from paddlelite import lite
setups = [app._Setup(loader._spec) for loader in app.MODELS.values()]
found = [refusal(one._configure, lite, setup) for one, setup in zip(app.MODELS.values(), setups)]
print(json.dumps(found + [setups[2].threads]))
"""
    folder = harness.build(tmp_path, spec(LITE, settings) + others) / "t"
    threads, mode, free, taken = python(folder, script)
    assert "1 threads here, not 2" in threads
    assert "power_mode" in mode
    assert (free, taken) == (None, 1)


def test_flatten_is_not_refused_where_it_works(tmp_path):
    convert(harness.build(tmp_path / "arm", spec(LITE, ARM, "lite/classifier")) / "t")
    folder = harness.build(tmp_path / "old", spec("lite@2.12", models="lite/flatten")) / "t"
    script = "print(app.net.load().run({'x': np.ones((1, 3, 2, 2), 'float32')})[0].tolist())"
    assert np.array_equal(python(folder, script, wheel="lite-2.12"), np.full((1, 12), 2))
