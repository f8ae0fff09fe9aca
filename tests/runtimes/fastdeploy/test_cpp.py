"""Generated C++, against our declarations or a real SDK.

CONFC_FASTDEPLOY_SDK names an SDK: a folder with VERSION_NUMBER, include/ and, to run, lib/.
"""

import os
from pathlib import Path

import pytest

from tests.harness import MODELS, TINY_OUTPUT, build, compile_cpp, ppocr, run
from tests.runtimes.fastdeploy import specs

pytestmark = pytest.mark.runtime

SDK = Path(os.environ["CONFC_FASTDEPLOY_SDK"]) if os.environ.get("CONFC_FASTDEPLOY_SDK") else None
SDK_VERSION = SDK and (SDK / "VERSION_NUMBER").read_text().strip()
needs_library = pytest.mark.skipif(
    not (SDK and (SDK / "lib").is_dir()), reason="CONFC_FASTDEPLOY_SDK names no SDK to link"
)


def includes(*folders):
    headers = [path for folder in folders for path in sorted(folder.glob("*/app.hpp"))]
    return "".join(f'#include "{header}"\n' for header in headers)


def link(source, folder):
    flags = ["-isystem", SDK / "include", f"-L{SDK}/lib", "-lfastdeploy", "-ldl"]
    flags += [f"-Wl,-rpath,{SDK}/lib", "-Wl,--allow-shlib-undefined"]
    return compile_cpp(includes(folder / "generated") + source, folder / "app", *flags)


@pytest.mark.parametrize("version", [SDK_VERSION] if SDK else specs.VERSIONS)
def test_every_combination_and_option_compiles(tmp_path, version):
    targets = specs.every_option(version)
    # The older versions make the same calls for a combination, so one of them stands for all.
    if SDK or version in ("1.0.4", "1.0.7"):
        targets |= specs.every_combination(version)
    folders = (
        build(tmp_path, specs.with_targets(version, targets)),
        build(tmp_path / "mixed", specs.mixed(version)),
    )
    ours = [f"-I{Path(__file__).with_name('include')}", f"-DFD_PATCH={version[-1]}"]
    flags = ["-isystem", SDK / "include"] if SDK else ours
    source = includes(*folders)
    assert source.count("#include") == len(targets) + 1
    compile_cpp(source, tmp_path / "all", "-fsyntax-only", *flags)


HORIZON = """
// As fastdeploy/runtime/backends/horizon/horizon_backend.cc of 1.0.7 tells its ends.
int outputs;
bool freed;
namespace fastdeploy {
Runtime::~Runtime() { freed = true; }
bool IsBackendAvailable(const Backend&) { return true; }
void SetLogger(bool, bool) {}
void RuntimeOption::SetModelPath(const std::string&, const std::string&, const ModelFormat&) {}
void RuntimeOption::UseHorizon() { device = SUNRISENPU; }
char block[768];
void* FDTensor::MutableData() { return block; }
const void* FDTensor::CpuData() const { return block; }
void FDTensor::Resize(const std::vector<int64_t>&, const FDDataType&, const std::string&) {}
bool Runtime::Init(const RuntimeOption& given) { return option = given, true; }
bool Runtime::Infer(std::vector<FDTensor>&, std::vector<FDTensor>* values) {
  for (FDTensor& value : *values) value = {"y", {1}, FP32};
  return true;
}
int Runtime::NumOutputs() { return outputs; }
std::vector<TensorInfo> Runtime::GetInputInfos() { return {{"x", {1, 8, 8, 3}, UINT8}}; }
std::vector<TensorInfo> Runtime::GetOutputInfos() {
  return std::vector<TensorInfo>(static_cast<std::size_t>(outputs), {"y", {1}, FP32});
}
}  // namespace fastdeploy

void Try(app::DataType type, std::vector<std::int64_t> shape) {
  try {
    app::t::net::Load().Run({{"x", app::Tensor(type, shape)}});
    std::cout << "ran\\n";
  } catch (const app::DeploymentError& error) {
    std::cout << error.what() << "\\n";
  }
}

int main() {
  for (const int count : {2, 1}) {
    outputs = count;
    app::t::net::Load();
    std::cout << (freed ? "freed" : "kept") << "\\n";
  }
  Try(app::DataType::kUInt8, {1, 8, 8, 3});
  Try(app::DataType::kFloat32, {1, 8, 8, 3});
  Try(app::DataType::kUInt8, {1, 3, 8, 8});
}
"""


def test_horizon_gets_only_what_fits_and_is_freed_only_where_it_can_be(tmp_path):
    targets = {"t": specs.body("HORIZON", "SUNRISENPU")}
    folder = build(tmp_path, specs.with_targets("1.0.7", targets, inputs=""))
    (tmp_path / "absent.bin").write_text("never read")
    flags = f"-I{Path(__file__).with_name('include')}", "-DFD_PATCH=7"
    program = compile_cpp(includes(folder) + HORIZON, tmp_path / "app", *flags)
    *lives, fits, floats, planar = run([program], cwd=tmp_path).stdout.splitlines()
    assert lives == ["kept", "freed"]
    assert fits == "ran"
    assert "must be int8 or uint8" in floats
    assert "must have [1, 8, 8, 3]" in planar


@needs_library
def test_the_built_in_backends_run_and_the_others_throw(tmp_path):
    chosen = ["paddle_cpu_pdinfer", "onnx_cpu_ort", "paddle_cpu_openvino", "paddle_gpu_pdinfer"]
    chosen += ["onnx_gpu_trt", "onnx_directml_ort", "paddle_ipu_pdinfer", "rknn_rknpu_rknpu2"]
    targets = {name: specs.every_combination(SDK_VERSION)[name] for name in chosen}
    targets["onednn"] = specs.every_option(SDK_VERSION)["onednn"]
    targets["hetero"] = specs.every_option(SDK_VERSION)["ov_hetero"]
    whole = (MODELS / "tiny-pdmodel/inference.pdmodel").read_bytes()
    targets["cut"] = 'path = "cut.pdmodel"'
    build(tmp_path, specs.with_targets(SDK_VERSION, targets))
    (tmp_path / "cut.pdmodel").write_bytes(whole[:-1])
    (tmp_path / "cut.pdiparams").write_bytes(b"weights")
    source = """
        template <typename Load>
        void Try(const char* name, Load load) {
          std::vector<float> values(192);
          for (int i = 0; i < 192; ++i) values[i] = i / 192.0f;
          try {
            auto model = load().Clone().Clone();
            const auto y = model.Run({{"x", app::Tensor({1, 3, 8, 8}, values)}}).at(0);
            std::cout << "\\n@" << name << " " << y.template data<float>()[1] << std::endl;
            model.Run({{"x", app::Tensor(app::DataType::kString, {1, 3, 8, 8})}});
          } catch (const app::DeploymentError& error) {
            std::cout << "\\n@" << name << " " << error.what() << std::endl;
          }
        }
        int main() {
    """
    source += "".join(f'Try("{n}", [] {{ return app::{n}::net::Load(); }});\n' for n in targets)
    lines = run([link(source + "}", tmp_path)], cwd=tmp_path).stdout.splitlines()
    said = {
        name: [s.partition(" ")[2] for s in lines if s.startswith(f"@{name} ")] for name in targets
    }
    for name in *chosen[:3], "onednn":
        assert float(said[name][0]) == pytest.approx(TINY_OUTPUT[1], abs=1e-4)
        assert "the input 'x' is text, and must be float32" in said[name][1]
    for name in *chosen[3:], "hetero":
        assert "this build of FastDeploy has no" in said[name][0]
    assert "cut short" in said["cut"][0]


@needs_library
def test_ppocr_agrees_with_plain_paddle(tmp_path):
    backends, models = ["paddle", "ort", "openvino"], ppocr()
    text, source = (
        f'name = "app"\n[defaults]\nruntime = "fastdeploy@{SDK_VERSION}"\n',
        "int main() {",
    )
    text += "".join(f'[targets.{name}]\nbackend = "{name}"\n' for name in backends)
    for name, sample in models.items():
        text += f"[models.{name}]\npath = '{sample.paddle}'\n"
        for backend in backends:
            source += f"""{{
              app::Tensor x(app::DataType::kFloat32, {{{", ".join(map(str, sample.shape))}}});
              std::ifstream("{sample.raw}").read(static_cast<char*>(x.bytes()), x.byte_size());
              auto y = app::{backend}::{name}::Load().Run({{{{"x", x}}}}).at(0);
              std::ofstream("{backend}-{name}").write(static_cast<char*>(y.bytes()), y.byte_size());
            }}"""
    build(tmp_path, text)
    run([link(source + "}", tmp_path)], cwd=tmp_path)
    for name, sample in models.items():
        assert all(sample.error(tmp_path / f"{backend}-{name}") < 1e-3 for backend in backends)
