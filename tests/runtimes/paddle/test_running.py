"""The generated API on real models: answers, threads, clones, types, caches and the environment."""

import re
import shutil

import numpy as np
import pytest

from tests.harness import MODELS, TINY_OUTPUT, check, ppocr, spec
from tests.harness.quantised import quantised
from tests.runtimes.paddle.drivers import C_RUN, PYTHON_ERROR, drive
from tests.runtimes.paddle.support import (
    ALL_LANGUAGES,
    VERSIONS,
    generate,
    link_c,
    link_cpp,
    numbers,
    run_native,
    wheel,
)

pytestmark = pytest.mark.runtime

OCR_PYTHON = """
import sys, threading, numpy, app

def work(model, x, name):
    numpy.save(name, [model.run({"x": x})[0] for _ in range(2)][-1])

app.check()
work(app.det.load(), numpy.load(sys.argv[1]), "det")
rec, x = app.rec.load(threads=1), numpy.load(sys.argv[2])
clones = [rec.clone() for _ in range(5)]
del rec, clones[4]  # the others must not miss them
threads = [threading.Thread(target=work, args=(m, x, f"rec{i}")) for i, m in enumerate(clones)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
"""

OCR_CPP = r"""
#include <thread>
#include "app.hpp"

void Work(app::Model model, const char* input, std::vector<std::int64_t> shape, std::string name) {
  app::Tensor x(app::DataType::kFloat32, shape);
  std::ifstream(input, std::ios::binary).read(static_cast<char*>(x.bytes()), x.byte_size());
  model.Run({{"x", x}});
  const app::Tensor y = model.Run({{"x", x}})[0];
  std::ofstream(name + ".raw").write(static_cast<const char*>(y.bytes()), y.byte_size());
}

int main(int, char** argv) {
  app::Check();
  Work(app::det::Load(), argv[1], {1, 3, 640, 640}, "det");
  app::Options options;
  options.threads = 1;
  std::vector<app::Model> clones;
  {
    app::Model rec = app::rec::Load(options);
    for (int i = 0; i < 4; ++i) clones.push_back(rec.Clone());
  }
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back(Work, std::move(clones[i]), argv[2],
                         std::vector<std::int64_t>{1, 3, 48, 320}, "rec" + std::to_string(i));
  }
  for (std::thread& thread : threads) thread.join();
}
"""


@pytest.mark.parametrize("version", VERSIONS)
def test_ppocr_with_four_threads_on_four_clones(tmp_path, version):
    det, rec = ppocr()["det"], ppocr()["rec"]
    generated = generate(tmp_path, version, {"det": (det.paddle, ""), "rec": (rec.paddle, "")})
    wheel(version).run(OCR_PYTHON, det.npy, rec.npy, path=generated, cwd=tmp_path)
    run_native(link_cpp(OCR_CPP, generated, version), det.raw, rec.raw, cwd=tmp_path)
    for suffix in ".npy", ".raw":
        assert det.error(tmp_path / f"det{suffix}") < 1e-3
        assert max(rec.error(tmp_path / f"rec{i}{suffix}") for i in range(4)) < 1e-3


EXPORT = """
import paddle

paddle.enable_static()
types = "float32 float64 float16 int8 uint8 int32 int64 bool".split()
inputs = [paddle.static.data(name, [-1, 2], name) for name in types]
small = "bool", "int8", "uint8", "float16"
outputs = [paddle.reshape(x, [-1]) if x.name in small else x + x for x in inputs]
outputs[0] = paddle.nn.Linear(2, 2, paddle.nn.initializer.Constant(1))(inputs[0])
executor = paddle.static.Executor()
executor.run(paddle.static.default_startup_program())
paddle.static.save_inference_model("types/inference", inputs, outputs, executor)

# The layout of Paddle 1: __model__, and a file for each weight.
import shutil, sys
program, *_ = paddle.static.load_inference_model(sys.argv[1] + "/inference", executor)
weights = [v for v in program.list_vars() if v.persistable and v.name not in ("feed", "fetch")]
paddle.static.save_vars(executor, "folder", program, vars=weights)
shutil.copy(sys.argv[1] + "/inference.pdmodel", "folder/__model__")
"""


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    wheel("2.6").run(EXPORT, MODELS / "tiny-pdmodel", cwd=folder)
    return folder


API_PYTHON = """
import json, os, warnings, numpy, app

with warnings.catch_warnings(record=True) as warned:
    warnings.simplefilter("always")
    app.apply_env()
seen = []
model = app.kinds.load(threads=3, customize=seen.append)
feed = {name: numpy.eye(2, dtype=name)[:, ::-1] for name in model.native.get_input_names()}
first = model.run(feed)
for array in feed.values():
    array[...] = 0
model.run(feed)
import paddle
print(json.dumps({
    "outputs": [[str(y.dtype), y.astype(int).ravel().tolist()] for y in first],
    "info": model.info,
    "threads": seen[0].cpu_math_library_num_threads(),
    "flags": paddle.get_flags(["FLAGS_allocator_strategy", "FLAGS_call_stack_level"]),
    "warned": [str(one.message) for one in warned],
    "wrong": error(lambda: model.run({**feed, "float32": numpy.ones((2, 5), "float32")})),
    "lost": error(lambda: app.kinds.load(root="nowhere")),
}))
"""

API_CPP = r"""
#include "app.hpp"

template <typename T>
app::Tensor Pair() { return app::Tensor({1, 2}, std::vector<T>{0, 1}); }

int main() {
  app::Tensor half(app::DataType::kFloat16, {1, 2});
  static_cast<std::uint16_t*>(half.bytes())[1] = 0x3C00;
  const auto y = app::kinds::Load().Run({
      {"float32", Pair<float>()}, {"float64", Pair<double>()}, {"float16", half},
      {"int8", Pair<std::int8_t>()}, {"uint8", Pair<std::uint8_t>()}, {"bool", Pair<bool>()},
      {"int32", Pair<std::int32_t>()}, {"int64", Pair<std::int64_t>()}});
  std::cout << "= " << y[0].data<float>()[1] << " " << y[1].data<double>()[1] << " "
            << static_cast<const std::uint16_t*>(y[2].bytes())[1] << " "
            << +y[3].data<std::int8_t>()[1] << " " << +y[4].data<std::uint8_t>()[1] << " "
            << y[5].data<std::int32_t>()[1] << " " << y[6].data<std::int64_t>()[1] << " "
            << y[7].data<bool>()[1] << "\n";
}
"""


@pytest.mark.parametrize("version", VERSIONS)
def test_every_type_and_the_environment(tmp_path, exported, version):
    shutil.copytree(exported / "types", tmp_path / "types")
    env = 'env = { FLAGS_allocator_strategy = "naive_best_fit", FLAGS_call_stack_level = 2 }\n'
    generated = generate(tmp_path, version, {"kinds": ("", "")}, env + 'path = "types"')
    options = {"cwd": tmp_path, "env": {"FLAGS_call_stack_level": "1"}}
    found = wheel(version).json(PYTHON_ERROR + API_PYTHON, path=generated, **options)

    same, doubled = [0, 1, 1, 0], [0, 2, 2, 0]
    assert dict(found["outputs"]) == {
        "float32": [1, 1, 1, 1],
        **dict.fromkeys(["float64", "int32", "int64"], doubled),
        **dict.fromkeys(["float16", "int8", "uint8", "bool"], same),
    }
    assert found["info"]["threads"] == found["threads"] == 3
    assert list(found["flags"].values()) == ["naive_best_fit", 1]
    assert "FLAGS_call_stack_level" in found["warned"][0]
    assert found["wrong"].startswith("t/kinds: ")
    assert "can't read" in found["lost"]
    done = run_native(link_cpp(API_CPP, generated, version), **options)
    assert numbers(done.stdout).tolist() == [1, 2, 0x3C00, 1, 1, 2, 2, 1]


@pytest.mark.parametrize("language", ["python", "cpp", "c"])
def test_weights_folder_and_cache(tmp_path, exported, language):
    """The second start skips the passes, until the model changes."""
    shutil.copytree(MODELS / "tiny-pdmodel", tmp_path / "net")
    models = {
        "folder": (exported / "folder", ""),
        "net": (tmp_path / "net", f"cache_dir = '{tmp_path}/deep/cache'"),
    }
    generated = generate(tmp_path, "3.3", models, f'emit = ["{language}"]\nverbose = true')
    first = drive(language, generated, "3.3", models)

    def again():
        if language == "python":
            return drive(language, generated, "3.3", models)["net"]
        return run_native(generated.parent / language).stdout.partition("@@ net")[2]

    second = again()
    for text in first["folder"], first["net"], second:
        np.testing.assert_allclose(numbers(text), TINY_OUTPUT, atol=1e-4)
    assert "Running IR pass" in first["net"]
    assert "Running IR pass" not in second
    weights = tmp_path / "net/inference.pdiparams"
    weights.write_bytes(weights.read_bytes()[:-32] + np.arange(8, dtype="float32").tobytes())
    assert abs(numbers(again()) - TINY_OUTPUT).max() > 0.01


@pytest.mark.parametrize("version", VERSIONS)
def test_int8_reaches_the_kernels(tmp_path, version):
    lines = {"stored": "", "whole": 'precision = "int8"'}
    lines["listed"] = 'precision = "int8"\nonednn.int8_ops = ["fc"]'
    lines["automatic"] = 'paddle.compiler = "auto"\narchitecture = "ResNet50"'  # it gives way
    models = {name: (quantised() / "tiny-int8", text) for name, text in lines.items()}
    generated = generate(tmp_path, version, models)
    found = drive("python", generated, version, models, env={"ONEDNN_VERBOSE": "1"})
    in_int8 = [name for name, text in found.items() if re.search("convolution.*wei.s8", text)]
    assert in_int8 == ["whole"]
    for text in found.values():
        np.testing.assert_allclose(numbers(text), TINY_OUTPUT, atol=0.05)


def test_a_quantised_model_fails_on_the_new_ir(tmp_path):
    model, lines = quantised() / "tiny-int8", "paddle.new_ir = true\n"
    said = check(tmp_path, spec("paddle@3.3", models={"net": (model, lines)}))
    errors = [one for one in said if one["severity"] == "error"]
    assert [one["code"] for one in errors] == ["known-fault/quantised-new-ir"]
    models = {"net": (model, lines + 'allow = ["known-fault/quantised-new-ir"]')}
    found = drive("python", generate(tmp_path, "3.3", models), "3.3", models)
    assert "does not match the type of data" in found["net"]


def test_the_profile_is_written(tmp_path):
    generated = generate(tmp_path, "3.3", {"net": ("tiny-pdmodel", "profile = true")})
    script = "import app, numpy; app.net.load().run({'x': numpy.ones((1, 3, 8, 8), 'float32')})"
    wheel("3.3").run(script, path=generated, cwd=tmp_path)
    assert (tmp_path / "profile.log").exists()


WEIGHTLESS = """
import paddle

paddle.enable_static()
x = paddle.static.data("x", [-1, 3, 8, 8])
y = x.reshape([-1, 2]).max(0)
paddle.static.save_inference_model("bare/inference", [x], [y], paddle.static.Executor())
"""


@pytest.mark.parametrize("version", ["2.6", "3.3"])
def test_a_model_without_weights(tmp_path, version):
    wheel(version).run(WEIGHTLESS, cwd=tmp_path)
    generated = generate(tmp_path, version, {"net": (tmp_path / "bare", "")})
    found = drive("python", generated, version, ["net"])
    np.testing.assert_allclose(numbers(found["net"]), [190 / 192, 191 / 192], atol=1e-6)


OPTIONS_C = r"""
static void count(PD_Config* config, void* data) {
  PD_Cstr* summary = PD_ConfigSummary(config);
  fputs(summary->data, data);
  PD_CstrDestroy(summary);
}

int main(int argc, char** argv) {
  char error[200], tiny[4], deep[5000] = {0};
  const int below = -1;
  memset(deep, 'a', sizeof deep - 1);
  const app_options wrong[] = {
      {.root = "nowhere"}, {.root = deep}, {.threads = -1}, {.device_id = &below},
      {.collect_shapes = 1}};
  for (size_t i = 0; i < sizeof wrong / sizeof *wrong; ++i) {
    if (app_net_load(&wrong[i], error, sizeof error)) return 1;
    if (app_net_load(&wrong[i], tiny, sizeof tiny)) return 1;
    printf("! %s\n", error);
  }
  if (argc != 2 || !app_check(error, sizeof error)) return 1;
  printf("flag %s\n", getenv("FLAGS_allocator_strategy"));
  app_options options = {.root = argv[1], .customize = count, .data = stdout};
  run(app_net_load(&options, error, sizeof error));
  options.threads = 7;
  run(app_net_load(&options, error, sizeof error));
  return 0;
}
"""


def test_the_options_of_c(tmp_path):
    shutil.copytree(MODELS / "tiny-pdmodel", tmp_path / "net")
    target = ALL_LANGUAGES + 'path = "net"\nenv.FLAGS_allocator_strategy = "naive_best_fit"'
    generated = generate(tmp_path, "3.3", {"net": ("", "")}, target)
    text = run_native(link_c(C_RUN + OPTIONS_C, generated, "3.3"), tmp_path).stdout
    errors = [line for line in text.splitlines() if line.startswith("! t/net: ")]
    expected = ["can't read", "too long", "threads", "device_id", "shape_file"]
    assert [word in line for word, line in zip(expected, errors, strict=True)] == [True] * 5
    assert "flag naive_best_fit" in text
    np.testing.assert_allclose(numbers(text), TINY_OUTPUT, atol=1e-4)
    threads = [line.split()[3] for line in text.splitlines() if "cpu_math_thread" in line]
    python = wheel("3.3").run("import app; print(app._usable_cpus())", path=generated)
    assert threads == [python.stdout.strip(), "7"]
