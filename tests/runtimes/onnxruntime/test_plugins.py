"""Plug-in providers, on the real WebGPU plug-in and a Vulkan device in software."""

import json
import shutil

import numpy as np
import pytest

from tests.harness import (
    MODELS,
    TINY_OUTPUT,
    build,
    compile_cpp,
    confc,
    environment,
    graphs,
    onnxruntime_flags,
    spec,
    write_spec,
)
from tests.harness import run as run_program
from tests.harness.plugins import ENVIRONMENT, plugin, software_gpu
from tests.runtimes.onnxruntime.test_python import run

pytestmark = pytest.mark.runtime
WEBGPU = 'device = "webgpu"\n'
ANSWER = 'd.net.load().run({"x": X})[0].ravel().tolist()'


def on_gpu(tmp_path, lines, script, models="tiny.onnx", env=None):
    text = spec("onnxruntime@1.32", lines, models, name="deployment")
    return run(tmp_path, text, script, ENVIRONMENT, env=software_gpu() | (env or {}))


def test_none_of_the_graph_raises_and_a_part_does_not(tmp_path):
    models = {n: (graphs.save(n, tmp_path), "") for n in ("whole-numbers", "unique")}
    script = """
model = d.unique.load()
shares = {part.ep_name for part in model.native.get_provider_graph_assignment_info()}
output = model.run({"x": [1.0, 0.0, 1.0]})[0].tolist()
print(json.dumps([failure(d.whole_numbers.load), sorted(shares), output]))
"""
    refused, shares, output = on_gpu(tmp_path, WEBGPU, script, models)
    assert "WebGpuExecutionProvider took none of the graph, whose ops are Add" in refused
    assert shares == ["CPUExecutionProvider", "WebGpuExecutionProvider"]
    assert np.allclose(output, [0, -np.tanh(1)], atol=1e-4)


def test_a_custom_provider_is_found_in_its_package(tmp_path):
    names = {"net": "WebGpu", "idle": "Azure", "absent": "Acme"}
    models = {k: ("tiny.onnx", f'device = "custom:{v}ExecutionProvider"') for k, v in names.items()}
    script = f"print(json.dumps([{ANSWER}, failure(d.idle.load), failure(d.absent.load)]))"
    output, idle, absent = on_gpu(tmp_path, "", script, models)
    assert np.allclose(output, TINY_OUTPUT, atol=1e-4)
    assert "took none" in idle and "no AcmeExecutionProvider" in absent and "ort.plugin" in absent


def test_a_named_plugin_and_what_can_be_wrong_with_one(tmp_path):
    shutil.copy(plugin("webgpu"), tmp_path / "p.so")
    (tmp_path / "text").mkdir()
    (tmp_path / "text/p.so").write_text("no library")
    (tmp_path / "twin").mkdir()
    (tmp_path / "twin/p.so").write_text("another")
    script = f"""
found = [failure(d.net.load, root=root) for root in ("nowhere", "text")]
found += [{ANSWER}, {ANSWER}, failure(d.net.load, root="twin"), failure(d.net.load, device_id=1)]
print(json.dumps(found))
"""
    lines = 'device = "custom:WebGpuExecutionProvider"\nort.plugin = "p.so"'
    absent, text, first, again, twin, index = on_gpu(tmp_path, lines, script)
    assert "no plug-in at" in absent and "can't load the plug-in" in text
    assert np.allclose([first, again], TINY_OUTPUT, atol=1e-4)
    assert "twin/p.so" in twin and "this process has" in twin and "no device 1" in index


def test_without_a_device_it_raises(tmp_path):
    hidden = {"ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER": None, "VK_DRIVER_FILES": tmp_path / "none"}
    script = "print(json.dumps([failure(d.check), failure(d.net.load)]))"
    checked, loaded = on_gpu(tmp_path, WEBGPU, script, env=hidden)
    assert checked and checked == loaded


def test_customize_adds_a_provider(tmp_path):
    script = """
import onnxruntime as ort, onnxruntime_ep_webgpu as package
ort.register_execution_provider_library("mine", package.get_library_path())
devices = [one for one in ort.get_ep_devices() if one.ep_name == package.get_ep_name()]
added = d.net.load(customize=lambda config: config.add_provider_for_devices(devices, {}))
print(json.dumps([added.native.get_providers()[0], d.named.load().native.get_providers()[0]]))
"""
    named = f"{WEBGPU}ort.plugin = {json.dumps(str(plugin('webgpu')))}"
    models = {"net": ("tiny.onnx", ""), "named": ("tiny.onnx", named)}
    assert on_gpu(tmp_path, "", script, models) == ["WebGpuExecutionProvider"] * 2


def test_threads_that_load_run_and_free_take_turns(tmp_path):
    script = """
right = []
def work(i):
    for _ in range(4):
        with d.net.load() as model:
            for size in range(1, 20):
                y = model.run({"x": np.full(size, i, "float32")})[0]
                right.append(np.allclose(y, -np.tanh(i), atol=1e-3))
threads = [threading.Thread(target=work, args=(i,)) for i in range(4)]
[t.start() for t in threads], [t.join() for t in threads]
print(sum(right))
"""
    assert on_gpu(tmp_path, WEBGPU, script, graphs.save("unique", tmp_path)) == 4 * 4 * 19


def test_a_child_of_a_check_is_refused_and_exits(tmp_path):
    script = """
d.check()
if not os.fork():
    sys.exit(0 if "forked" in failure(d.net.load) else 1)
print(os.wait()[1])
"""
    assert on_gpu(tmp_path, WEBGPU, script) == 0


MAIN = r"""
#include <thread>
#include "app.hpp"

int main() {
  try {
    app::whole_numbers::Load();
  } catch (const app::DeploymentError& error) {
    std::cout << error.what() << "\n";
  }
  std::atomic<int> right{0};
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&, i] {
      for (int size = 1; size < 20; ++size) {
        const app::Tensor x({size}, std::vector<float>(size, i));
        const float y = app::unique::Load().Run({{"x", x}})[0].data<float>()[0];
        right += std::abs(y + std::tanh(i)) < 1e-3;
      }
    });
  }
  for (auto& thread : threads) thread.join();
  std::cout << right << "\n";
}
"""


def test_cpp_refuses_none_of_the_graph_and_takes_turns(tmp_path):
    models = {n: (graphs.save(n, tmp_path), "") for n in ("whole-numbers", "unique")}
    lines = f'{WEBGPU}emit = ["cpp"]\nort.plugin = {json.dumps(str(plugin("webgpu")))}'
    folder = build(tmp_path, spec("onnxruntime@1.32", lines, models)) / "t"
    program = compile_cpp(MAIN, tmp_path / "main", *onnxruntime_flags(), include=[folder])
    refused, right = run_program([program], env=software_gpu()).stdout.splitlines()
    assert "took none of the graph, whose ops are Add" in refused and right == "76"


def test_probe_and_verify_know_it(tmp_path, monkeypatch):
    for name, value in software_gpu().items():
        monkeypatch.setenv(name, str(value))
    python = environment(ENVIRONMENT).python
    assert 'device = "webgpu"' in confc("probe", "--python", python).stdout
    lines = f"{WEBGPU}inputs.x.shape = [1, 3, 8, 8]"
    path = write_spec(tmp_path, spec("onnxruntime@1.32", lines, MODELS / "tiny.onnx"))
    done = confc("verify", path, "--python", python)
    assert done.returncode == 0 and "t/net" in done.stdout, done.stdout + done.stderr
