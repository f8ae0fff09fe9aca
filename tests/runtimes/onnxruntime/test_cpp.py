"""Generated C++, compiled against the real headers and linked to the real library."""

import pytest

from tests.harness import MODELS, build, compile_cpp, onnxruntime_flags, ppocr, run

pytestmark = pytest.mark.runtime

OTHERS = {
    "cuda": 'device = "gpu"\nort.provider.gpu_mem_limit = 4294967296',
    "trt": 'device = "gpu"\nengine = "tensorrt"\nprecision = "fp16"\ntensorrt.workspace = "8GiB"',
    "dml": 'device = "directml"\nenv.A = "模型"',
    "cann": 'device = "ascend"',
    "vino": 'engine = "openvino"\nopenvino.hint = "latency"',
}
MAIN = r"""
#include <thread>

template <typename Action> void Fails(const char* name, Action action) {
  try {
    action();
  } catch (const ocr::DeploymentError& error) {
    std::cout << name << ": " << error.what() << "\n";
  }
}

void Run(ocr::cpu::Model model, const ocr::Shapes& shapes, const char* from, const char* to) {
  ocr::Tensor x(ocr::DataType::kFloat32, shapes.opt);
  std::ifstream(from, std::ios::binary).read(static_cast<char*>(x.bytes()), x.byte_size());
  const ocr::Tensor y = model.Run({{"x", x}}).at(0);
  std::ofstream(to, std::ios::binary).write(static_cast<const char*>(y.bytes()), y.byte_size());
}

template <typename Model> int RightOnFourClones(Model model) {
  std::vector<float> values(192);
  for (int i = 0; i < 192; ++i) values[i] = i / 192.0f;
  const ocr::Tensor x({1, 3, 8, 8}, values);
  std::atomic<int> right{0};
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&, clone = model.Clone()]() mutable {
      for (int j = 0; j < 100; ++j) {
        right += std::abs(clone.Run({{"x", x}})[0].template data<float>()[1] + 0.72993f) < 1e-4f;
      }
    });
  }
  for (auto& thread : threads) thread.join();
  return right;
}

int main(int, char** argv) {
  ocr::cpu::Check();
  Run(ocr::cpu::det::Load(), ocr::cpu::det::kInputs.at("x"), argv[1], "det.raw");
  Run(ocr::cpu::rec::Load(), ocr::cpu::rec::kInputs.at("x"), argv[2], "rec.raw");
  std::cout << "clones: " << RightOnFourClones(ocr::cpu::net::Load()) << " "
            << RightOnFourClones(ocr::pool::net::Load()) << "\n";

  ocr::pool::Options options;
  options.threads = 3;
  options.customize = [](Ort::SessionOptions& config) {
    std::cout << "entry: " << config.GetConfigEntry("session.intra_op.allow_spinning") << "\n";
  };
  auto model = ocr::pool::net::Load(options);
  std::cout << "info: " << model.info().target << " " << model.info().threads << " "
            << model.native().GetOutputCount() << "\nenv: " << std::getenv("A") << "\n";
  Fails("name", [&] { model.Run({{"y", ocr::Tensor({1}, std::vector<float>{1})}}); });
  Fails("dtype", [&] { model.Run({{"x", ocr::Tensor(ocr::DataType::kString, {1, 3, 8, 8})}}); });
  Fails("file", [] { ocr::absent::net::MakeConfig(); });
  OTHERS
}
"""


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    """One program holds every target, as an application with fallbacks would."""
    folder, samples = tmp_path_factory.mktemp("cpp"), ppocr()
    spec = 'name = "ocr"\n[defaults]\nruntime = "onnxruntime@1.32"\nonly = ["net"]\n'
    for name in "det", "rec":
        spec += f'[models.{name}]\npath = "{samples[name].onnx}"\n'
        spec += f"inputs.x.shape = {list(samples[name].shape)}\n"
    spec += f"""
[models.net]
path = "{MODELS}/tiny.onnx"
inputs.x = {{ min = [1, 3, 8, 8], opt = [1, 3, 8, 8], max = [4, 3, 64, 64] }}
[targets.cpu]
only = ["det", "rec", "net"]
[targets.absent]
path = "absent.onnx"
[targets.pool]
workers = 4
env.A = 'a "b" ??! 模型'
ort = {{ execution_mode = "parallel", cpu_arena = false, optimization = "layout" }}
models.net.profile = true
models.net.ort.config."session.intra_op.allow_spinning" = 0
"""
    out = build(folder, spec + "".join(f"[targets.{n}]\n{body}\n" for n, body in OTHERS.items()))
    includes = "".join(f'#include "{path}"\n' for path in sorted(out.glob("*/ocr.hpp")))
    others = "".join(
        f'Fails("{name}", ocr::{name}::Check);'
        f'Fails("{name}-load", [] {{ ocr::{name}::net::Load(); }});'
        for name in OTHERS
    )
    source = includes + MAIN.replace("OTHERS", others)
    program = compile_cpp(source, folder / "main", *onnxruntime_flags())
    done = run([program, samples["det"].raw, samples["rec"].raw], cwd=folder)
    lines = (line.partition(": ") for line in done.stdout.splitlines())
    return folder, {name: text for name, _, text in lines}


def test_on_the_real_library(outcome):
    folder, said = outcome
    for name in "det", "rec":
        assert ppocr()[name].error(folder / f"{name}.raw") < 1e-3
    assert said["clones"] == "400 400"
    assert (said["entry"], said["info"], said["env"]) == ("0", "pool 3 1", 'a "b" ??! 模型')
    assert list(folder.glob("net_*.json"))
    assert "no input 'y', only ['x']" in said["name"] and "pool/net" in said["dtype"]
    assert "absent.onnx" in said["file"]
    for name in OTHERS:
        assert "can't use device" in said[name] and said[f"{name}-load"] == said[name]
