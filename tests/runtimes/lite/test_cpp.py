"""Generated C++. Lite's wheels hold the library but no headers.

Without CONFC_LITE_HEADERS it is type-checked against our own declarations. With that variable
set to a folder that holds v2.13-rc's paddle_api.h and paddle_place.h, it is checked against those,
and also linked to the wheel and run.
"""

import os
from pathlib import Path

import pytest

from tests import harness
from tests.runtimes.lite.specs import ARM_NB, EVERY_KIND, MODELS, TINY, X86_NB

pytestmark = pytest.mark.runtime

REAL = os.environ.get("CONFC_LITE_HEADERS")
HEADERS = REAL or Path(__file__).parent / "include"

PROGRAM = r"""
#include <thread>
#include "all/ascend/app.hpp"
#include "all/lite/app.hpp"
#include "all/paddle/app.hpp"
#include "all/xpu/app.hpp"
#include "t/run.hpp"

template <typename Action>
void Refuses(Action action, const std::string& cause) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    if (std::string(error.what()).find(cause) != std::string::npos) return;
    throw;
  }
  throw std::logic_error("not refused: " + cause);
}

void Save(const run::Tensor& tensor, const char* path) {
  std::ofstream(path, std::ios::binary)
      .write(static_cast<const char*>(tensor.bytes()), tensor.byte_size());
}

int main(int, char** argv) {
  run::Check();
  run::Tensor x(run::DataType::kFloat32, {1, 3, 8, 8});
  for (int i = 0; i < 192; ++i) x.data<float>()[i] = i / 192.0f;
  run::Options options;
  options.customize = [](run::Config& config) { std::cerr << config.x86_math_num_threads(); };
  for (const auto load : {run::full::Load, run::light::Load}) {
    auto model = load(options);
    model.Run({{"x", x}});
    auto other = model.Clone();
    std::thread([&] {
      const run::Tensor y = other.Run({{"x", x}})[0];
      std::cout << "= " << y.data<float>()[0] << " " << y.data<float>()[1] << "\n";
    }).join();
  }

  auto mixed = run::mixed::Load();
  const run::Tensor n({1, 4}, std::vector<std::int64_t>{1, 2, 3, 4});
  const auto outputs = mixed.Run({{"x", {{1, 4}, std::vector<float>{0, 2, 0, 3}}}, {"n", n}});
  std::cout << "= " << outputs[1].data<bool>()[0] << " " << outputs[1].data<bool>()[3] << " "
            << outputs[2].data<std::int64_t>()[3] << " " << outputs[3].data<int>()[3] << "\n";
  Refuses([&] { mixed.Run({{"x", {x.type(), {1, 4}}}, {"n", {x.type(), {1, 4}}}}); }, "must be");
  Refuses([&] { mixed.Run({{"x", x}, {"n", n}}); }, "shape");
  run::weightless::Load();
  Refuses([] { run::foreign::Load(); }, "kernels for arm");
  Refuses([] { run::cut::Load(); }, "not a whole");
  Refuses([] { run::cut_late::Load(); }, "not a whole");
  Refuses([] { run::cut_program::Load(); }, "b.pdmodel is cut short");
  Refuses([] { run::cut_weights::Load(); }, "a.pdiparams is cut short");
  Refuses([&] { run::light::Load().Run({{"x", {x.type(), {1, 2, 8, 8}}}}); }, "shape");
  Refuses([&] { run::full::Load().Run({{"x", {x.type(), {0, 3, 8, 8}}}}); }, "is empty");
  Refuses(app::lite::Check, "another processor");
  Refuses(app::paddle::Check, "no OpenCL");
  Refuses(app::xpu::Check, "no XPU");
  Refuses(app::ascend::Check, "huawei_ascend_npu");

  run::Tensor line(run::DataType::kFloat32, {1, 3, 48, 320});
  std::ifstream(argv[1], std::ios::binary).read(static_cast<char*>(line.bytes()), line.byte_size());
  Save(run::rec::Load().Run({{"x", line}})[0], "rec.f32");
}
"""


def test_every_kind_of_target_compiles_in_one_file(tmp_path):
    generated = harness.build(tmp_path, EVERY_KIND)
    headers = sorted(generated.glob("*/app.hpp"))
    assert len(headers) == EVERY_KIND.count("[targets.")
    source = "".join(f'#include "{header}"\n' for header in headers)
    harness.compile_cpp(source, tmp_path / "all", "-fsyntax-only", include=[HEADERS])


@pytest.mark.skipif(not REAL, reason="CONFC_LITE_HEADERS is not set")
def test_it_runs_on_the_wheels_library(tmp_path):
    rec, wheel = harness.ppocr()["rec"], harness.environment("lite")
    models = {
        "full": TINY,
        "light": X86_NB,
        "mixed": MODELS / "mixed",
        "weightless": MODELS / "weightless",
        "rec": rec.paddle,
        "foreign": "foreign.nb",
        "cut": "cut.nb",
        "cut_late": "late.nb",
        "cut_weights": "a.pdmodel",
        "cut_program": "b.pdmodel",
    }
    text = "".join(f"models.{name}.path = '{path}'\n" for name, path in models.items())
    text += 'name = "run"\n[targets.t]\nruntime = "lite@2.13"\nemit = ["cpp"]\nthreads = 2\n'
    generated = harness.build(tmp_path, text)
    harness.build(tmp_path / "other", EVERY_KIND).rename(generated / "all")
    (tmp_path / "foreign.nb").write_bytes(ARM_NB.read_bytes())
    (tmp_path / "cut.nb").write_bytes(X86_NB.read_bytes()[:2000])
    (tmp_path / "late.nb").write_bytes(X86_NB.read_bytes()[:-1])
    for name, cut in ("a", ".pdiparams"), ("b", ".pdmodel"):
        for suffix in ".pdmodel", ".pdiparams":
            whole = next(TINY.glob(f"*{suffix}")).read_bytes()
            (tmp_path / (name + suffix)).write_bytes(whole[:-1] if suffix == cut else whole)
    package = wheel.site_packages / "paddlelite"
    (tmp_path / "liblite_pybind.so").symlink_to(package / "lite.so")
    flags = [f"-L{tmp_path}", "-llite_pybind", f"-Wl,-rpath-link,{package / 'libs'}"]
    program = harness.compile_cpp(
        PROGRAM, tmp_path / "main", *flags, *wheel.libpython_flags(), include=[HEADERS, generated]
    )
    libraries = {"LD_LIBRARY_PATH": f"{tmp_path}:{package / 'libs'}"}
    done = harness.run([program, rec.raw], cwd=tmp_path, env=libraries)
    lines = [line.split()[1:] for line in done.stdout.splitlines() if line.startswith("= ")]
    right = pytest.approx(harness.TINY_OUTPUT, abs=1e-4)
    assert [list(map(float, line)) for line in lines] == [right, right, [0, 1, 8, 4]]
    assert done.stderr.startswith("22")
    assert rec.error(tmp_path / "rec.f32") < 1e-3
