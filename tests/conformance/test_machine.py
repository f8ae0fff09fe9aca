"""What is wrong with the machine or the install gets its true cause."""

import platform

import pytest

from tests.conformance.hosts import HOSTS
from tests.harness import build, environment, program, run, spec
from tests.harness.targets import beside_targets

pytestmark = pytest.mark.runtime
CHECK = """
import app
try:
    app.check()
except app.DeploymentError as error:
    print(error)
"""
IMPORTS = {
    "import a_library_that_it_needs": "Install the package that has a_library_that_it_needs",
    "import ctypes; ctypes.CDLL('libabsent.so.1')": "system's package that has libabsent.so.1",
    "try: import absent\nexcept ImportError: raise RuntimeError('it failed')": "has absent.",
    "from . import half": "is installed, but fails to import",
    "import onnxruntime.capi": "is incomplete",
    "raise ValueError('size changed')": "fails to import: size changed",
}


@pytest.mark.parametrize("source", [*IMPORTS, None])
def test_a_runtime_that_fails_to_import(tmp_path, source):
    out = build(tmp_path, spec("onnxruntime@1.32", "", "tiny.onnx")) / "t"
    if source:
        (out / "onnxruntime").mkdir()
        (out / "onnxruntime/__init__.py").write_text(source)
    said = environment("python-3.7").run(CHECK, path=out).stdout
    assert IMPORTS.get(source, "Install onnxruntime 1.32") in said
    assert ("Install onnxruntime" in said) == (source is None)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="emulates an older x86 CPU")
@pytest.mark.parametrize("name", ["paddle-2.6", "lite", "fastdeploy-ort", "onnxruntime"])
def test_a_cpu_without_avx(tmp_path, name):
    host = HOSTS[name]
    path = "tiny-pdmodel" if host.form == "pdmodel" else "tiny.onnx"
    out = build(tmp_path, spec(host.runtime, host.settings, path)) / "t"
    command = [program("qemu-x86_64"), "-cpu", "Nehalem", environment(host.environment).python]
    script = CHECK.replace("check()", "net.load()")
    said = run([*command, "-c", script], cwd=out, env={"OPENBLAS_CORETYPE": None}).stdout
    assert "this CPU has no AVX" in said if name != "onnxruntime" else not said, said


@pytest.mark.parametrize("order", [["own", "hosted"], ["hosted", "own"]])
def test_the_second_copy_of_paddle_raises(tmp_path, order):
    text = spec("fastdeploy@1.0.7", {"hosted": 'backend = "paddle"'})
    build(tmp_path, text + '[targets.own]\nruntime = "paddle@2.6"\n')
    script = """
        for name in sys.argv[1:]:
            target(name).apply_env()
        first = target(sys.argv[1]).net.load()
        refused = refusal(target(sys.argv[2]).net.load)
        print(json.dumps([refused, len(first.run({"x": x}))]))
    """
    refused, count = beside_targets("two-paddles", tmp_path, script, *order)
    assert "own copy of Paddle" in refused
    assert count == 1


def test_a_provider_that_customize_adds_is_kept(tmp_path):
    build(tmp_path, spec("onnxruntime@1.24", "", "tiny.onnx"))
    script = """
        def add(config):
            config.add_provider("OpenVINOExecutionProvider", {"device_type": "CPU"})
        print(json.dumps(target("t").net.load(customize=add).native.get_providers()))
    """
    assert "OpenVINOExecutionProvider" in beside_targets("onnxruntime-openvino", tmp_path, script)
