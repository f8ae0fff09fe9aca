"""What the providers are told: on real wheels as far as they go, and else on standin.py."""

import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest

from confc.pipeline import runtime_named
from confc.runtimes.onnxruntime import probe
from confc.runtimes.onnxruntime.providers import providers
from tests.harness import MODELS, TINY_OUTPUT, build, compile_c, environment, graphs, spec
from tests.harness.native import compile_cpp, onnxruntime_flags
from tests.harness.processes import run as run_program
from tests.pack.test_folder import packed, project
from tests.runtimes.onnxruntime.test_python import START, run, tiny

runtime = pytest.mark.runtime
TENSORRT = 'device = "gpu"\nengine = "tensorrt"\n'
MIGRAPHX = 'device = "migraphx"\ncache_dir = "c"\n'
RANGE = "{ min = [1, 3, 8, 8], opt = [1, 3, 8, 8], max = [2, 3, 64, 64] }"


def stood_in(tmp_path, lines, script, models="tiny.onnx", version="1.32"):
    shutil.copy(Path(__file__).with_name("standin.py"), tmp_path)
    text = spec(f"onnxruntime@{version}", f'emit = ["python"]\n{lines}', models, name="deployment")
    return run(tmp_path, text, f"import standin\n{script}")


def options(tmp_path, lines, models="tiny.onnx", version="1.32"):
    script = "d.net.load()\nprint(json.dumps(next(iter(standin.started.values()))))"
    return stood_in(tmp_path, lines, script, models, version)


def test_the_tables_agree():
    assert {one.name for one in providers().values()} == probe.PROVIDERS.keys() - {
        "CPUExecutionProvider"
    }
    rows = runtime_named("onnxruntime").own_rows.passthrough
    for word, one in providers().items():
        known = {"device": "gpu", "engine": "none"} | probe.PROVIDERS[one.name]
        known["device"] = "cpu" if word == "openvino" else known["device"]
        (row,) = (row for row in rows if row.table == "ort.provider" and row.when.holds(known))
        assert {*one.switches, *one.counts, *one.choices, *one.since} <= set(row.keys), word


@runtime
@pytest.mark.parametrize("value", [True, 1, "1"])
def test_openvino_reads_a_switch(tmp_path, value):
    text = tiny("1.24", engine="openvino", ort__provider__disable_dynamic_shapes=value)
    script = 'print(json.dumps(d.net.load().run({"x": X})[0].ravel().tolist()))'
    assert np.allclose(run(tmp_path, text, script, "onnxruntime-openvino"), TINY_OUTPUT, atol=1e-4)


@runtime
def test_openvino_on_one_thread_hides_no_error_and_ignores_no_input(tmp_path):
    models = {n: (graphs.save(n, tmp_path), "") for n in ("picky", "with-default")}
    text = spec("onnxruntime@1.24", 'engine = "openvino"', models, name="deployment")
    script = """
model, x = d.picky.load(threads=1), np.ones(4, "float32")
model.run({"x": x})
fed = failure(d.with_default.load().run, {"x": x, "k": x[:1]})
print(json.dumps([failure(model.run, {"x": x[:3]}), fed]))
"""
    hidden, fed = run(tmp_path, text, script, "onnxruntime-openvino")
    assert "Reshape" in hidden and "'k'" in fed


@runtime
def test_the_gpu_wheel_parses_each_of_tensorrt_s_switches(tmp_path):
    """Its parser runs before it looks for a GPU, once the search for plug-ins is left out."""
    switches = set(providers()["tensorrt"].switches) - {"trt_load_user_initializer"}
    lines = "".join(f"ort.provider.{name} = true\n" for name in switches)
    script = """
import onnxruntime as ort
ort.InferenceSession._register_ep_custom_ops = lambda *_: None
setup = d._Setup(d.net._spec)
setup.cache = "c"
config = d.net._configure(ort, setup)
def said(**changes):
    options = {**setup.providers["TensorrtExecutionProvider"], **changes}
    try:
        wanted = [("TensorrtExecutionProvider", options)]
        ort.InferenceSession(setup.model, config, wanted, enable_fallback=0)
    except Exception as error:
        return str(error)
    return ""
print(json.dumps([said(), said(trt_sparsity_enable="1")]))
"""
    text = tiny() + f"{TENSORRT}inputs.x = {RANGE}\n{lines}"
    ours, digits = run(tmp_path, text, script, "onnxruntime-gpu")
    assert "[TensorRT]" not in ours and "Invalid" not in ours and "trt_sparsity_enable" in digits


@runtime
def test_the_libraries_that_pip_installs_are_found(tmp_path):
    wheel, site = environment("onnxruntime-gpu"), tmp_path / "site"
    library = site / "nvidia/cu13/lib/libcublasLt.so.13"
    library.parent.mkdir(parents=True)
    compile_c("int cublas;", library, "-shared", "-fPIC")
    (site / "onnxruntime").symlink_to(wheel.site_packages / "onnxruntime")
    script = f'{START}failure(d.check)\nprint(json.dumps(open("/proc/self/maps").read()))'
    folder = build(tmp_path, tiny(device="gpu")) / "t"
    assert str(library) in wheel.json(script, path=[folder, site])


@runtime
def test_cudnn_is_asked_for_only_by_a_model_that_needs_it(tmp_path):
    models = {"net": ("tiny.onnx", ""), "plain": (graphs.save("split", tmp_path), "")}
    script = """
d.check()
standin.cudnn = False
print(json.dumps([failure(d.check), failure(d.plain.load)]))
"""
    refused, plain = stood_in(tmp_path, 'device = "gpu"', script, models)
    assert "t/net" in refused and "[cuda,cudnn]" in refused and plain is None


@runtime
@pytest.mark.parametrize(
    ("lines", "search"),
    [
        ("", "HEURISTIC"),
        ("inputs.x.shape = [1, 3, 8, 8]", "EXHAUSTIVE"),
        ('ort.cudnn_search = "exhaustive"', "EXHAUSTIVE"),
    ],
)
def test_cudnn_searches_in_full_only_for_one_shape(tmp_path, lines, search):
    assert options(tmp_path, f'device = "gpu"\n{lines}')["cudnn_conv_algo_search"] == search


@runtime
def test_a_captured_graph_is_left_to_the_native_session(tmp_path):
    script = """
model = d.net.load()
print(json.dumps([failure(model.run, {"x": X}), model.clone().native is model.native]))
"""
    lines = f"{TENSORRT}inputs.x.shape = [1, 3, 8, 8]\ntensorrt.cuda_graph = true"
    refused, shared = stood_in(tmp_path, lines, script)
    assert "io_binding" in refused and not shared


@runtime
def test_a_split_graph_loads_once_its_inner_tensors_have_ranges(tmp_path):
    model = graphs.save("split", tmp_path)
    lines = f"{TENSORRT}dims.n = {{ min = 1, opt = 2, max = 8 }}\n"
    lines += 'tensorrt.disable_ops = ["Sigmoid"]\ntensorrt.inner_shapes.a.shape = ["n", 4]\n'
    script = """
d._check_machine = lambda *_: None
standin.inner = ["a", "b"]
print(json.dumps([failure(d.net.load), standin.started["TensorrtExecutionProvider"]]))
"""
    refused, _ = stood_in(tmp_path, lines, script, model)
    assert "of it: b. " in refused and "tensorrt.inner_shapes" in refused
    lines += "tensorrt.inner_shapes.b = { min = [0, 4], opt = [1, 4], max = [9, 4] }"
    refused, given = stood_in(tmp_path, lines, script, model)
    assert refused is None and given["trt_profile_max_shapes"] == "x:8x4,a:8x4,b:9x4"


@runtime
def test_an_input_that_holds_a_shape_gets_its_values(tmp_path):
    lines = f"{TENSORRT}dims.n = {{ min = 1, opt = 2, max = 8 }}\n"
    lines += "tensorrt.inner_shapes.size = { min = [1, 1], opt = [4, 8], max = [4, 8] }"
    given = options(tmp_path, lines, graphs.save("sized", tmp_path))
    assert given["trt_profile_min_shapes"] == "x:1,size:1x1"


@runtime
def test_new_external_weights_get_new_engines(tmp_path):
    model = tmp_path / "apart.onnx"
    apart = {"save_as_external_data": True, "location": "w.data", "size_threshold": 0}
    onnx.save(onnx.load(MODELS / "tiny.onnx"), model, **apart)
    script = """
def folder():
    d.net.load()
    return standin.started["TensorrtExecutionProvider"]["trt_engine_cache_path"]
found = [folder(), folder()]
(np.fromfile("w.data", "uint8") & 254).tofile("w.data")
print(json.dumps([*found, folder()]))
"""
    first, again, changed = stood_in(tmp_path, f"{TENSORRT}inputs.x = {RANGE}", script, model)
    assert first == again != changed


@runtime
def test_a_name_with_a_colon_loads_without_profiles(tmp_path):
    given = options(tmp_path, f'{TENSORRT}inputs."input:0" = {RANGE}', "onnx/colon.onnx")
    assert "trt_profile_min_shapes" not in given


@pytest.mark.parametrize(
    ("version", "lines", "int8", "workspace"),
    [
        ("1.32", "", False, "0"),
        ("1.32", 'precision = "fp16"\ntensorrt.workspace = "1GiB"', True, "1073741824"),
        ("1.32", "tensorrt.dla_core = 0", True, "0"),
        ("1.18", "", True, "1073741824"),
    ],
)
def test_tensorrt_s_flags(case_folder, tmp_path, version, lines, int8, workspace):
    text = spec(f"onnxruntime@{version}", TENSORRT + lines, case_folder / "quantised.onnx")
    code = (build(tmp_path, text) / "t/app.py").read_text()
    assert ('provider["trt_int8_enable"] = "true"' in code) == int8
    assert f'provider["trt_max_workspace_size"] = "{workspace}"' in code


@runtime
def test_directml_reads_the_preference(tmp_path):
    lines = 'device = "directml"\nort.provider.disable_metacommands = true\n'
    assert options(tmp_path, lines)["chose"] == "0"
    lines += 'ort.provider.performance_preference = "minimum_power"'
    assert options(tmp_path, lines)["chose"] == "minimum_power"


@runtime
def test_cann_has_one_precision_and_keeps_no_files(tmp_path):
    models = {"net": ("tiny.onnx", ""), "half": ("tiny.onnx", 'precision = "fp16"')}
    script = """
found = [failure(d.net.load), failure(d.net.load), failure(d.half.load)]
found.append([name for name in os.listdir() if name.endswith(".om")])
open("CANNExecutionProvider_old.om", "w").close()
with warnings.catch_warnings(record=True) as caught:
    d.net.load()
print(json.dumps([*found, str(caught[0].message)]))
"""
    first, again, other, kept, warned = stood_in(tmp_path, 'device = "ascend"', script, models)
    assert (first, again, kept) == (None, None, [])
    assert "force_fp16" in other and "process" in other and ".om" in warned


@runtime
def test_core_ml_compiles_again_after_its_cache_was_damaged(tmp_path):
    script = """
import glob
d.net.load()
(path,) = glob.glob("c/*/*/model/Manifest.json")
open(path, "w").close()
d.net.load()
print(json.dumps([open(path).read(), standin.started["CoreMLExecutionProvider"]["ModelFormat"]]))
"""
    assert stood_in(tmp_path, 'device = "coreml"\ncache_dir = "c"', script) == ["{}", "MLProgram"]


@runtime
def test_qnn_gets_fixed_shapes(tmp_path):
    script = """
model = d.net.load()
shape, given = model.native.get_inputs()[0].shape, standin.started["QNNExecutionProvider"]
print(json.dumps([shape, given, failure(model.run, {"x": X[:, :, :4]})]))
"""
    lines = 'device = "qnn"\nprecision = "fp16"\ninputs.x.shape = [1, 3, 8, 8]\n'
    shape, given, refused = stood_in(tmp_path, lines + "ort.provider.extended_udma = true", script)
    assert shape == [1, 3, 8, 8] and "[1, 3, 8, 8]" in refused
    assert given == {"enable_htp_fp16_precision": "1", "extended_udma": "1"}


@runtime
def test_migraphx_gets_its_precision_and_a_cache(tmp_path):
    given = options(tmp_path, f'{MIGRAPHX}precision = "bf16"\ninputs.x.shape = [1, 3, 8, 8]')
    assert Path(given.pop("migraphx_model_cache_dir")).parent == tmp_path / "c"
    assert given == {"device_id": "0", "migraphx_bf16_enable": "1"}


@runtime
@pytest.mark.parametrize("fixed", [False, True])
def test_migraphx_never_runs_the_program_of_another_shape(tmp_path, fixed):
    script = """
d.net.load(cache_dir="c").run({"x": X})
print(json.dumps(failure(d.net.load(cache_dir="c").run, {"x": X[:, :, :4]})))
"""
    lines = 'device = "migraphx"\n' + "inputs.x.shape = [1, 3, 8, 8]" * fixed
    refused = stood_in(tmp_path, lines, script)
    assert "[1, 3, 8, 8]" in refused if fixed else refused is None


@runtime
@pytest.mark.parametrize("device", ["gpu", "directml", "ascend", "migraphx"])
def test_threads_share_a_session_only_where_that_is_safe(tmp_path, device):
    script = """
model = d.net.load()
print(json.dumps([model.clone().native is model.native, getattr(model._setup, "reentrant", False)]))
"""
    assert stood_in(tmp_path, f'device = "{device}"', script) == [device == "gpu"] * 2


@pytest.mark.parametrize(("version", "noted"), [("1.24", False), ("1.25", True)])
def test_a_pack_says_where_directml_s_wheels_end(tmp_path, version, noted):
    path = project(tmp_path, 'device = "directml"', MODELS / "tiny.onnx", f"onnxruntime@{version}")
    assert (b"up to 1.24" in packed(path, tmp_path / "out")["requirements.txt"]) == noted


# One target, since each header is slow to compile. The CPU's library has none of these.
IN_CPP = {
    "coreml": 'device = "coreml"\ncache_dir = "c"',
    "qnn": 'device = "qnn"\nprecision = "fp16"\ninputs.x.shape = [1, 3, 8, 8]',
    "migraphx": f'{MIGRAPHX}precision = "fp16"\ninputs.x.shape = [1, 3, 8, 8]',
    "cann": 'device = "ascend"',
    "webgpu": 'device = "webgpu"',
    "graph": f"{TENSORRT}inputs.x.shape = [1, 3, 8, 8]\ntensorrt.cuda_graph = true",
    "other": 'device = "custom:XnnpackExecutionProvider"',
    "azure": 'device = "custom:AzureExecutionProvider"',
    "plain": 'device = "custom:CPUExecutionProvider"',
}
MAIN = r"""
#include "app.hpp"
#define TRY(name) \
  try { app::name::Load(); } catch (const app::DeploymentError& error) { \
    std::cout << #name ": " << error.what() << "\n"; }
int main() {
  %s
  app::detail::Setup setup;
  app::detail::ClaimCann(setup, {{"precision_mode", "force_fp32"}});
  try { app::detail::ClaimCann(setup, {{"precision_mode", "force_fp16"}}); }
  catch (const app::DeploymentError& error) { std::cout << "claim: " << error.what() << "\n"; }
}
"""


@runtime
def test_cpp_names_each_provider_that_the_library_lacks(tmp_path):
    models = {name: (MODELS / "tiny.onnx", lines) for name, lines in IN_CPP.items()}
    lines = 'emit = ["cpp"]\nplatform = "linux-x86_64"\nallow = ["unsupported-platform"]'
    folder = build(tmp_path, spec("onnxruntime@1.32", lines, models)) / "t"
    source = MAIN % " ".join(f"TRY({name})" for name in IN_CPP)
    program = compile_cpp(source, tmp_path / "main", *onnxruntime_flags(), include=[folder])
    lines = run_program([program], cwd=tmp_path).stdout.splitlines()
    said = dict(line.partition(": ")[::2] for line in lines)
    assert "plain" not in said and "took none of the graph" in said["azure"]
    assert "force_fp32" in said["claim"]
    for name in IN_CPP.keys() - {"plain", "azure"}:
        assert "can't use device" in said[name]
    for name in "coreml", "qnn", "migraphx", "webgpu", "other":
        assert "not supported in this build" in said[name]
