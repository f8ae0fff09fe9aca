"""Generated Python and C++ on the real OpenVINO."""

from functools import partial

import pytest

from confc.runtimes import FOLDER
from confc.runtimes.ops import first_versions
from tests.harness import ROOT, TINY_OUTPUT, build, compile_cpp, environment, ppocr, run
from tests.harness.targets import beside_targets
from tests.runtimes.openvino.specs import EVERY_KIND, TARGETS, openvino_flags

pytestmark = pytest.mark.runtime

WORKING = list(TARGETS)[:8]
python = partial(beside_targets, "openvino")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return build(tmp_path_factory.mktemp("openvino"), EVERY_KIND).parent


@pytest.fixture(scope="module")
def ocr(tmp_path_factory):
    text = 'name = "app"\n[defaults]\nruntime = "openvino@2026.5"\n'
    text += '[targets.paddle]\nformat = "paddle"\n[targets.onnx]\nformat = "onnx"\n'
    for name, sample in ppocr().items():
        text += f"[models.{name}]\npath = ['{sample.paddle}', '{sample.onnx}']\n"
    return build(tmp_path_factory.mktemp("ocr"), text).parent


def assert_agrees(folder, suffix):
    for name, sample in ppocr().items():
        for format in "paddle", "onnx":
            assert sample.error(folder / f"{format}-{name}{suffix}") < 1e-3, (format, name)


def test_ppocr_agrees_with_plain_paddle_in_python(ocr):
    script = """
        for format in "paddle", "onnx":
            for (name, loader), path in zip(target(format).MODELS.items(), sys.argv[1:]):
                np.save(f"{format}-{name}", loader.load().run({"x": np.load(path)})[0])
        print("null")
    """
    python(ocr, script, *(sample.npy for sample in ppocr().values()))
    assert_agrees(ocr, ".npy")


def test_every_setting_is_read_back(folder):
    script = """
        results = {}
        for name in sys.argv[1:]:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                target(name).check()
                model = target(name).net.load().clone()
            first = model.run({"x": x})[0]
            model.run({"x": x * 2})  # which must not write over the first
            said = [str(one.message) for one in caught if "OpenVINO" in str(one.message)]
            results[name] = first[0].tolist(), model.info["threads"], said
        tuned = target("tuned").net.load()
        tuned.run({"x": x})
        keys = "PERFORMANCE_HINT ENABLE_CPU_PINNING ENABLE_HYPER_THREADING LOADED_FROM_CACHE"
        read = [str(tuned.native.get_property(key)) for key in keys.split()]
        plain = target("plain").net.load().native
        read += [str(plain.get_property(key)) for key in keys.split()[:2]]
        shape = str(target("fixed").net.load().native.input().get_partial_shape())
        print(json.dumps([results, read, len(tuned.request.profiling_info), shape]))
    """
    results, read, profiled, shape = python(folder, script, *WORKING)
    for name, (output, threads, said) in results.items():
        assert output == pytest.approx(TINY_OUTPUT, abs=1e-4), name
        changed = f"greedy/net: OpenVINO changed INFERENCE_NUM_THREADS from 4096 to {threads}"
        assert said == ([changed] if name == "greedy" else [])
    assert results["tuned"][1] == results["automatic"][1] == 1
    assert read == ["THROUGHPUT", "True", "False", "True", "LATENCY", "False"]
    assert profiled > 0
    assert shape == "[1,3,8,8]"


def test_no_precision_or_device_is_swapped_for_another(folder):
    script = """
        import openvino as ov
        has = ov.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        found = {name: refusal(target(name).net.load) for name in sys.argv[1:]}
        # Without the early check, the read-back alone must catch it.
        target("half")._check_machine = lambda *_: None
        found["read back"] = refusal(target("half").net.load)
        print(json.dumps([has, found]))
    """
    has, found = python(folder, script, "half", "brain", "graphics", "neural")
    assert (found["half"] is None) == (found["read back"] is None) == ("FP16" in has)
    assert (found["brain"] is None) == ("BF16" in has)
    assert "finds no device GPU.7" in found["graphics"]
    assert "finds no device NPU.7" in found["neural"]


def test_cpp_runs_ppocr_and_every_setting(folder, ocr):
    """One program, since OpenVINO's headers take long to compile."""
    headers = [*folder.glob("generated/*/app.hpp"), *ocr.glob("generated/*/app.hpp")]
    source = "".join(f'#include "{header}"\n' for header in headers)
    source += """
        template <typename Load>
        void Try(const char* name, Load load) {
          std::vector<float> values(192);
          for (int i = 0; i < 192; ++i) values[i] = i / 192.0f;
          std::cout << name << "|";
          try {
            auto model = load().Clone();
            const auto y = model.Run({{"x", app::Tensor({1, 3, 8, 8}, values)}}).at(0);
            std::cout << y.template data<float>()[1] << "|" << model.info().threads << "|";
            model.Run({{"x", app::Tensor(app::DataType::kString, {1, 3, 8, 8})}});
          } catch (const app::DeploymentError& error) {
            std::cout << error.what();
          }
          std::cout << "@";
        }
        int main() {
    """
    source += "".join(f'Try("{n}", [] {{ return app::{n}::net::Load(); }});\n' for n in TARGETS)
    for name, sample in ppocr().items():
        for format in "paddle", "onnx":
            source += f"""{{
              app::Tensor x(app::DataType::kFloat32, {{{", ".join(map(str, sample.shape))}}});
              std::ifstream("{sample.raw}").read(static_cast<char*>(x.bytes()), x.byte_size());
              auto y = app::{format}::{name}::Load().Run({{{{"x", x}}}}).at(0);
              std::ofstream("{format}-{name}").write(static_cast<char*>(y.bytes()), y.byte_size());
            }}"""
    done = run([compile_cpp(source + "}", folder / "app", *openvino_flags())], cwd=folder)
    assert_agrees(folder, "")
    said = dict(part.split("|", 1) for part in done.stdout.split("@")[:-1])
    for name in WORKING:
        output, _, refused = said[name].split("|", 2)
        assert float(output) == pytest.approx(TINY_OUTPUT[1], abs=1e-4), name
        assert refused.startswith(f"{name}/net: ")
    assert said["tuned"].split("|")[1] == said["automatic"].split("|")[1] == "1"
    assert "finds no device GPU.7" in said["graphics"]
    assert "can't compute in bf16" in said["brain"] or said["brain"].startswith("-0.7")
    assert done.stderr.count("OpenVINO changed") == 1


@pytest.mark.parametrize("runtime", ["openvino", "fastdeploy"])
def test_the_table_of_paddle_ops_is_the_runtimes(runtime):
    # Every eighth op, the newest ones, and some that no version has.
    known = first_versions(FOLDER / "openvino/tables/paddle_ops.toml", "openvino")
    names = {*list(known)[::8], *list(known)[-4:], "mul", "conv3d", "lstm"}
    flags = ["--fastdeploy"] if runtime == "fastdeploy" else []
    done = environment(runtime).run(ROOT / "tools/openvino_ops.py", *flags, input=" ".join(names))
    assert (
        set(done.stdout.split())
        == names & first_versions(FOLDER / runtime / "tables/paddle_ops.toml", "openvino").keys()
    )
