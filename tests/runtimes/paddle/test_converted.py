"""TensorRT for a .json model, and the checks of a GPU, with the stand-in of gpu/."""

import shutil

import pytest

from tests.harness import MODELS
from tests.runtimes.paddle import gpu
from tests.runtimes.paddle.support import RANGE, TENSORRT, VERSIONS, generate
from tests.runtimes.paddle.test_ranges import RIGHT

pytestmark = pytest.mark.runtime
TARGET = TENSORRT + 'emit = ["python"]\n'

LIFE = """
right(app.net.load())
assert paddle.static.global_scope().find_var("a weight") is None
shutil.copy("events", "first")
right(app.net.load().clone())
paddle.inference.create_predictor(app.net.config())
assert events() == ["converted"]

(engine,) = Path(".confc-cache").glob("net-*/inference/*.trt")
engine.write_text("an eng")
right(app.net.load())
assert events() == ["converted"]

os.rename(".confc-cache", "moved")
right(app.net.load(cache_dir="moved"))
assert events() == ["converted"] * paddle.__version__.startswith("3.0")

app.net.config(cache_dir="by-config")
right(app.net.load(cache_dir="by-config"))
assert events() == ["converted"]

Path("taken").write_text("a file")
model, said = warned(lambda: app.net.load(cache_dir="taken"))
right(model)
assert "without its cache" in said

for _ in range(2):
    assert "TensorRT took none of the graph" in error(app.idle.load)
sys.modules["tensorrt"] = None
assert "the Python package tensorrt" in error(app.check)
os.replace("first", "events")
"""


@pytest.mark.parametrize("version", [one for one in VERSIONS if one >= "3"])
def test_a_json_model_is_converted_once_and_keeps_its_engines(tmp_path, version):
    lines = 'precision = "fp16"\n[models.net.tensorrt]\ndisable_ops = ["relu"]\nworkspace = "4GiB"'
    models = {"net": ("tiny-pir1", f"{RANGE}{lines}\nsamples.x = [[2], [3, 4], [0.5]]")}
    models["idle"] = "tiny-pir1", RANGE + "tensorrt.min_subgraph = 500"
    gpu.python(version, RIGHT + LIFE, generate(tmp_path, version, models, TARGET))
    (call,) = gpu.events(tmp_path)
    assert call["inputs"] == [
        [["float32", 1, 3, 8, 8, 2], ["float32", 1, 3, 32, 32, 4], ["float32", 4, 3, 64, 64, 0.5]]
    ]
    assert (call["precision_mode"], call["workspace_size"]) == ("PrecisionMode.FP16", 2**32)
    assert call["disable_ops"] == ["pd_op.relu"]


def test_it_is_converted_on_the_chosen_gpu_and_again_if_that_was_killed(tmp_path):
    generated = generate(tmp_path, "3.3", {"net": ("tiny-pir4", RANGE)}, TARGET + "device_id = 1")
    script = """
os.environ["KILLED"] = "1"
assert "the conversion ended with 9" in error(app.net.config)
del os.environ["KILLED"]
app.net.config()
right(app.net.load())
"""
    gpu.python("3.3", RIGHT + script, generated, CUDA_VISIBLE_DEVICES="5, 3")
    assert [one["gpu"] for one in gpu.events(tmp_path)] == ["3", "3"]


def test_the_outputs_keep_their_names(tmp_path):
    program = shutil.copytree(MODELS / "tiny-pir4", tmp_path / "named") / "inference.json"
    program.write_text(program.read_text().replace("fetch_name_0", "scores"))
    models = {"net": (program.parent, RANGE + 'outputs = ["scores"]')}
    script = """
for _ in range(2):
    model = app.net.load()
    right(model)
    assert model.output_names == ["scores"]
assert events() == ["converted"]
"""
    gpu.python("3.3", RIGHT + script, generate(tmp_path, "3.3", models, TARGET))


def test_a_build_that_does_not_suit_the_gpu_is_refused(tmp_path):
    models = {"net": ("tiny-pir4", ""), "cutlass": ("tiny-pir4", "gpu.cutlass = true")}
    models["half"] = "tiny-pdmodel", TENSORRT.partition("\n")[2] + RANGE + 'precision = "fp16"'
    script = """
def refusal(loader, built, capability):
    paddle.version.compiled_cuda_archs = built
    paddle.device.cuda.get_device_capability = lambda _: divmod(capability, 10)
    return error(loader.config)

built = [70, 75, 80, 86]
assert [refusal(app.net, built, one) for one in (70, 72, 86, 89)] == [None] * 4
for one in 61, 90, 120:
    assert f"{built}, and none for gpu 0, which has {one}" in refusal(app.net, built, one)
assert "none for gpu 0" in refusal(app.net, [86], 80)
assert refusal(app.net, [], 120) is None
assert "no fast fp16" in refusal(app.half, [61], 61)
assert "no CUTLASS" in refusal(app.cutlass, built, 75)
paddle.inference.Config.summary = lambda _: "| use_cutlass   true  |\\\\n| enable_gpu_mixed false |"
assert refusal(app.cutlass, built, 75) is None
"""
    gpu.python("3.3", script, generate(tmp_path, "3.3", models, 'device = "gpu"'))
