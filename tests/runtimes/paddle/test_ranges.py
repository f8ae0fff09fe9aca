"""The first load collects the ranges of inner tensors. That is real; TensorRT is played."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.harness import MODELS, TINY_OUTPUT, build, environment, ppocr, spec
from tests.runtimes.paddle import gpu
from tests.runtimes.paddle.drivers import C_RUN
from tests.runtimes.paddle.support import (
    ALL_LANGUAGES,
    RANGE,
    TENSORRT,
    VERSIONS,
    generate,
    link_c,
    link_cpp,
    numbers,
    ranges,
    run_native,
    wheel,
)

pytestmark = pytest.mark.runtime
SPLIT = {"SUBGRAPH_INPUTS": "x conv2d_0.tmp_0"}
TINY = {"net": ("tiny-pdmodel", RANGE)}
RIGHT = f"""
def right(model):
    numpy.testing.assert_allclose(answer(model), {list(map(float, TINY_OUTPUT))}, atol=1e-4)
"""

LIFE = """
import resource, signal

assert "Cannot get conv2d_0.tmp_0" in error(app.bare.load)
right(model := app.net.load())
assert model.info["engine"] == "tensorrt"
assert json.loads(Path("events").read_text().splitlines()[0])["on_gpu"] is False
assert events() == ["collected", "built"]
right(app.net.load().clone())
assert events() == []

try:
    answer(model, numpy.ones((5, 3, 8, 8), "float32"))
except app.InputError as refusal:
    assert "[5, 3, 8, 8]" in str(refusal) and "Widen inputs.x" in str(refusal)
else:
    raise AssertionError("it was outside the range")
answer(app.growing.load(), numpy.ones((5, 3, 8, 8), "float32"))
right(app.growing.load())
assert events() == ["collected", "built", "rebuilt"]

(file,) = Path(".confc-cache").glob("net-*/shapes.pbtxt")
whole = file.read_bytes()
for damage in lambda: file.write_bytes(whole[:200]), (file.parent / ".whole").unlink:
    damage()
    right(app.net.load())
    assert events() == ["collected", "built"] and file.read_bytes() == whole

Path("taken").write_text("a file")
model, said = warned(lambda: app.net.load(cache_dir="taken"))
right(model)
assert "without its cache" in said and events() == ["collected", "built"]

for _ in range(2):
    paddle.inference.create_predictor(app.net.config(cache_dir="by-config"))
assert events() == ["collected", "built"]

# Paddle writes half a file, and says nothing.
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
limits = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (len(whole) // 2, limits[1]))
_, said = warned(lambda: app.net.config(cache_dir="full"))
resource.setrlimit(resource.RLIMIT_FSIZE, limits)
assert "File too large" in said and not list(Path("full").glob("*/shapes.pbtxt"))
"""


@pytest.mark.parametrize("version", VERSIONS)
def test_a_split_graph_loads_in_one_step_and_the_cache_keeps_its_rules(tmp_path, version):
    models = TINY | {"bare": ("tiny-pdmodel", RANGE + "tensorrt.collect = false")}
    models["growing"] = "tiny-pdmodel", RANGE + "tensorrt.rebuild = true"
    gpu.python(version, RIGHT + LIFE, generate(tmp_path, version, models, TENSORRT), **SPLIT)
    (file,) = tmp_path.glob(".confc-cache/net-*/shapes.pbtxt")
    wanted = {"min": [1, 4, 8, 8], "opt": [1, 4, 32, 32], "max": [4, 4, 64, 64]}
    assert ranges(file)["conv2d_0.tmp_0"] == wanted


def test_two_processes_collect_once_and_keep_the_log(tmp_path):
    generated = generate(tmp_path, "3.3", TINY, TENSORRT + "verbose = true")
    script = """
Path(f"ready-{os.getpid()}").touch()
while len(list(Path().glob("ready-*"))) < 2:
    os.sched_yield()
right(app.net.load())
"""
    with ThreadPoolExecutor() as pool:
        both = pool.map(lambda _: gpu.python("3.3", RIGHT + script, generated, **SPLIT), range(2))
    assert all("IR pass" in done.stdout + done.stderr for done in both)
    assert [one["event"] for one in gpu.events(tmp_path)] == ["collected", "built"]


def test_paddle_does_not_rewrite_the_users_shape_file(tmp_path):
    generated = generate(tmp_path, "2.6", TINY, TENSORRT + 'tensorrt.shape_file = "all.pbtxt"')
    script = """
app.net.load(collect_shapes=True)
before = Path("all.pbtxt").read_bytes()
answer(app.net.load(), numpy.ones((5, 3, 8, 8), "float32"))
assert Path("all.pbtxt").read_bytes() == before
right(app.net.load())
assert events() == ["collected", "built", "rebuilt"]
"""
    gpu.python("2.6", RIGHT + script, generated, **SPLIT)
    assert len(list(tmp_path.glob(".confc-cache/*"))) == 1


def test_the_ranges_of_pp_ocr_hold_for_a_size_between(tmp_path):
    shapes = {
        "det": "min = [1, 3, 32, 32], opt = [1, 3, 96, 128], max = [2, 3, 192, 192]",
        "rec": "min = [1, 3, 48, 32], opt = [1, 3, 48, 160], max = [2, 3, 48, 320]",
    }
    models = {name: (ppocr()[name].paddle, f"inputs.x = {{ {shapes[name]} }}") for name in shapes}
    script = """
for name, shape in ("det", (1, 3, 160, 64)), ("rec", (2, 3, 48, 200)):
    config = app.MODELS[name].config()
    plain = paddle.inference.Config()
    plain.set_model(config.prog_file(), config.params_file())
    plain.collect_shape_range_info(name + ".pbtxt")
    predictor = paddle.inference.create_predictor(plain)
    predictor.get_input_handle("x").copy_from_cpu(numpy.random.rand(*shape).astype("float32"))
    predictor.run()
    del predictor
"""
    gpu.python("3.3", script, generate(tmp_path, "3.3", models, TENSORRT))
    for name in shapes:
        (file,) = tmp_path.glob(f".confc-cache/{name}-*/shapes.pbtxt")
        collected, seen = ranges(file), ranges(tmp_path / f"{name}.pbtxt")
        assert len(seen) > 400 and collected.keys() == seen.keys()
        for tensor, one in collected.items():
            assert np.all(np.less_equal(one["min"], seen[tensor]["max"])), tensor
            assert np.all(np.less_equal(seen[tensor]["max"], one["max"])), tensor


# Its second input gives the size that the first is stretched to, and ones are too small for it.
SIZED = """
import paddle
paddle.enable_static()
x, size = paddle.static.data("x", [-1, 3, -1, -1]), paddle.static.data("size", [2], "int32")
y = paddle.nn.functional.interpolate(x, size=size).reshape([-1, 4]) * size[0].cast("float32")
y = paddle.static.nn.fc(y, 2)
paddle.static.Executor().run(paddle.static.default_startup_program())
paddle.static.save_inference_model("sized/inference", [x, size], [y], paddle.static.Executor())
"""
SIDECAR = """
Hpi:
  backend_configs:
    paddle_infer:
      trt_dynamic_shapes: {x: [[1, 3, 8, 8], [1, 3, 32, 32], [4, 3, 64, 64]]}
      trt_dynamic_shape_input_data: {size: [[2, 4], [16], [20.0, 40]], other: [[1], [1], [1]]}
"""
CPP = r"""
#include "app.hpp"

int main() try {
  app::sized::Load();
  app::ones::Load();
  app::Model model = app::net::Load();
  std::vector<float> x(192);
  for (int i = 0; i < 192; ++i) x[i] = i / 192.0f;
  const app::Tensor y = model.Run({{"x", app::Tensor({1, 3, 8, 8}, x)}})[0];
  std::cout << "= " << y.data<float>()[0] << " " << y.data<float>()[1] << std::endl;
  model.Run({{"x", app::Tensor({1, 3, 4, 16}, x)}});
} catch (const app::DeploymentError& error) {
  std::cout << "! " << error.what() << std::endl;
}
"""
C = r"""
int main(void) {
  char error[512] = "";
  PD_Predictor* sized = app_sized_load(NULL, error, sizeof error);
  if (sized) PD_PredictorDestroy(sized);
  PD_Predictor* net = app_net_load(NULL, error, sizeof error);
  if (net) run(net);
  printf("! %s\n", error);
  return 0;
}
"""


def test_every_language_collects_the_same_into_the_same_entry(tmp_path):
    wheel("2.6").run(SIZED, cwd=tmp_path)
    shutil.copytree(tmp_path / "sized", tmp_path / "ones")
    shutil.copytree(MODELS / "tiny-pdmodel", tmp_path / "net")
    (tmp_path / "sized/inference.yml").write_text(SIDECAR)
    models = {"net": (["net"], RANGE + 'precision = "fp16"'), "sized": (["sized"], "")}
    models["ones"] = ["ones"], RANGE
    generated = generate(tmp_path, "3.3", models, TENSORRT + ALL_LANGUAGES)
    cache = tmp_path / ".confc-cache"

    def kept():
        found = {file.parent.name: file.read_bytes() for file in cache.glob("*/shapes.pbtxt")}
        shutil.rmtree(cache)
        return found

    script = "app.net.load(), app.sized.load(), print(warned(app.ones.load)[1])"
    assert "tensorrt.samples" in gpu.python("3.3", script, generated).stdout
    (file,) = cache.glob("sized-*/shapes.pbtxt")
    stretched = {"min": [1, 3, 2, 4], "opt": [1, 3, 16, 16], "max": [4, 3, 20, 40]}
    assert ranges(file)["nearest_interp_v2_0.tmp_0"] == stretched
    by_python = kept()
    assert len(by_python) == 2

    flags, env = gpu.native("3.3", tmp_path)
    programs = link_cpp(CPP, generated, "3.3", *flags), link_c(C_RUN + C, generated, "3.3", *flags)
    for program in programs:
        done = run_native(program, cwd=tmp_path, env=env)
        np.testing.assert_allclose(numbers(done.stdout), TINY_OUTPUT, atol=1e-4)
        assert done.stdout.count("/.shapes.pbtxt>") == 2
        if program == programs[0]:
            assert "ranges in <>" in done.stdout and "tensorrt.samples" in done.stderr
            assert "[1, 3, 4, 16], outside TensorRT's range" in done.stdout
        assert kept() == by_python
        # Without a cache, and on a GPU that would compute in fp32.
        cache.write_text("a file")
        done = run_native(
            program, cwd=tmp_path, env=env | {"GPU_CAPABILITY": "61", "TMPDIR": tmp_path}
        )
        assert "without its cache" in done.stderr and "/.shapes.pbtxt>" in done.stdout
        assert "no fast fp16" in done.stdout
        cache.unlink()


def test_fastdeploy_collects_into_the_cache_and_does_not_abort_without_a_range(tmp_path):
    """Its CPU wheel collects as any other does, and then runs without TensorRT."""
    wheel("2.6").run(SIZED.replace("[2]", "[-1]").replace("=size", "=[4, 4]"), cwd=tmp_path)
    models = TINY | {"part": (["sized"], RANGE + 'allow = ["missing-range"]')}
    generated = build(tmp_path, spec("fastdeploy@1.0.7", TENSORRT + 'emit = ["python"]', models))
    script = """
        import glob, os, app

        app._check_machine = app._check_choice = lambda *_: None
        app._gpu = lambda _: ("T4", 75)
        app.net.load(), app.part.load()
        (file,) = glob.glob(".confc-cache/*/shape_range_info.pbtxt")
        os.utime(file, (1, 1))
        app.net.load()
    """
    environment("fastdeploy").run(script, path=generated / "t", cwd=tmp_path)
    (file,) = tmp_path.glob(".confc-cache/*/shape_range_info.pbtxt")
    assert ranges(file)["conv2d_0.tmp_0"]["max"] == [4, 4, 64, 64]
    assert file.name in (file.parent / ".whole").read_text() and file.stat().st_mtime == 1
