"""Generated Python on the real ONNX Runtime."""

import json
import os

import numpy as np
import pytest

from tests.harness import MODELS, TINY_OUTPUT, build, environment, ppocr

pytestmark = pytest.mark.runtime

START = """
import json, os, sys, threading, warnings
import numpy as np
import deployment as d
X = np.arange(192, dtype="float32").reshape(1, 3, 8, 8) / 192
def failure(action, *args, **options):
    try:
        action(*args, **options)
    except d.DeploymentError as error:
        return str(error)
"""


def tiny(version="1.32", **settings):
    lines = "".join(f"{key.replace('__', '.')} = {json.dumps(v)}\n" for key, v in settings.items())
    target = f'[targets.t]\nruntime = "onnxruntime@{version}"\n{lines}'
    return f'[models.net]\npath = "{MODELS}/tiny.onnx"\n{target}'


def run(tmp_path, spec, script, runtime="onnxruntime", **options):
    (tmp_path / "main.py").write_text(START + script)
    folder = build(tmp_path, spec) / "t"
    return environment(runtime).json(tmp_path / "main.py", path=folder, cwd=tmp_path, **options)


@pytest.mark.parametrize(
    ("runtime", "target"),
    [
        ("onnxruntime", 'runtime = "onnxruntime@1.32"'),
        ("onnxruntime-openvino", 'runtime = "onnxruntime@1.24"\nengine = "openvino"'),
    ],
)
def test_ppocr_agrees_with_plain_paddle(tmp_path, runtime, target):
    samples = {name: ppocr()[name] for name in ("det", "rec")}
    spec = "".join(f'[models.{n}]\npath = ["{s.paddle}", "{s.onnx}"]\n' for n, s in samples.items())
    script = "".join(
        f"np.save('{name}', d.{name}.load().run(dict(np.load('{sample.npz}')))[0])\n"
        for name, sample in samples.items()
    )
    assert run(tmp_path, f"{spec}[targets.t]\n{target}", script + "print(1)", runtime)
    for name, sample in samples.items():
        assert sample.error(tmp_path / f"{name}.npy") < 1e-3


def test_every_option_reads_back(tmp_path):
    spec = tiny(
        threads=3,
        verbose=True,
        profile=True,
        ort__optimization="basic",
        ort__execution_mode="parallel",
        ort__inter_op_threads=2,
        ort__cpu_arena=False,
        ort__memory_pattern=False,
    )
    script = """
model = d.net.load()
model.run({"x": X})
o = model.native.get_session_options()
print(json.dumps([o.intra_op_num_threads, o.inter_op_num_threads, o.execution_mode.name,
    o.graph_optimization_level.name, o.enable_cpu_mem_arena or o.enable_mem_pattern,
    o.log_severity_level, o.get_session_config_entry("session.intra_op.allow_spinning"),
    "Conv" in open(model.native.end_profiling()).read()]))
"""
    found = run(tmp_path, spec + 'ort.config."session.intra_op.allow_spinning" = false', script)
    assert found == [3, 2, "ORT_PARALLEL", "ORT_ENABLE_BASIC", False, 0, "0", True]


def test_the_generated_api(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/net.onnx").write_bytes((MODELS / "tiny.onnx").read_bytes())
    spec = tiny(
        path="net.onnx", optimize=False, inputs__x__shape=[1, 3, 8, 8], env__A=1, env__B="b"
    )
    script = """
found = {"lazy": "onnxruntime" not in sys.modules and "A" not in os.environ}
found["missing"] = failure(d.net.load)
d.check()
seen = []
model = d.net.load(root="elsewhere", threads=1, customize=seen.append)
os.environ["CONFC_ROOT"] = "elsewhere"
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    level = d.net.config().graph_optimization_level.name
x = X.copy()
first = model.run({"x": x})
x[:] = 0
model.run({"x": x[:, :, ::2]})
found.update(
    level=level, info=model.info, output=first[0].ravel().tolist(), inputs=d.net.INPUTS,
    customized=type(seen[0]).__name__, models=list(d.MODELS), warned=str(caught[0].message),
    env=[os.environ["A"], os.environ["B"]], name=failure(model.run, {"y": X}),
    dtype=failure(model.run, {"x": X.astype("complex64")}), threads=failure(d.net.load, threads=0))
print(json.dumps(found))
"""
    found = run(tmp_path, spec, script, env={"B": "operator's"})
    assert found["lazy"]
    assert "net.onnx" in found["missing"] and "CONFC_ROOT" in found["missing"]
    assert np.allclose(found["output"], TINY_OUTPUT, atol=1e-4)
    assert found["info"] == {
        "target": "t", "device": "cpu", "backend": "ort", "engine": "none",
        "precision": "stored", "threads": 1,
    }  # fmt: skip
    assert found["inputs"] == {"x": {key: [1, 3, 8, 8] for key in ("min", "opt", "max", "shape")}}
    assert (found["level"], found["customized"]) == ("ORT_DISABLE_ALL", "SessionOptions")
    assert found["env"] == ["1", "operator's"] and found["warned"].startswith("B is")
    assert found["models"] == ["net"]
    assert "['x']" in found["name"] and "t/net" in found["dtype"] and "threads" in found["threads"]


@pytest.mark.parametrize("workers", [1, 4])
def test_four_threads_on_four_clones(tmp_path, workers):
    script = """
model = d.net.load()
expected = [model.run({"x": X * i})[0] for i in range(4)]
right = []
def work(i, clone):
    right.extend(np.allclose(clone.run({"x": X * i})[0], expected[i]) for _ in range(200))
threads = [threading.Thread(target=work, args=(i, model.clone())) for i in range(4)]
[t.start() for t in threads], [t.join() for t in threads]
print(json.dumps([sum(right), model.info["threads"], model.clone().native is model.native]))
"""
    right, threads, shared = run(tmp_path, tiny(workers=workers), script)
    assert (right, shared) == (800, workers == 1)
    assert 1 <= threads <= max(len(os.sched_getaffinity(0)) // workers, 1)


TENSORRT = {"device": "gpu", "engine": "tensorrt", "inputs__x__shape": [1, 3, 8, 8]}


@pytest.mark.parametrize(
    ("runtime", "settings", "said"),
    [
        ("onnxruntime", {"device": "gpu"}, "onnxruntime-gpu"),
        ("onnxruntime", TENSORRT, "TensorrtExecutionProvider"),
        ("onnxruntime", {"device": "directml"}, "DmlExecutionProvider"),
        ("onnxruntime", {"device": "ascend"}, "CANNExecutionProvider"),
        ("onnxruntime", {"engine": "openvino"}, "OpenVINOExecutionProvider"),
        # This wheel lists both providers, and moves to the CPU when they fail to start.
        ("onnxruntime-gpu", {"device": "gpu", "device_id": 99}, "CUDA"),
        ("onnxruntime-gpu", TENSORRT | {"device_id": 99}, "t/net"),
        ("onnxruntime-openvino", {"engine": "openvino", "openvino__device": "GPU.9"}, "start"),
        ("python-3.7", {}, "Install onnxruntime 1.32"),
    ],
)
def test_what_is_missing_raises(tmp_path, runtime, settings, said):
    script = "print(json.dumps([failure(d.check), failure(d.net.load)]))"
    for message in run(tmp_path, tiny(**settings), script, runtime):
        assert said in message


def test_openvino_options_reach_the_provider(tmp_path):
    spec = tiny("1.24", engine="openvino", cache_dir="c", openvino__hint="throughput", threads=1)
    script = """
model = d.net.load()
print(json.dumps([model.native.get_providers()[0], model.run({"x": X})[0].ravel().tolist()]))
"""
    provider, output = run(tmp_path, spec, script, "onnxruntime-openvino")
    assert provider == "OpenVINOExecutionProvider"
    assert np.allclose(output, TINY_OUTPUT, atol=1e-4)
    assert list(tmp_path.glob("c/net-*/*.blob"))


def test_another_version_warns_and_a_late_variable_raises(tmp_path):
    script = """
import onnxruntime
del os.environ["ORT_DISABLE_TELEMETRY"]
late = failure(d.net.load)
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    d.net.load()
print(json.dumps([late, str(caught[0].message)]))
"""
    late, warned = run(tmp_path, tiny("1.30", env__ORT_DISABLE_TELEMETRY=True), script)
    assert "ORT_DISABLE_TELEMETRY" in late and "apply_env()" in late
    assert "1.30" in warned and "1.32" in warned


def test_variables_that_generated_code_reads_itself_or_sets_too_late(tmp_path):
    spec = tiny(path="tiny.onnx", env__CONFC_ROOT=str(MODELS), env__LD_BIND_NOW=1)
    script = """
with warnings.catch_warnings(record=True) as caught:
    model = d.net.load(threads=np.int64(1))
print(json.dumps([str(caught[0].message), failure(model.run, X), model.info["threads"]]))
"""
    warned, refused, threads = run(tmp_path, spec, script)
    assert "LD_BIND_NOW comes too late" in warned and "dict" in refused and threads == 1
