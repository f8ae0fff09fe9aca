"""`ort.custom_ops` and `openvino.extensions`, each with a real library."""

import json
from pathlib import Path

import onnx
import pytest
from onnx import TensorProto, helper

from tests.harness import build, compile_cpp, confc, environment, onnxruntime_flags, run, spec
from tests.harness.targets import beside_targets
from tests.runtimes.openvino.specs import openvino_flags

pytestmark = pytest.mark.runtime

PYTHON = """
import gc
app = target("t")
model = app.net.load(root="root").clone()
gc.collect()
value = float(model.run({"x": np.ones(4, "float32")})["y"][0])
print(json.dumps([value, refusal(app.lost.load, root="root"), refusal(app.junk.load, root="root")]))
"""
CPP = r"""
#include "app.hpp"
int main() {
  for (int round = 0; round < 2; ++round) {
    app::Model model = app::net::Load().Clone();
    const app::Tensor x({4}, std::vector<float>(4, 1));
    std::cout << model.Run({{"x", x}}).at(0).data<float>()[0] << "\n";
  }
  for (const auto load : {app::lost::Load, app::junk::Load}) {
    try {
      load({});
    } catch (const app::DeploymentError& error) {
      const std::string text = error.what();
      std::cout << text.substr(0, text.find('\n')) << "\n";
    }
  }
}
"""


@pytest.mark.parametrize(
    ("runtime", "key", "source", "flags"),
    [
        ("onnxruntime@1.32", "ort.custom_ops", "ort_ops.cc", onnxruntime_flags),
        ("openvino@2026.5", "openvino.extensions", "openvino_ops.cc", openvino_flags),
    ],
    ids=["onnxruntime", "openvino"],
)
def test_a_model_runs_with_its_library_and_raises_without(tmp_path, runtime, key, source, flags):
    root = tmp_path / "root"
    root.mkdir()
    x, y = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, [4])] for name in "xy")
    graph = helper.make_graph([helper.make_node("Triple", ["x"], ["y"], domain="test")], "g", x, y)
    opsets = [helper.make_opsetid("", 13), helper.make_opsetid("test", 1)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=7), root / "net.onnx")
    options = "-shared", "-fPIC", "-fno-gnu-unique", "-Wl,--as-needed", *flags()
    packages = environment(runtime.partition("@")[0]).site_packages
    options += tuple(packages.glob("openvino/libs/libopenvino_onnx_frontend.so.*"))
    compile_cpp(Path(__file__).with_name(source), root / "libnet.so", *options)
    (root / "libjunk.so").write_text("no library")
    models = dict.fromkeys(["net", "lost", "junk"], (["net.onnx"], ""))
    text = spec(runtime, f'{key} = ["lib{{model}}.so"]\nworkers = 2', models)
    out = build(root, text, "-o", tmp_path / "generated").parents[1] / "generated/t"

    value, lost, junk = beside_targets(runtime.partition("@")[0], tmp_path, PYTHON)
    assert value == 3
    assert f"no library of ops at {root / 'liblost.so'}" in lost
    assert "libjunk.so" in junk

    python = environment(runtime.partition("@")[0]).python
    done = confc("verify", root / "confc.toml", "--model", "net", "--python", python, "--json")
    (row,) = json.loads(done.stdout)["deployments"]
    assert (row["verdict"], row["compared"]) == ("passed", ["y"])

    program = compile_cpp(CPP, tmp_path / "main", *flags(), include=[out])
    *values, lost, junk = run([program], cwd=root).stdout.splitlines()
    assert values == ["3", "3"]
    assert lost.startswith(f"t/lost: there is no library of ops at {root}/liblost.so.")
    assert junk.startswith("t/junk: ")
